"""The forms in which an answer is taken, for the marker and for the notebook's self-check.

Each handout carries the part of this file that it needs. So it imports only the standard library,
and runs on any Python that a student may have. The readers take `generator.plain` data, never the
right value, and give one reading or raise `FormError`.
"""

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
    """A list's items or a table's entries. Anything else has none."""
    if isinstance(plain, dict):
        return list(plain.get("table", {}).values())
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
        return [magnitudes(item, unit) for item in plain]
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


def table(plain: Any, unit: str | None, columns: Sequence[str]) -> list[Any]:
    """The columns, from a table given by columns or by rows.

    Rows without names hold the columns in the order asked for, perhaps after a label.
    """
    names, rows = [name.casefold() for name in columns], items(plain)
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
    found = [magnitudes(column, unit) for column in found]
    for column in found:
        shape(column)
    return found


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
