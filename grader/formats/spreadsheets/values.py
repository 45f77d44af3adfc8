"""Numbers and times as people and LMSs spell them. What is ambiguous raises ``ValueError``."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from functools import cache

from grader.formats.spreadsheets.text import fold, words

_LOCALES = "en tr de fr es pt it nl sv da nb fi pl cs ro hu ca id az el ru uk ar"
_CLOCK = re.compile(r"(?<![\d:.])(\d{1,2})[:h](\d\d)(?::(\d\d))?(?!\d)|(?<= )(\d{1,2})\.(\d\d)$")
_HALF_DAYS = {"am": 0, "pm": 12, "öö": 0, "ös": 12}
_HALF_DAY = re.compile(r"(?<![^\W\d])([ap]\.? ?m|ö[ös])\b")
_UNKNOWN = "is not a date and time that can be read; write it like 2027-02-03 14:05"


def parse_number(text: str) -> float:
    """``8.5``, ``8,5`` or ``1.234,5``. The error's text follows the value in a message."""
    plain = "".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", plain):
        whole, part = plain.split(",")
        raise ValueError(f"may mean {whole}.{part} or {whole}{part}; write the one you mean")
    if grouped := re.fullmatch(r"[+-]?\d{1,3}([.,])\d{3}(\1\d{3})*(?!\1)[.,]\d+", plain):
        plain = plain.replace(grouped[1], "")
    if not re.fullmatch(r"[+-]?(\d{1,30}[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", plain, re.ASCII):
        raise ValueError("is not a number; write it like 8.5 or 8,5")
    return float(plain.replace(",", "."))


def parse_time(text: str) -> datetime:
    """A date with its time of day: ISO, ``3.2.2027 14:05``, or with the month in words."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    text = text.lower()
    clock = _CLOCK.search(text)
    if not clock:
        raise ValueError(_UNKNOWN)
    hour, minute, *second = (int(part) for part in clock.groups() if part)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}"
    if re.search(r"\b(utc|gmt|[ecmp][sd]t|[cew]es?t|bst|trt)\b", rest):
        raise ValueError("names a time zone; write it like 2027-02-03 14:05+03:00")
    if half := _HALF_DAY.search(rest):
        if not 1 <= hour <= 12:
            raise ValueError(_UNKNOWN)
        hour = hour % 12 + _HALF_DAYS[re.sub(r"\W", "", half[1])]
    year, month, day = _date(rest)
    try:
        return datetime(year, month, day, hour, minute, sum(second))
    except (ValueError, OverflowError):
        raise ValueError(_UNKNOWN) from None


def _date(text: str) -> tuple[int, int, int]:
    numbers = re.findall(r"\d+", text)
    years = [number for number in numbers if len(number) == 4]
    others = [int(number) for number in numbers if len(number) != 4]
    if len(years) != 1 or len(others) not in (1, 2):
        raise ValueError(_UNKNOWN)
    year = int(years[0])
    if len(others) == 1:
        return year, _month(text), others[0]
    if not re.search(r"\d+ ?[-./年년] ?\d+ ?[-./月월] ?\d+", text):
        raise ValueError(_UNKNOWN)
    first, second = others
    if numbers[0] == years[0]:
        return year, first, second
    if re.search(r"\d\. ?\d", text) or first > 12 or first == second:
        return year, second, first
    if second > 12:
        return year, first, second
    raise ValueError("may have the day or the month first; write it like 2027-02-03 14:05")


def _month(text: str) -> int:
    said = words(text)
    # Whole names first: the short "mar" is March in English but Tuesday in Spanish.
    for locale in _LOCALES.split():
        if found := _months(said, locale, "wide"):
            break
    else:
        found = {n for locale in _LOCALES.split() for n in _months(said, locale, "abbreviated")}
    if len(found) != 1:
        raise ValueError(_UNKNOWN)
    return found.pop()


def _months(said: list[str], locale: str, width: str) -> set[int]:
    names = _month_names(locale, width)
    return {names[word] for word in said if word in names}


@cache
def _month_names(locale: str, width: str) -> dict[str, int]:
    from babel import Locale

    months = Locale(locale).months
    return {
        fold(name): number
        for context in ("format", "stand-alone")
        for number, name in months[context][width].items()
    }
