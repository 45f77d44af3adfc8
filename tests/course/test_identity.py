"""An id stays with its person, or is moved on purpose with all that is theirs."""

import json
import sqlite3
from contextlib import closing

import pytest

from generator.errors import UserError
from grader import copying
from grader.course import open_course, renaming
from grader.course.creation import init_course
from grader.course.generation import generate
from grader.course.gradebook import database
from grader.course.gradebook.identities import Identities
from grader.intake import collect
from grader.roster import Student
from grader.roster.identity import is_another_person
from tests.term.conftest import engines_opened as engines_opened
from tests.term.conftest import make_lab as make_lab
from tests.term.lab import RIGHT, SLIP

HEADER = "id,name,email,canvas_id,active\n"
ADA = "Ada Invented,ada@example.invalid,11,"
DENIZ = "Deniz Invented,deniz@example.invalid,12,"
ISIL = "007,Işıl Invented,isil@example.invalid,13,"
ZED = "Zed Madeup,zed@example.invalid,,"


def write_roster(lab, *rows):
    (lab.root / "roster.csv").write_text(HEADER + "\n".join([*rows, ISIL]), encoding="utf-8")


def snapshot(root):
    with closing(sqlite3.connect(root / "gradebook.sqlite")) as connection:
        rows = list(connection.iterdump())
    paths = (p for p in root.rglob("*") if p.is_file() and p.suffix != ".sqlite")
    return rows, {path: path.read_bytes() for path in paths}


def site_keys(lab):
    return json.loads((lab.root / "lms/hw1/keys.json").read_bytes())["keys"]


@pytest.fixture
def lab(make_lab):
    """Ada has 10 points, and Deniz 8."""
    lab = make_lab()
    write_roster(lab, f"001,{ADA}", f"002,{DENIZ}")
    lab.hand_in("001", RIGHT)
    lab.hand_in("002", SLIP)
    return lab


@pytest.mark.parametrize(
    "rows",
    [
        [f"x9001,{ADA}"],
        ["x9001,Ada Madeup,ada@example.invalid,,"],
        ["x9001,Ada Invented,,11,"],
        [f"001,{ADA}no", f"x9001,{ADA}"],
        [f"001,{ADA}", f"x9001,{ADA}"],
    ],
    ids=["id", "id and name", "only the LMS id", "old row inactive", "old row active"],
)
def test_a_changed_id_is_refused_until_it_is_renamed(lab, rows):
    side = lab.side("001")
    write_roster(lab, *rows, f"002,{DENIZ}")
    assert "`fitgrade rename 001 x9001`" in lab.run("generate", "hw1", code=1)
    lab.run("rename", "001", "x9001")
    lab.run("generate", "hw1")
    assert (lab.grade("x9001").score, lab.side("x9001")) == (10, side)
    assert [each.id for each in lab.hw1.course.students] == ["x9001", "002", "007"]
    assert lab.grade("x9001").student.keys == {"001", "x9001"}


def test_every_command_about_students_refuses_and_changes_nothing(lab):
    write_roster(lab, f"x9001,{ADA}", f"002,{DENIZ}")
    before = snapshot(lab.root)
    for command in [
        *("generate hw1", "grade hw1 release/hw1", "report hw1", "copies hw1", "totals"),
        *("export hw1", "history hw1", "show hw1 002", "mark hw1 002 1", "excuse hw1 002"),
        *("regrade hw1", "redraw hw1 002", "release hw1", "handout hw1 --to site", "bundle hw1"),
        "links --url https://example.edu",
    ]:
        assert "fitgrade rename 001 x9001" in lab.run(*command.split(), code=1), command
    assert snapshot(lab.root)[0] == before[0]


def test_a_rename_leaves_nothing_under_the_old_id(lab):
    lab.set('students = [\n  "001",  # "Ada"\n  \'002\',\n]\ntitle = "001"')
    lab.hand_in("002", lab.notebook("001", RIGHT))
    copying.review(lab.hw1)
    lab.edit("points=6", "points=7")
    for command in ("regrade hw1 --yes", "mark hw1 001 rim 3", "release hw1 --anyway"):
        lab.run(*command.split())
    lab.run("handout", "hw1", "--to", "site")
    lab.run("links", "--url", "https://example.edu")
    link = site_keys(lab)["001"]
    assert "Changed `students` in assignments/hw1.toml" in lab.run("rename", "001", "X9001")
    rows, files = snapshot(lab.root)
    left = {row.split('"')[1] for row in rows if row.startswith("INSERT") and "'001'" in row}
    assert left == {"renames"}
    assert not [path for path in files if "/001" in str(path.relative_to(lab.root))]
    for name in ("release/hw1/X9001/hw1.ipynb", "feedback/hw1/X9001.solution.html"):
        assert lab.root / name in files
    assert site_keys(lab)["x9001"] == link
    assert (lab.hw1.settings.students, lab.hw1.title) == (("X9001", "002"), "001")
    assert lab.grade("x9001").score == 10
    assert "renamed" in lab.run("history", "hw1", "X9001")
    (flag,) = lab.hw1.course.gradebook.results.evidence(3)
    assert (flag.other, "of X9001 for" in flag.detail) == ("X9001", True)


def test_a_rename_that_fails_at_its_last_step_changes_nothing(lab, monkeypatch):
    lab.set('students = ["001"]')
    lab.run("handout", "hw1", "--to", "site")
    before, rewrite = snapshot(lab.root), renaming.rewrite

    def fail_on_the_roster(path, *rest):
        if path.name == "roster.csv":
            raise PermissionError(13, "Permission denied", str(path))
        rewrite(path, *rest)

    monkeypatch.setattr(renaming, "rewrite", fail_on_the_roster)
    assert "Permission denied" in lab.run("rename", "001", "x9001", code=1)
    assert snapshot(lab.root) == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("001", "002", "never joined"),
        ("404", "x", "Neither the gradebook nor roster.csv"),
        ("001", "../x", "cannot be a file name"),
        ("001", "003", "may not be 001"),
    ],
)
def test_a_doubtful_rename_is_refused(lab, old, new, cause):
    write_roster(lab, f"001,{ADA}", f"002,{DENIZ}", "003,Ada Invented,other@example.invalid,,")
    assert cause in lab.run("rename", old, new, code=1)
    assert lab.scores() == [10, 8, None]


@pytest.mark.parametrize("name", ["work.ipynb", "001.ipynb", "x9001.ipynb", "hw1_001/hw1.ipynb"])
def test_a_notebook_with_the_old_id_is_hers_and_no_copy(lab, name):
    path = lab.root / "inbox" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(lab.notebook("001", SLIP))
    lab.run("rename", "001", "x9001")
    (arrival,) = collect([lab.root / "inbox"], lab.hw1.course.students, "hw1")
    assert arrival.student == "x9001"
    assert lab.hand_in("x9001", path.read_bytes()).score == 8
    assert copying.review(lab.hw1) == []


def test_swapped_ids_are_refused_and_one_rename_moves_both(lab):
    sides, notebook = [lab.side("001"), lab.side("002")], lab.notebook("001", RIGHT)
    write_roster(lab, f"002,{ADA}", f"001,{DENIZ}")
    assert "fitgrade rename 001 002" in lab.run("totals", code=1)
    lab.run("rename", "001", "002")
    assert lab.notebook("002", RIGHT) == notebook
    lab.run("generate", "hw1")
    assert (lab.scores(), [lab.side("002"), lab.side("001")]) == ([8, 10, None], sides)
    (lab.root / "work.ipynb").write_bytes(notebook)
    (arrival,) = collect([lab.root / "work.ipynb"], lab.hw1.course.students, "hw1")
    assert (arrival.student, "has had the notebook's id" in arrival.doubt) == (None, True)


@pytest.mark.parametrize("dropped_first", [False, True])
def test_a_newcomer_inherits_nothing(lab, dropped_first):
    side = lab.side("001")
    lab.run("handout", "hw1", "--to", "site")
    link = site_keys(lab)["001"]
    if dropped_first:
        write_roster(lab, f"002,{DENIZ}")
        lab.run("totals")
    write_roster(lab, "001,Zed Madeup,zed@example.invalid,11,", f"002,{DENIZ}")
    assert "`fitgrade rename 001 001-left`" in lab.run("generate", "hw1", code=1)
    assert "not active" in lab.run("rename", "001", "001-left")
    lab.run("generate", "hw1")
    lab.run("handout", "hw1", "--to", "site")
    newcomer = lab.grade("001")
    assert (newcomer.status, newcomer.student.aliases) == ("missing", {})
    assert lab.side("001") != side
    assert (lab.side("001-left"), lab.grade("001-left").score) == (side, 10)
    assert not (lab.root / "feedback/hw1/001.html").exists()
    assert not (lab.root / "lms/hw1/site" / link).exists()


@pytest.mark.parametrize(
    "rows", [[f"001,{ZED}"], [f"001,{ADA}no", "003,Zed Madeup,ada@example.invalid,,"]]
)
def test_a_confirmed_row_stands(lab, rows):
    doubted = rows[-1][:3]
    write_roster(lab, *rows, f"002,{DENIZ}")
    assert f"`fitgrade confirm {doubted}`" in lab.run("totals", code=1)
    lab.run("confirm", doubted)
    lab.edit("Deniz", "Denis", "roster.csv")
    assert lab.scores() == [10, 8, None]


def test_one_student_with_two_sets_of_records_can_keep_the_first(lab):
    write_roster(lab, "x9001,Ada Invented,,,", f"002,{DENIZ}")
    lab.run("generate", "hw1")
    assert "x9001 x9001-left --keep-row" in lab.run("rename", "001", "x9001", code=1)
    lab.run("rename", "x9001", "x9001-left", "--keep-row")
    lab.run("rename", "001", "x9001")
    assert lab.grade("x9001").score == 10


@pytest.mark.parametrize(
    "rows",
    [
        ["001,Quite Otherwise,ada@example.invalid,11,", f"002,{DENIZ}"],
        ["001,Ada Invented,new@example.edu,11,", f"002,{DENIZ}"],
        ["001,Ada Invented,deniz@example.invalid,,", "002,Deniz Invented,ada@example.invalid,,"],
        [f"001,{ADA}no", f"002,{DENIZ}", "003,Ada Invented,ada2@example.invalid,14,"],
        [f"002,{DENIZ}", "003,Ada Invented,,,"],
        [f"002,{DENIZ}", f"1,{ZED}"],
    ],
    ids=["name", "e-mail", "mixed e-mails", "namesake", "namesake of one who left", "near id"],
)
def test_ordinary_edits_are_accepted_and_can_be_taken_back(lab, rows):
    write_roster(lab, *rows)
    lab.run("generate", "hw1")
    write_roster(lab, f"001,{ADA}", f"002,{DENIZ}")
    assert lab.scores() == [10, 8, None]


@pytest.mark.parametrize(
    ("was", "now", "is_another"),
    [
        ("Ayşe Yılmaz,ay@a.edu", "YILMAZ AYSE,x@b.edu", False),
        ("Ayşe Yilmz,ay@a.edu", "Ayşe Nur Yılmaz,x@b.edu", False),
        ("Ayşe Yılmaz,ayse.yilmaz@a.edu", "Ayşe Kaya,ayse.kaya@a.edu", False),
        ("Ayşe Yılmaz,ayse.yilmaz@a.edu", "Can Yılmaz,can.yilmaz@a.edu", True),
        ("Ayşe Yılmaz,e1@a.edu", "Ayşe Kaya,e2@a.edu", True),
        ("Ayşe Yılmaz,", "Ayşe Kaya,", False),
        ("Ayşe Yılmaz,", "Can Kaya,", True),
        ("明 李,", "? ?,", False),
        ("Student s01,", "Can Kaya,", False),
        ("Student s01,s01@a.edu", "Can Kaya,can@a.edu", True),
        (",", "Can Kaya,can@a.edu", False),
    ],
)
def test_a_correction_is_told_from_another_person(was, now, is_another):
    before, after = (Student("s01", *each.split(",")) for each in (was, now))
    assert is_another_person(before, after) == is_another


def test_an_id_that_changed_freely_before_the_hand_out_is_held_after_it(tmp_path):
    root = init_course(tmp_path).root
    (root / "assignments/hw1.toml").write_text('exercises = ["coin-counts"]')
    open_course(root).gradebook.journal.entries("hw1")
    for student in ("s01", "x9001", "s01"):
        (root / "roster.csv").write_text(f"{HEADER}{student},{ADA}")
        assert open_course(root).students[0].id == student
    generate(open_course(root).assignment("hw1"))
    (root / "roster.csv").write_text(f"{HEADER}x9001,{ADA}")
    with pytest.raises(UserError, match="rename s01 x9001"):
        generate(open_course(root).assignment("hw1"))


def test_an_import_cannot_change_an_id_or_bring_an_old_one_back(lab):
    export = lab.root / "list.csv"
    export.write_text("id,name,email\nx9001,Ada Invented,ada@example.invalid\n")
    assert "fitgrade rename 001 x9001" in lab.run("roster", export, code=1)
    write_roster(lab, f"002,{DENIZ}")
    assert "fitgrade rename 001 x9001" in lab.run("roster", export, code=1)
    lab.run("rename", "001", "x9001")
    export.write_text("id,name,email\n001,Ada Invented,ada@example.invalid\n")
    assert "Added 0" in lab.run("roster", export)
    write_roster(lab, f"x9001,{ADA}")
    assert "001" in lab.grade("x9001").student.keys
    write_roster(lab, "001,Ada Invented,,,")
    assert "fitgrade rename x9001 001" in lab.run("totals", code=1)


def test_real_students_get_nothing_of_a_trial_with_the_sample_roster(lab):
    sides = [lab.side("001"), lab.side("002")]
    export = lab.root / "list.csv"
    export.write_text("id,name,email\n001,Ada Madeup,ada@example.edu\n002,Can Madeup,\n")
    lab.run("roster", export)
    lab.run("generate", "hw1")
    assert [each.id for each in lab.hw1.course.students] == ["001", "002"]
    assert [lab.grade(each).status for each in ("001", "002")] == ["missing"] * 2
    assert not {lab.side("001"), lab.side("002")} & set(sides)
    assert not (lab.root / "feedback/hw1/001.html").exists()


def test_work_is_not_set_aside_unasked_for_a_made_up_email_alone(lab):
    lab.edit("Ada Invented", "Ada Placeholder", "roster.csv")
    lab.run("totals")
    (lab.root / "roster.csv").write_text("id,name,email\n001,Can Madeup,can@example.edu\n")
    assert "fitgrade confirm 001" in lab.run("totals", code=1)


def test_an_older_gradebook_learns_who_is_who_even_of_those_who_left(lab, monkeypatch):
    path = lab.root / "gradebook.sqlite"
    path.rename(newer := lab.root / "newer.sqlite")
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", database.MIGRATIONS[:4])
        patch.setattr(database, "FORMAT_VERSION", 4)
        with closing(database.Database(path)) as older:
            older.execute("ATTACH ? AS newer", str(newer))
            columns = "id, assignment, student, owner, draw"
            older.execute(f"INSERT INTO handouts SELECT {columns} FROM newer.handouts")
    write_roster(lab, f"002,{DENIZ}")
    assert len(lab.hw1.course.students) == 2
    write_roster(lab, f"001,{ZED}", f"x2,{DENIZ}")
    output = lab.run("totals", code=1)
    assert "The id 001 was Ada Invented's" in output
    assert "fitgrade rename 002 x2" in output


def test_reading_an_unchanged_roster_writes_nothing(lab):
    lab.run("rename", "001", "x9001")
    course = open_course(lab.root)
    assert len(course.students) == 3
    assert course.gradebook.database.one("SELECT total_changes()")[0] == 0


def test_every_column_that_may_hold_a_student_is_one_that_a_rename_moves(lab):
    stored = lab.hw1.course.gradebook.database
    sql = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
    named = {tuple(row) for row in stored.execute(sql) if "student" in row[1] or "owner" in row[1]}
    assert named <= {place[:2] for place in Identities(stored)._places()}
    assert ("lti_accounts", "student") in named


def test_after_a_swap_a_classmates_notebook_is_still_theirs(lab):
    adas = lab.notebook("001", RIGHT + "# again")
    write_roster(lab, f"002,{ADA}", f"001,{DENIZ}")
    lab.run("rename", "001", "002")
    grade = lab.hand_in("001", adas)
    assert (grade.score, grade.attempts[-1].set_aside) == (8, "not_theirs")


def test_a_folder_graded_again_gives_a_newcomer_nothing(lab):
    (lab.root / "in").mkdir()
    (lab.root / "in/001.ipynb").write_bytes(lab.notebook("001", RIGHT + "# a file"))
    lab.run("grade", "hw1", "in")
    write_roster(lab, "001,Zed Madeup,zed@example.invalid,11,", f"002,{DENIZ}")
    lab.run("rename", "001", "001-left")
    lab.run("generate", "hw1")
    lab.run("grade", "hw1", "in")
    assert lab.grade("001").status == "missing"
