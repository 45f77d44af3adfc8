"""An invented class with awkward names, and its files as each LMS writes them."""

import csv
import io
import json
import zipfile
from dataclasses import dataclass

from generator.cells import notebook_json
from tests.support import COIN, filled, invoke, make_course

SETTINGS = """\
exercises = ["coin-counts"]
title = "Coin flips"
due = "2026-03-14 17:00"
late = { per_day = 0.25 }
"""
FLAWED = COIN + "expected_heads = 1\n"
"""4 of the 5 points."""


@dataclass(frozen=True)
class Person:
    id: str
    first: str
    last: str
    login: str
    number: int

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def email(self):
        return f"{self.login}@example.edu"


ISIL = Person("007", "Işıl", "Öztürk", "isil_o", 4711)
ADA = Person("012", "Ada", "Yılmaz", "ayilmaz", 4712)
OTHER_ADA = Person("013", "Ada", "Yılmaz", "ayilmaz2", 4713)
SAM = Person("020", "Sam_2", "O'Neil, Jr. 3", "sam_2_x", 4714)
MING = Person("031", "明", "李", "ming", 4715)
EGE = Person("044", "Ege", "Çağ", "ege42", 4716)
CLASS = (ISIL, ADA, OTHER_ADA, SAM, MING, EGE)

EARLY, ON_TIME, LATE = "2026-03-13 09:05", "2026-03-14 16:59", "2026-03-15 01:05"
FIRST_ROUND = ((ISIL, COIN, EARLY), (ADA, FLAWED, EARLY), (OTHER_ADA, FLAWED, EARLY))
SECOND_ROUND = ((ADA, COIN, ON_TIME), (SAM, COIN, LATE))
"""Ming hands in nothing, and Ege is excused."""
OUT_OF_20 = {ISIL: 20, ADA: 20, OTHER_ADA: 16, SAM: 15}


def start(folder, settings=SETTINGS, course=""):
    """A course that still has only the sample roster."""
    root = make_course(folder / "course", settings=settings).course.root
    (root / "course.toml").write_text(f'timezone = "Europe/Istanbul"\n{course}', encoding="utf-8")
    return root


def run(root, *arguments, status=0):
    result = invoke(root, *arguments)
    assert result.exit_code == status, result.output
    return result.output


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def worked_on(notebook, work):
    return notebook_json(filled(json.loads(notebook)["cells"], {"coin-counts": work})).encode()


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_rows(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def read_rows(path, encoding="utf-8-sig", **dialect):
    return list(csv.reader(io.StringIO(path.read_bytes().decode(encoding), newline=""), **dialect))


def site_files(root, name="index.html"):
    """What each student finds beside the link in their row of the mail-merge table."""
    found = {}
    for student, *_, link in read_rows(root / "lms/hw1/links.csv")[1:]:
        path = root / "lms/hw1/site" / link.split("/")[-2] / name
        if path.exists():
            found[student] = path.read_bytes()
    return found


def canvas_rows(title="HW 1 (812)", cells=None):
    return [
        [
            "Student",
            "ID",
            "SIS User ID",
            "SIS Login ID",
            "Section",
            "HW 10 (811)",
            title,
            "Final Score",
        ],
        ["", "", "", "", "", "Manual Posting", "", ""],
        ["    Points Possible", "", "", "", "", "5.00", "20.00", "(read only)"],
        *(
            [
                f"{p.last}, {p.first}",
                str(p.number),
                p.id,
                p.login,
                "Sec 1",
                "3.50",
                (cells or {}).get(p, ""),
                "70.00",
            ]
            for p in CLASS
        ),
        ["Student, Test", "4799", "", "9f2c1e", "Sec 1", "", "", ""],
    ]


WORKSHEETS = {
    "en": (
        "Identifier;Full name;ID number;Email address;Status;Grade;Maximum Grade;"
        "Grade can be changed;Last modified (submission);Last modified (grade);Feedback comments",
        ("Participant ", "20.00", "Yes"),
        {
            EARLY: "Friday, 13 March 2026, 9:05 AM",
            ON_TIME: "Saturday, 14 March 2026, 4:59 PM",
            LATE: "Sunday, 15 March 2026, 1:05 AM",
        },
    ),
    "tr": (
        "Tanımlayıcı;Tam adı;Kimlik numarası;E-posta adresi;Durum;Not;Enyüksek not;"
        "Not değiştirilebilir;Son düzenleme (gönderim);Son düzenleme (not);Geri bildirim yorumları",
        ("Katılımcı", "20,00", "Evet"),
        {
            EARLY: "13 Mart 2026, Cuma, 09:05",
            ON_TIME: "14 Mart 2026, Cumartesi, 16:59",
            LATE: "15 Mart 2026, Pazar, 01:05",
        },
    ),
    "de": (
        "ID;Vollständiger Name;ID-Nummer;E-Mail-Adresse;Status;Bewertung;Bestwertung;"
        "Bewertung kann geändert werden;Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);"
        "Feedback als Kommentar",
        ("Teilnehmer/in", "20,00", "Ja"),
        {
            EARLY: "Freitag, 13. März 2026, 09:05",
            ON_TIME: "Samstag, 14. März 2026, 16:59",
            LATE: "Sonntag, 15. März 2026, 01:05",
        },
    ),
}


def moodle_rows(language="en", handed_in=(), offset=1000):
    """Participant numbers are ``offset`` above Canvas's ids."""
    header, (prefix, maximum, yes), dates = WORKSHEETS[language]
    times = {person: dates[time] for person, _, time in handed_in}
    return [
        header.split(";"),
        *(
            [
                f"{prefix}{p.number + offset}",
                p.name,
                p.id,
                p.email,
                "…",
                "",
                maximum,
                yes,
                times.get(p, "-"),
                "-",
                "",
            ]
            for p in CLASS
        ),
    ]


def blackboard_rows(title="HW 1 [Total Pts: 20 Score] |40957"):
    return [
        [
            *("Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"),
            *("HW 10 [Total Pts: 5 Score] |40950", title),
            *("Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"),
        ],
        *(
            [
                p.last,
                p.first,
                p.login,
                p.id,
                "",
                "Yes",
                "3.50",
                "Needs Grading",
                "private",
                "",
                "",
                "",
            ]
            for p in CLASS
        ),
    ]


def brightspace_rows(title="HW 1 Points Grade <Numeric MaxPoints:20 Weight:5>"):
    return [
        [
            *("OrgDefinedId", "Username", "Last Name", "First Name"),
            *("HW 10 Points Grade <Numeric MaxPoints:5>", title, "End-of-Line Indicator"),
        ],
        *([f"#{p.id}", f"#{p.login}", p.last, p.first, "3.5", "", "#"] for p in CLASS),
    ]
