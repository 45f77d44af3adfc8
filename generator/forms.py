"""The forms in which an answer is taken, for the marker and for the notebook's self-check.

Each handout carries the part of this file that it needs. So it imports only the standard library,
and runs on any Python that a student may have. The readers take `generator.plain` data, never the
right value, and give one reading or raise `FormError`.
"""

# ruff: noqa: B905 (`strict=` came with Python 3.10)

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any


class FormError(Exception):
    """Its arguments are the name of the fault and, for some faults, a detail."""


DIGITS = r"\d+(?:,\d{3})+\.\d+|\d+(?:[.,]\d+|\.)?|\.\d+"
POWER = r"(?:(?:[eE]| ?[x×*·] ?10(?:\^|\*\*))([-+]?\d{1,3}))?"
WRITTEN = (
    r"(?:[^\W\d][\w^-]* ?[=≈:] ?)?"  # a label, as in "p = "
    r"(?:[~≈±]|[Aa]bout|[Aa]pprox[a-z]*\.?|[Yy]aklaşık)? ?(\()?"
    rf"([-+]?(?:{DIGITS}))(?:\((\d+)\))?{POWER}"  # the value, perhaps as 1.234(5)
    rf"(?: ?± ?({DIGITS}){POWER})?(?(1)\){POWER})"
    r" ?(%|(?:1/|/)?(?:(?:[^\W\d]|°)+(?![^\W\d])(?:\^?-\d|\^\d|(?<![eExX])\d)?[ /*·]{0,3}){1,4})?"
)
NO_UNITS = (
    "or and to not no non than more less hundred thousand million billion pi π percent cent "
    "veya ya ve ile değil yüz bin milyon milyar yüzde"
)
FILLERS = "the a an it they is are answer option type error errors model law fit tip hata modeli"
YES, NO = "true yes evet doğru 1 1.0", "false no hayır hayir yanlış 0 0.0"


def is_blank(plain: Any) -> bool:
    if isinstance(plain, str):
        return plain.strip() in ("", "...")
    return plain is None or plain == {"other": "ellipsis"}


def sole(plain: Any) -> Any:
    """The item inside a one-element list, matrix or table; anything else as it is."""
    inner = items(plain)
    return sole(inner[0]) if len(inner) == 1 else plain


def named(plain: Any) -> dict[str, Any]:
    """A table's entries, by their names in lower case."""
    entries = plain.get("table", {}) if isinstance(plain, dict) else {}
    return {name.strip().casefold(): entry for name, entry in entries.items()}


def items(plain: Any) -> list[Any]:
    """A list's or a Series' items, or a table's entries. Anything else has none."""
    if isinstance(plain, dict):
        is_series = "index" in plain and "value" in plain
        return items(plain["value"]) if is_series else list(plain.get("table", {}).values())
    return plain if isinstance(plain, list) else []


def from_text(text: str) -> Any:
    """The plain form of "0.25", "1,5 km", "(3.1 ± 0.2)e-3" or "[1, 2]"."""
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", " ".join(text.split()))
    text = re.sub(r"\+/?-", "±", text.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")))
    found = re.fullmatch(WRITTEN, text.rstrip(".")) if len(text) < 100 else None
    if not found:
        parts = re.split("[,;]? |;", text.strip("[]() "))
        if parts == [text] or not all(re.fullmatch(r"[-+.,\deE]+", part) for part in parts):
            raise FormError("text")
        return [from_text(part) for part in parts]
    _, value, last_digits, power, error, error_power, shared, unit = found.groups()
    if set(re.findall(r"[^\W\d]+", (unit or "").lower())) & set(NO_UNITS.split()):
        raise FormError("text")
    plain: dict[str, Any] = {"value": decimal(value, power, shared), "error": None}
    if error:
        plain["error"] = decimal(error, error_power, shared)
    elif last_digits:
        places = len(re.sub(r"^[^.,]*.?", "", value))
        plain["error"] = decimal(last_digits, power, shared, -places)
    return {**plain, "written_unit": unit} if unit else plain


def decimal(digits: str, *powers: Any) -> float:
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits):
        raise FormError("comma")
    digits = digits.replace(",", "" if "." in digits else ".")
    return float(f"{digits}e{sum(int(power or 0) for power in powers)}")


def magnitudes(plain: Any, unit: str | None) -> Any:
    """The finite numbers in ``plain``, in ``unit``, nested as they were."""
    if type(plain) in (float, int):
        if not abs(plain) < 1e308:
            raise FormError("not_finite")
        return float(plain)
    if isinstance(plain, str):
        return magnitudes(from_text(plain), unit)
    if isinstance(plain, list):
        is_mask = len(plain) > 1 and all(isinstance(item, bool) for item in plain)
        return [float(item) if is_mask else magnitudes(item, unit) for item in plain]
    if isinstance(plain, dict) and "table" in plain:
        columns = magnitudes(items(plain), unit)
        size = shape(columns)
        return [[each[row] for each in columns] for row in range(size[1])] if size[1:] else columns
    if isinstance(plain, dict) and "value" in plain:
        numbers, source = magnitudes(plain["value"], unit), plain.get("written_unit")
        if source == "%" and not unit:  # nothing says whether 5 or 0.05 is wanted
            raise FormError("percent")
        source = source or plain.get("unit")
        return converted(numbers, source, unit) if unit and source is not None else numbers
    found = plain.get("other", "dict") if isinstance(plain, dict) else type(plain).__name__
    raise FormError("type", found)


def converted(numbers: Any, source: str, target: str) -> Any:
    if re.sub("[ *·^]", "", source) == re.sub("[ *·^]", "", target):
        return numbers
    if (source, target) == ("%", "1") and isinstance(numbers, float):
        return numbers / 100
    try:
        # Without Astropy the self-check asks for the answer's own unit, which is always safe.
        from astropy.units import Unit

        spelt = re.sub(r"(?<=[a-z]{3})s\b", "", source.replace(" per ", "/").replace("·", " "))
        known = Unit(source, parse_strict="silent").is_equivalent(target)
        result = Unit(source if known else spelt).to(target, numbers)
    except (ImportError, ValueError, TypeError, ArithmeticError):
        raise FormError("unit", target) from None
    return magnitudes(result.tolist() if hasattr(result, "tolist") else result, None)


def shape(numbers: Any) -> tuple[int, ...]:
    if not isinstance(numbers, list):
        return ()
    inner = {shape(item) for item in numbers} or {()}
    if len(inner) > 1:
        raise FormError("ragged")
    return (len(numbers), *inner.pop())


def flat(numbers: Any) -> list[float]:
    return [n for item in numbers for n in flat(item)] if isinstance(numbers, list) else [numbers]


def number(plain: Any, unit: str | None) -> float:
    found = flat(magnitudes(plain, unit))
    if len(found) != 1:
        raise FormError("several", len(found))
    return found[0]


def array(plain: Any, unit: str | None) -> Any:
    numbers = magnitudes(plain, unit)
    if not shape(numbers):
        raise FormError("array")
    return numbers


def measurement(plain: Any, unit: str | None) -> list[float]:
    """The value and its uncertainty, or the value alone."""
    plain = sole(plain)
    plain = from_text(plain) if isinstance(plain, str) else plain
    if isinstance(plain, dict) and plain.get("error") is not None:
        plain = {**plain, "value": [plain["value"], plain["error"]]}
    pair = flat(magnitudes(plain, unit))
    if re.match("err|unc|sigma|std|hata", next(iter(named(plain)), "")):
        pair.reverse()
    if len(pair) not in (1, 2) or any(error <= 0 for error in pair[1:]):
        raise FormError("pair")
    if any(error > 1e150 for error in pair[1:]):  # its square would overflow
        raise FormError("not_finite")
    return pair


def columns_of(plain: Any, columns: Sequence[str]) -> list[Any]:
    """The columns, from a table given by columns or by rows.

    Rows without names hold the columns in the order asked for, perhaps after a label.
    """
    names, rows = [name.strip().casefold() for name in columns], items(plain)
    if set(names) <= set(named(plain)):
        found = [named(plain)[name] for name in names]
    elif rows and all(set(names) <= set(named(row)) for row in rows):
        found = [[named(row)[name] for row in rows] for name in names]
    else:
        rows = [row if isinstance(row, list) else [] for row in rows]
        rows = [r[1:] if len(r) > len(names) and isinstance(r[0], str) else r for r in rows]
        if {len(row) for row in rows} != {len(names)} or set(names) & set(named(plain)):
            raise FormError("table", ", ".join(f"`{name}`" for name in columns))
        found = [[row[at] for row in rows] for at in range(len(names))]
    return found


def table(plain: Any, unit: str | None, columns: Sequence[str]) -> list[Any]:
    found = [magnitudes(column, unit) for column in columns_of(plain, columns)]
    for column in found:
        shape(column)
    return found


def label(plain: Any) -> str:
    """One spelling for all that name the same thing, such as 7, 7.0 and "007"."""
    if isinstance(plain, (list, dict)):
        raise FormError("name")
    text = " ".join(str(plain).replace("İ", "i").replace("ı", "i").split()).casefold()
    text = {"true": "1", "false": "0", "none": "nan", "": "nan"}.get(text, text)
    if re.fullmatch(r"[-+]?(\d{1,15}\.?\d*|\.\d+)(e[-+]\d+)?", text):
        return f"{float(text) + 0:.15g}"
    if ends := re.fullmatch(r"([\[(])([^,]+),([^,]+)([])])", text):
        return f"{ends[1]}{label(ends[2])}, {label(ends[3])}{ends[4]}"
    return re.sub(r"(?<=-\d\d)[t ]00:00:00(\.0+)?$", "", text)


def frame(
    plain: Any, unit: str | None, columns: Sequence[str], keys: Sequence[str], text: Sequence[str]
) -> list[list[Any]]:
    """The rows' labels, a list for each of ``keys`` or none at all; and the columns.

    Those named in ``text`` are left as they are. Among numbers, a gap is NaN.
    """
    plain = with_columns_named(plain, columns, keys)
    index = plain.get("index", {}) if isinstance(plain, dict) and "table" in plain else {}
    across = [str(each).strip().casefold() for level in index.values() for each in level]
    asked = {name.strip().casefold() for name in columns}
    if len(index) == 1 and asked <= set(across) - set(named(plain)):  # it is transposed
        rows = plain["table"].items()
        plain = {"table": {n: {"table": dict(zip(across, items(r)))} for n, r in rows}}
    elif index:
        plain = {"table": {**index, **plain["table"]}}
    try:
        found = columns_of(plain, [*keys, *columns])
        labels, found = [items(each) for each in found[: len(keys)]], found[len(keys) :]
    except FormError:
        found = columns_of(plain, columns)
        others = [items(each) for name, each in named(plain).items() if name not in asked]
        if not asked <= set(named(plain)):
            labels = labels_in(plain, keys)
        else:
            labels = list(index.values()) or labels_in(found[0], keys) or others
    labels = labels if len(labels) == len(keys) else []
    found = [cells(each, unit, name in text) for name, each in zip(columns, found)]
    if len({len(each) for each in labels + found}) > 1:
        raise FormError("lengths")
    return [[cells(each, None, True) for each in labels], found]


def with_columns_named(plain: Any, columns: Sequence[str], keys: Sequence[str]) -> Any:
    """As asked, where only one column can be meant: `mean` for ("age", "mean") or `age_mean`."""
    if not isinstance(plain, dict):
        return plain
    if "index" in plain and "value" in plain:
        rest = [name for name in columns if name not in plain["index"]]
        return (
            {"index": plain["index"], "table": {rest[0]: plain["value"]}}
            if len(rest) == 1
            else plain
        )
    entries = dict(plain.get("table", {}))
    asked = {name.strip().casefold() for name in (*columns, *keys)}
    for name in (each for each in columns if each.strip().casefold() not in named(plain)):
        spare = (each for each in entries if each.strip().casefold() not in asked)
        words = parts_of(name)
        meant = [
            e for e in spare if words <= parts_of(e) or (name[:1] == "[" and parts_of(e) < words)
        ]
        if words and len(meant) == 1:
            entries[name] = entries.pop(meant[0])
    return {**plain, "table": entries} if entries else plain


def parts_of(name: str) -> set[str]:
    return {label(each) for each in re.findall(r"-?\d[\d.]*|[^\W\d_]+", name)}


def labels_in(plain: Any, keys: Sequence[str]) -> list[list[Any]]:
    """Those of a Series, or a dict's keys."""
    if not isinstance(plain, dict) or "table" not in plain:
        index = plain.get("index", {}) if isinstance(plain, dict) else {}
        return [index[name] for name in (keys if set(keys) == set(index) else index)]
    if len(keys) == 1:
        return [list(plain["table"])]
    parts = [[p.strip(" '\"") for p in key.strip("[]()").split(",")] for key in plain["table"]]
    return [list(each) for each in zip(*parts)]


def cells(column: Any, unit: str | None, is_text: bool) -> list[Any]:
    if is_text:
        return [each for each in items(column) if label(each)]
    if isinstance(column, dict) and "unit" in column:
        return flat(magnitudes(column, unit))
    gap = float("nan")
    return [gap if each is None or each != each else number(each, unit) for each in items(column)]


def series(
    plain: Any, unit: str | None, name: str, keys: Sequence[str], is_text: bool
) -> list[list[Any]]:
    """As `frame`, of a Series, a dict by label, a table with one column of values, or a list."""
    plain = stacked(plain, name, keys)
    entries, column = named(plain), "\n"
    if entries and all(isinstance(each, list) for each in entries.values()):
        rest = [each for each in entries if each not in [key.casefold() for key in keys]]
        if name.casefold() not in rest and not 0 < len(rest) <= 1 + len(keys) * (
            "index" not in plain and len(rest) == len(entries)
        ):
            raise FormError("series")
        entries[column] = entries.pop(name.casefold() if name.casefold() in rest else rest[-1])
        plain = {**plain, "table": entries}
    elif not items(plain):
        raise FormError("series")
    elif not isinstance(items(plain)[0], list):
        plain = {"table": {column: plain}}
    try:
        return frame(plain, unit, [column], keys, [column] * is_text)
    except FormError as error:
        raise (FormError("series") if error.args[0] == "table" else error) from None


def stacked(plain: Any, name: str, keys: Sequence[str]) -> Any:
    """A wide table as the Series by two labels that is asked for; anything else as it is."""
    asked = {each.casefold() for each in (name, *keys)}
    if len(keys) != 2 or len(named(plain)) < 2 or asked & set(named(plain)):
        return plain
    if len(plain.get("index", ())) != 1:
        return plain
    ((down, labels),) = plain["index"].items()
    columns = plain["table"].items()
    found = [
        (at, top, it) for top, each in columns for at, it in zip(labels, items(each)) if it == it
    ]
    order = keys[::-1] if down == keys[1] else keys
    index = {key: [each[at] for each in found] for at, key in enumerate(order)}
    return {"value": [each[2] for each in found], "index": index}


def one_name(plain: Any) -> Any:
    if not isinstance(sole(plain), str):
        raise FormError("name")
    return sole(plain)


def several_names(plain: Any, choices: Sequence[str], answer: str, is_ordered: bool) -> list[Any]:
    if isinstance(plain, dict) and "members" in plain:
        if is_ordered and plain["members"][1:]:
            raise FormError("order")
        plain = plain["members"]
    elif isinstance(plain, str):
        plain = [plain] if plain in choices else re.split(r"\s*[,;]\s*", plain.strip())
    elif len(named(plain)) == 1:
        plain = items(plain)[0]
    if named(plain) or not (isinstance(plain, list) or items(plain)):
        raise FormError("names")
    listed = [sole(each) for each in items(plain)]
    if choices:
        return [choice(each, choices, answer) for each in listed]
    return [each for each in listed if label(each)]


def expression(plain: Any) -> Any:
    """A SymPy expression's tree. A constant is a number."""
    if isinstance(plain, dict) and "tree" in plain:
        return plain["tree"]
    if type(plain) not in (int, float):
        raise FormError("expression")
    return number(plain, None)


def yes_no(plain: Any) -> bool:
    spelling = str(sole(plain)).strip().rstrip(".!").casefold()
    spelling = re.sub(r"(?<=[a-zı]),(?!.*\b(?:yes|no|evet|hayır|true|false)\b).*", "", spelling)
    if spelling not in f"{YES} {NO}".split():
        raise FormError("yes_no")
    return spelling in YES.split()


def words(text: Any) -> list[str]:
    """Its words and signs in lower case, without the punctuation that says nothing."""
    text = re.sub(r"_|(?<=\w)-(?=\w)", " ", str(text)).casefold()
    return re.findall(r"\w+(?:\.\w+)*|[^\w\s.!:()'\"`]", text)


def choice(plain: Any, choices: Sequence[str], name: str) -> str:
    """The one choice that it names. Around it may stand fillers and the answer's own name."""
    own = {word for each in choices for word in words(each)}
    idle = {*FILLERS.split(), *words(name)} - own - set(NO_UNITS.split())
    said = [word for word in words(sole(plain)) if word not in idle]
    if own <= {"i", "ii", "iii"}:
        said = ["i" * int(word) if word in ("1", "2", "3") else word for word in said]
    if own.isdisjoint(said):  # as in "over-estimated"
        said = words("".join(said))
    same = [each for each in choices if each == sole(plain)]
    same = same or [each for each in choices if said and words(each) == said]
    if len(same) != 1:
        raise FormError("choice", ", ".join(f'`"{each}"`' for each in choices))
    return same[0]
