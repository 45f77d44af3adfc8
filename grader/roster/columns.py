"""Which column of a roster or gradebook export holds what."""

import re
from dataclasses import dataclass
from pathlib import Path

from grader.formats.spreadsheets import Row, Table, fold, read_table

# Folded titles, the surest first. A bare "No" is often just the row's number.
_TITLES = {
    "id": "id studentid studentnumber studentno studentidnumber idnumber sid ogrencino ogrno "
    "ogrencinumarasi ogrenciid okulno okulnumarasi numara numarasi kimliknumarasi idnumarasi "
    "matrikelnummer idnummer numerodidentification numerodeid numerodeidentificacao "
    "matricula sisuserid orgdefinedid rollno rollnumber userid identifier number no",
    "name": "name fullname studentname namesurname adsoyad adisoyadi adivesoyadi advesoyad tamadi "
    "tamad isimsoyisim ogrenciadisoyadi ogrenciadsoyad vollstandigername nomcomplet "
    "nombrecompleto nomecompleto student ogrenci",
    "first": "firstname givenname givennames forename first ad adi isim ogrenciadi "
    "ogrencininadi vorname prenom nombre nome",
    "last": "lastname surname familyname last soyad soyadi soyisim ogrencisoyadi "
    "ogrencininsoyadi nachname nom nomdefamille apellido apellidos sobrenome",
    "email": "email emailaddress mail studentemail eposta epostaadresi ogrencieposta "
    "emailadresi emailadresse courriel adressedecourriel correo",
    "language": "language lang dil",
    "team": "team teamname takim ekip group groupname grup",
    "active": "active aktif",
    "username": "username login loginid sisloginid netid kullaniciadi",
    "github": "github githubusername gitlab gitlabusername",
    "canvas_id": "canvasid canvasuserid",
}
_KNOWN = {title for titles in _TITLES.values() for title in titles.split()}
_MOODLE_IDENTIFIERS = ("Identifier", "Tanımlayıcı", "Identifiant", "Identificador")
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")
_MOODLE_COLUMNS = 6
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")


@dataclass(frozen=True)
class Layout:
    table: Table
    columns: dict[str, int]
    """By a field of ``Student``, an alias, ``first``, ``last`` or ``participant``."""
    lms: str | None

    @property
    def other_columns(self) -> dict[str, int]:
        """Those that mean nothing to us, by title."""
        return {
            title: column
            for column, title in enumerate(self.table.header.values)
            if title and column not in self.columns.values()
        }


def read_layout(path: Path, *, export: bool) -> Layout:
    """``export`` is false for a course's own roster, where ``id`` always means the id."""
    table = read_table(path, _is_header, "a header row with columns such as id, name and email")
    header = table.header
    columns = {
        field: column
        for field, titles in _TITLES.items()
        if (column := header.find(*titles.split())) is not None
    }
    if not export:
        if "team" in columns and header.find("team") is None:
            del columns["team"]
        return Layout(table, columns, None)
    lms = None
    participant = _participant_column(table)
    if participant is not None:
        lms = "Moodle"
        columns = {field: column for field, column in columns.items() if column != participant}
        _choose_id(columns, header, without=("id", "identifier"))
        columns["participant"] = participant
        # In any language the name comes next, except under blind marking.
        if "name" not in columns and _holds_names(table, participant + 1):
            columns["name"] = participant + 1
    elif _is_canvas(table):
        lms = "Canvas"
        columns["canvas_id"] = columns["id"]
        _choose_id(columns, header, without=("id",))
    elif header.find("OrgDefinedId", "End-of-Line Indicator") is not None:
        lms = "Brightspace"
    elif header.find("Last Access", "Availability") is not None and "username" in columns:
        lms = "Blackboard"
    # A registrar's "Group" is a teaching group, whose members must not share a submission.
    if "team" in columns and lms != "Moodle" and _means_group(header.get(columns["team"])):
        del columns["team"]
    if "id" in columns and _counts_rows(table, columns["id"]):
        del columns["id"]
    if "email" not in columns:
        for column in sorted(set(range(len(header.cells))) - set(columns.values())):
            cells = _cells(table, column)
            if cells and all(map(EMAIL.fullmatch, cells)):
                columns["email"] = column
                break
    return Layout(table, columns, lms)


def participant_number(identifier: str) -> str | None:
    """5831, from Moodle's ``Participant 5831`` or ``Katılımcı5831``."""
    found = _PARTICIPANT.fullmatch(identifier)
    return found[2] if found else None


def _is_header(row: Row) -> bool:
    titles = [fold(value) for value in row.values if value]
    known = sum(title in _KNOWN for title in titles)
    if known >= 2 or len(titles) >= _MOODLE_COLUMNS:
        return True
    # "Name:, Statistics 101" above the header is not one.
    sure = set(titles) & _KNOWN - {"name", "language", "dil", "group", "grup", "no", "number"}
    return bool(sure) and not any(value.endswith(":") for value in row.values)


def _choose_id(columns: dict[str, int], header: Row, without: tuple[str, ...]) -> None:
    column = header.find(*(title for title in _TITLES["id"].split() if title not in without))
    columns.pop("id", None)
    if column is not None:
        columns["id"] = column


def _means_group(title: str) -> bool:
    return fold(title).startswith("gr")


def _cells(table: Table, column: int) -> list[str]:
    return [cell for row in table.rows if (cell := row.get(column))]


def _holds_names(table: Table, column: int) -> bool:
    cells = _cells(table, column)
    return len(set(cells)) > 0.6 * len(cells) and not any(map(EMAIL.fullmatch, cells))


def _counts_rows(table: Table, column: int) -> bool:
    numbers = [cell for cell in _cells(table, column) if cell.isdecimal()]
    return fold(table.header.get(column)) in ("no", "number") and numbers == [
        str(number) for number in range(1, len(numbers) + 1)
    ]


def _is_canvas(table: Table) -> bool:
    header = table.header
    if header.find("ID") is None:
        return False
    return header.find("SIS Login ID", "SIS User ID") is not None or (
        header.find("Student", "LastName") is not None
        and header.find("Section") is not None
        and any(re.search(r" \(\d+\)$", title) for title in header.values)
    )


def _participant_column(table: Table) -> int | None:
    """Moodle's worksheet has its titles in the teacher's language, so go by its shape."""
    header = table.header
    named = header.find(*_MOODLE_IDENTIFIERS)
    column = named if named is not None else next(i for i, v in enumerate(header.values) if v)
    rows = [row for row in table.rows if sum(map(bool, row.values)) > 2]
    found = [_PARTICIPANT.fullmatch(row.get(column)) for row in rows]
    prefixes = {fold(match[1]) if match else "" for match in found}
    if len(prefixes) != 1 or "" in prefixes:
        return None
    if prefixes <= {"participant", "katilimci", "teilnehmerin", "participante"}:
        return column
    has_maximum = any(
        len(cells := {row.get(other) for row in rows}) == 1
        and re.fullmatch(r"\d+[.,]\d\d", cells.pop())
        for other in range(len(header.cells))
    )
    shaped = has_maximum and len(header.cells) >= _MOODLE_COLUMNS
    is_id = fold(header.get(column)) in _KNOWN - {"id", "identifier"}
    return column if shaped and not is_id else None
