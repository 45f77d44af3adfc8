"""From the rows of a roster or an export to students."""

import re
from collections.abc import Iterator

from generator.errors import UserError
from generator.language import LANGUAGES
from grader.formats.spreadsheets import Row, fold
from grader.roster.columns import EMAIL, Layout, participant_number
from grader.roster.model import Student

_ALIASES = ("username", "github", "canvas_id")
_LANGUAGE_NAMES = {"english": "en", "ingilizce": "en", "turkish": "tr", "turkce": "tr"}
_YES = ("", "yes", "y", "true", "1", "x", "active", "evet", "e", "dogru", "aktif")
_NO = ("no", "n", "false", "0", "inactive", "hayir", "h", "yanlis", "pasif")
_NO_TEAM = ("defaultgroup", "varsayilangrup")  # Moodle's word for those in no group
_NOTHING = re.compile(r"-+|#?n/a|null|nan|#(ref|value|div/0|name|num)[!?]", re.IGNORECASE)
_SUMMARY = re.compile(r"((grand|genel) )?(total|toplam|average|ortalama)\b.*", re.IGNORECASE)


def student_rows(layout: Layout) -> Iterator[Row]:
    """The rows that are about a student: no totals, comments or an LMS's own rows."""
    for row in layout.table.rows:
        said = [value for value in row.values if value]
        # Brightspace writes a lone # for a student who has no id.
        is_comment = layout.lms != "Brightspace" and re.match(r"#(?!\w)", said[0])
        remark = _SUMMARY.fullmatch(said[0]) or is_comment
        if remark and not any(map(EMAIL.fullmatch, said)):
            continue
        if layout.lms == "Canvas" and not _is_canvas_student(layout, row):
            continue
        if layout.lms == "Blackboard" and _cell(layout, row, "username").endswith("_previewuser"):
            continue
        yield row


def read_student(layout: Layout, row: Row, assignment: str | None = None) -> Student:
    """The student as this row has them. The id is blank if the row has none."""
    if any(row.values[len(layout.table.header.cells) :]):
        raise UserError(
            f"{layout.table.where(row)} has more cells than the header. "
            f"Put quotation marks around any name that holds {layout.table.delimiter!r}."
        )
    aliases = {alias: _identifier(layout, row, alias) for alias in _ALIASES}
    if assignment and "participant" in layout.columns:
        number = participant_number(_cell(layout, row, "participant"))
        aliases[f"moodle:{assignment}"] = number or ""
    for title, column in layout.other_columns.items():
        if re.match(r"moodle ?:", title, re.IGNORECASE):
            aliases[f"moodle:{title.split(':', 1)[1].strip()}"] = _whole(row.get(column))
    email = _cell(layout, row, "email").removeprefix("mailto:")
    if not email and EMAIL.fullmatch(aliases["username"]):
        email = aliases["username"]
    team = _cell(layout, row, "team")
    return Student(
        id=_identifier(layout, row, "id"),
        name=_name(layout, row),
        email=email,
        language=_language(layout, row),
        team="" if fold(team) in _NO_TEAM else team,
        active=_active(layout, row),
        aliases={alias: value for alias, value in aliases.items() if value},
    )


def _cell(layout: Layout, row: Row, field: str) -> str:
    text = " ".join(row.get(layout.columns.get(field)).split())
    return "" if field not in ("name", "first", "last") and _NOTHING.fullmatch(text) else text


def _identifier(layout: Layout, row: Row, field: str) -> str:
    """Brightspace puts # before an id to keep it text, and people an apostrophe."""
    return _whole(_cell(layout, row, field).lstrip("#'"))


def _whole(text: str) -> str:
    return re.sub(r"^(\d+)[.,]0$", r"\1", text)


def _name(layout: Layout, row: Row) -> str:
    full, first, last = (_cell(layout, row, field) for field in ("name", "first", "last"))
    if layout.lms == "Canvas" and full.count(",") == 1:
        last, first = (part.strip() for part in full.split(","))
    elif full and bool(first) != bool(last) and fold(first or last) not in fold(full):
        first, last = first or full, last or full  # "Name" beside "Surname", or beside "Vorname"
    elif full:
        return full
    return f"{first} {last}".strip()


def _language(layout: Layout, row: Row) -> str | None:
    text = _cell(layout, row, "language")
    code = _LANGUAGE_NAMES.get(fold(text), re.split("[-_]", text.lower())[0])
    if text and code not in LANGUAGES:
        raise UserError(
            f"{layout.table.where(row)}: the language {text!r} is not one of "
            f"{', '.join(LANGUAGES)}. Use one of those, or leave the cell empty."
        )
    return code or None


def _active(layout: Layout, row: Row) -> bool:
    text = _whole(_cell(layout, row, "active"))
    if fold(text) not in _YES + _NO:
        raise UserError(f"{layout.table.where(row)}: active is {text!r}. Write yes or no.")
    return fold(text) in _YES


def _is_canvas_student(layout: Layout, row: Row) -> bool:
    # The test student's name is translated, but its login is always a long hash.
    is_test = not _cell(layout, row, "id") and (
        fold(_name(layout, row)) == "teststudent"
        or re.fullmatch("[0-9a-f]{32,}", _cell(layout, row, "username"))
    )
    return _identifier(layout, row, "canvas_id").isdecimal() and not is_test
