"""A captured value, or a verdict, in words."""

from generator.language import translatable
from generator.plain import Plain
from grader.formats.html.environment import number

VERDICTS = {
    "correct": translatable("Correct"),
    "carried": translatable("Carried"),
    "mistake": translatable("Known mistake"),
    "wrong": translatable("Wrong"),
    "missing": translatable("Missing"),
    "malformed": translatable("Wrong form"),
    "manual": translatable("Marked by hand"),
}
MOST_ITEMS = 12


def value_text(plain: Plain, depth: int = 0) -> str:
    """Plain text, cut short where a value is long."""
    if plain is None:
        return "–"
    if isinstance(plain, list):
        return (
            f"[{_items([value_text(each, depth + 1) for each in plain[:MOST_ITEMS]], len(plain))}]"
            if depth < 3
            else "[…]"
        )
    if not isinstance(plain, dict):
        return number(plain)
    if "table" in plain:
        columns = list(plain["table"].items())
        shown = [f"{name}: {value_text(each, depth + 1)}" for name, each in columns[:MOST_ITEMS]]
        return f"{{{_items(shown, len(columns))}}}"
    if "value" in plain:
        error = "" if plain.get("error") is None else f" ± {number(plain['error'], 4)}"
        return f"{value_text(plain['value'], depth + 1)}{error} {plain.get('unit', '')}".strip()
    return f"<{plain.get('other', '?')}>"


def _items(shown: list[str], count: int) -> str:
    return ", ".join(shown) + (", …" if count > len(shown) else "")
