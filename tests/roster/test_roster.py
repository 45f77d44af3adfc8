"""All students here are invented."""

from dataclasses import replace
from datetime import datetime

import pytest
from click.testing import CliRunner

from fitgrade.cli.commands.roster import roster as command
from generator.errors import UserError
from grader.course.gradebook.facts import LmsTime
from grader.roster import Student, find_student, load_roster, save_roster
from grader.roster.importing import import_roster
from grader.roster.moodle import Dates, read_worksheet

ADA, CAGRI = Student("007", "Ada Yılmaz", "ada@x.edu"), Student("012", "Çağrı Şen", "cs@x.edu")
CLEAN = "id,name,email\n007,Ada Yılmaz,ada@x.edu\n012,Çağrı Şen,cs@x.edu\n"
TURKISH = (
    "Ders: İstatistik, Güz\n\nSıra;Öğrenci No;Adı;Soyadı;E-posta\n"
    "1; 007 ;Ada;Yılmaz;ada@x.edu\n;;;;\n2;012;Çağrı;Şen;cs@x.edu\nToplam: 2;;;;\n"
)
WORKSHEET = (
    "Tanımlayıcı,Tam adı,E-posta adresi,Durum,Not,Son düzenleme (gönderim),Son düzenleme (not)\n"
    'Katılımcı58,Ada Yılmaz,ADA@x.edu,Gönderildi,,"3 Şubat 2027, Çarşamba, 14:05",-\n'
    "Katılımcı59,Çağrı Şen,cs@x.edu,Gönderim yok,,-,-\n"
)


@pytest.fixture
def bring(tmp_path):
    def run(text, before=(), encoding="utf-8"):
        save_roster(tmp_path / "roster.csv", before)
        (tmp_path / "in.csv").write_bytes(text.encode(encoding))
        done = import_roster(tmp_path / "in.csv", tmp_path / "roster.csv", "hw1")
        return load_roster(tmp_path / "roster.csv"), "\n".join(done.report())

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1254"])
@pytest.mark.parametrize(
    "text", [CLEAN, CLEAN.replace(",", "\t"), TURKISH], ids=["csv", "tsv", "tr"]
)
def test_lists_as_people_save_them(bring, tmp_path, text, encoding):
    assert bring(text, encoding=encoding)[0] == [ADA, CAGRI]
    assert [replace(s, aliases={}) for s in load_roster(tmp_path / "in.csv")] == [ADA, CAGRI]


def test_round_trip(tmp_path):
    students = [
        ADA,
        Student("b", "=cmd()", "", "tr", "01", False, {"moodle:hw1": "5", "Room": "4"}),
    ]
    save_roster(tmp_path / "r.csv", students)
    assert load_roster(tmp_path / "r.csv") == students
    assert b",'=cmd()," in (tmp_path / "r.csv").read_bytes()


@pytest.mark.parametrize("row", ["../x,A", "CON,A", "2.03E+10,A", ",A", "A B,Other", "c,Şen, Gül"])
def test_a_bad_row_is_named(tmp_path, row):
    (tmp_path / "r.csv").write_text(f"id,name\nab,Ada\n{row}\n", encoding="utf-8")
    with pytest.raises(UserError, match="line 3"):
        load_roster(tmp_path / "r.csv")


def test_canvas(bring):
    students, _ = bring(
        "Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (812)\n,,,,,Manual Posting\n"
        '    Points Possible,,,,,10.00\n"Yilmaz, Ada",4711,007,ay,S,\n"Yilmaz, Ada",4712,,ay2,S,\n'
        '"Student, Test",4799,,9f2c1e,S,\n',
        [ADA],
    )
    assert [(s.id, s.aliases["canvas_id"]) for s in students] == [("007", "4711"), ("ay2", "4712")]


@pytest.mark.parametrize(
    "text",
    [
        "OrgDefinedId,Username,HW 1 Points Grade,End-of-Line Indicator\n#007,#ay,8,#\n",
        "Last Name,First Name,Username,Student ID,Last Access\nYılmaz,Ada,ay,007,\n",
    ],
)
def test_brightspace_and_blackboard(bring, text):
    assert bring(text, [ADA])[0] == [
        Student("007", ADA.name, ADA.email, aliases={"username": "ay"})
    ]


def test_moodle_in_a_language_whose_titles_we_do_not_know(bring, tmp_path):
    students, _ = bring(
        "Tunniste,Koko nimi,Sähköposti,Tila,Arvosana,Maksimi,Muokattu (palautus),Muokattu (arvio)\n"
        'Osallistuja58,Ada Yılmaz,ada@x.edu,x,,"10,00","3. helmikuuta 2027, 14.05",-\n'
    )
    assert students == [Student("ada", ADA.name, ADA.email, aliases={"moodle:hw1": "58"})]
    assert read_worksheet(tmp_path / "in.csv") == {"58": Dates(datetime(2027, 2, 3, 14, 5), None)}


def test_an_unreadable_date_names_its_line(bring, tmp_path):
    bring(WORKSHEET.replace("Şubat", "Xyz"))
    with pytest.raises(UserError, match="line 2"):
        read_worksheet(tmp_path / "in.csv")


@pytest.mark.parametrize(
    "row", ["7,Ada Yılmaz,", "007,Bora Kaya,", "007,,cs@x.edu", "99,,ada@x.edu"]
)
def test_conflicts_are_reported_and_change_nothing(bring, row):
    students, report = bring(f"id,name,email\n{row}\n5,Gül Ak,\n", [ADA, CAGRI])
    assert students == [ADA, CAGRI, Student("5", "Gül Ak")]
    assert "Not imported: line 2" in report


def test_the_sample_roster_goes_at_the_first_real_import(bring):
    sample = Student("007", "Ada Sample", "a@example.invalid")
    assert bring(CLEAN, [sample])[0] == [ADA, CAGRI]
    assert bring("id,email\n8,b@example.invalid\n", [sample])[0][0] == sample


def test_find_student():
    students = [ADA, CAGRI, Student("3", "Ada Kaya")]
    assert [find_student(students, t) for t in ("007", "CS@x.edu", "YILM")] == [ADA, CAGRI, ADA]
    for text, message in [("ada", "several"), ("7", "Did you mean 007")]:
        with pytest.raises(UserError, match=message):
            find_student(students, text)


def test_the_command_keeps_moodle_numbers_and_times(tmp_path, monkeypatch):
    from grader.course import open_course

    monkeypatch.chdir(tmp_path)
    (tmp_path / "assignments").mkdir()
    hw1 = 'exercises = ["coin-counts"]'
    files = {
        "course.toml": "",
        "assignments/hw1.toml": hw1,
        "roster.csv": CLEAN,
        "w.csv": WORKSHEET,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert "--assignment" in str(CliRunner().invoke(command, ["w.csv"]).exception)
    CliRunner().invoke(command, ["w.csv", "--assignment", "hw1"], catch_exceptions=False)
    course = open_course(tmp_path)
    assert [s.aliases for s in course.students] == [{"moodle:hw1": "58"}, {"moodle:hw1": "59"}]
    assert (
        course.gradebook.journal.entries("hw1", "007")
        .last(LmsTime)
        .fact.moment.isoformat()
        .startswith("2027-02-03T14:05")
    )


def test_a_name_that_two_students_share_links_to_neither(bring):
    before = [ADA, Student("8", ADA.name), CAGRI]
    students, report = bring("name,email\nAda Yılmaz,new@x.edu\nÇağrı Şen,cs@x.edu\n", before)
    assert students == before
    assert "two students have that name" in report


def test_an_id_made_for_a_blank_cell_is_pointed_out(bring):
    assert "line 4: it has no id, so it got late" in bring(CLEAN + ",Late Adder,late@x.edu\n")[1]
    assert "no id" not in bring("name,email\nLate Adder,late@x.edu\n")[1]


def test_a_clone_is_told_how_to_get_a_roster(tmp_path):
    with pytest.raises(UserError, match=r"roster\.csv is missing.*fitgrade roster FILE"):
        load_roster(tmp_path / "roster.csv")
