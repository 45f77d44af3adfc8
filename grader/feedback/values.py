"""A captured value, or a verdict, in words."""

from itertools import islice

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
    if "members" in plain:
        return value_text(plain["members"], depth)
    if "index" in plain and "value" in plain:
        labels = (
            " ".join(map(value_text, each)) for each in zip(*plain["index"].values(), strict=False)
        )
        rows = islice(zip(labels, plain["value"], strict=False), MOST_ITEMS)
        shown = [f"{label}: {value_text(each, depth + 1)}" for label, each in rows]
        return f"{{{_items(shown, len(plain['value']))}}}"
    if "table" in plain:
        columns = [*plain.get("index", {}).items(), *plain["table"].items()]
        shown = [f"{name}: {value_text(each, depth + 1)}" for name, each in columns[:MOST_ITEMS]]
        return f"{{{_items(shown, len(columns))}}}"
    if "value" in plain:
        error = "" if plain.get("error") is None else f" ± {number(plain['error'], 4)}"
        return f"{value_text(plain['value'], depth + 1)}{error} {plain.get('unit', '')}".strip()
    return f"<{plain.get('other', '?')}>"


def _items(shown: list[str], count: int) -> str:
    return ", ".join(shown) + (", …" if count > len(shown) else "")
