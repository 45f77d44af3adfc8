"""Every output, in a class whose work is on two editions."""

import csv
import json
import shutil

from fitgrade.web.links import make_link
from fitgrade.web.people import Person
from grader.term.bundle import open_bundle
from tests.editions.edits import add_cube, adopt, exported, rename, said, totals
from tests.lms.classroom import read_rows, write_rows
from tests.support import invoke
from tests.term.lab import SLIP
from tests.term.whole_term.product import Server, autograde
from tests.term.whole_term.secrecy import words
from tests.web.sites import Visitor, field, text_of


def read(lab, name):
    return words((lab.root / name).read_text(encoding="utf-8"))


def staff(lab):
    server = Server(lab.root, lab.engine)
    site = server._site
    return Visitor(server.app, make_link(site.database, site.address, Person("instructor", "G")))


def test_the_list_of_editions(mixed):
    listing = said(mixed, "editions", "hw1")
    for part in (
        "10 points: handed out Edition 2",
        "15 points: handed out, adopted by a regrade",
        "solutions/square.py edited",
        "cube added",
        "Last written for 3 students",
        "Handed in a notebook of an earlier edition: 001.",
    ):
        assert part in listing
    assert "new handout" not in listing


def test_each_has_their_own_maximum_and_an_lms_gets_the_share(mixed, tmp_path):
    assert totals(mixed) == {"001": (8, 10), "002": (15, 15), "007": (0, 15)}
    assert exported(mixed) == {"001": (8, 10), "002": (15, 15), "007": (None, 15)}
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW 1 (812)"],
        ["    Points Possible", "", "", "", "", "100.00"],
        *([f"Invented, {each}", f"9{each}", each, each, "", ""] for each in ("001", "002")),
    ]
    template, output = write_rows(tmp_path / "canvas.csv", rows), tmp_path / "filled.csv"
    mixed.run("export", "hw1", "--to", "canvas", "--template", template, "-o", output)
    assert [float(row[-1]) for row in read_rows(output)[-2:]] == [80, 100]


def test_feedback_and_worked_solutions_use_each_notebooks_own_names(mixed):
    mixed.run("release", "hw1")
    for kind in ("html", "solution.html"):
        old, new = (read(mixed, f"feedback/hw1/{each}.{kind}") for each in ("001", "002"))
        assert " rim " in old and "volume" not in old
        assert " rim " not in new and "volume" in new
    assert "8 / 10" in words(mixed.page("001")) and "15 / 15" in words(mixed.page("002"))
    assert "rim" in said(mixed, "show", "hw1", "001")


def test_the_report_covers_both(mixed):
    mixed.run("report", "hw1")
    report = read(mixed, "reports/hw1.html")
    assert all(
        each in report for each in ("A square has four", "volume", "perimeter", "Median 9 of 10")
    )


def test_a_classmates_data_are_flagged_on_either_edition_and_ones_own_never(mixed):
    mixed.run("copies", "hw1", "--rerun")
    assert not {flag.kind for flag in mixed.grade("001").flags} - {"earlier_edition"}
    assert not mixed.grade("002").flags
    for source, notebooks in (("001", mixed.old), ("002", mixed.new)):
        mixed.hand_in("007", notebooks[source].replace(source.encode() + b"\\n", b"007\\n"))
        mixed.run("copies", "hw1")
        assert "other_data" in [
            flag.kind for flag in mixed.grade("007").attempts[-1].assessment.flags
        ]


def test_sheets_carry_a_written_answer_under_both_names(make_lab):
    lab = make_lab(essay=True)
    lab.hand_in("001", SLIP + "reason = 'It is square.'")
    rename(lab, reason="why")
    lab.run("generate", "hw1")
    adopt(lab)
    lab.hand_in("002", SLIP + "why = 'Four equal sides.'")
    lab.run("sheets", "hw1", "--to", "csv")
    (sheet,) = lab.root.glob("reports/sheets/*.csv")
    header, *rows = csv.reader(sheet.read_text(encoding="utf-8-sig").splitlines())
    for row in rows:
        row[header.index("points")] = "1.5"
    lab.run("import-marks", "hw1", write_rows(sheet, [header, *rows]))
    assert lab.scores() == [9.5, 9.5, None]


def test_the_sites_students_and_regrade_pages(mixed):
    mixed.edit("credit=0.5", "credit=0.25")
    mixed.edit("# Square", "# A square", "exercises/square.md")
    mixed.edit("def volume", "def size", "solutions/cube.py")
    mixed.edit("volume", "size", "exercises/cube.md")
    mixed.run("generate", "hw1", "--student", "007")
    visitor = staff(mixed)
    students = visitor.read("/staff/hw1/students/")
    assert students.count("2 needs a new handout") == 2 and "was edited after" in students
    assert "8 / 10" in students and "15 / 15" in students
    page = visitor.get("/staff/hw1/regrade")
    assert "80% → 70%" in text_of(page) and "Stays as it was in edition 2" in text_of(page)

    mixed.edit("The area.", "Its area.")
    visitor.post("/staff/hw1/regrade", seen=field(page, "seen"), way="")
    assert mixed.grade("001").score == 8, "what was applied is not what was shown"
    for way, score in (("", 7), ("undo", 8)):
        page = visitor.get(f"/staff/hw1/regrade?way={way}")
        visitor.post("/staff/hw1/regrade", seen=field(page, "seen"), way=way)
        assert mixed.scores() == [score, 15, None]
    for path in ("", "students/001/", "students/002/", "copies", "release"):
        assert visitor.get(f"/staff/hw1/{path}").status_code == 200


def adopt_one_edit_and_not_the_next(lab):
    """A slip earns 7."""
    lab.edit("credit=0.5", "credit=0.25")
    adopt(lab)
    lab.edit("credit=0.25", "credit=0")


def test_a_bundle_holds_every_edition(mixed, tmp_path):
    adopt_one_edit_and_not_the_next(mixed)
    job = tmp_path / "job"
    mixed.run("bundle", "hw1", "-o", bundle := job / "ci/bundles/hw1.zip")
    shutil.copy(mixed.root / "course.toml", job)
    for student, content in {"001": mixed.old["001"], "002": mixed.new["002"]}.items():
        (folder := job / "handed-in/hw1" / student).mkdir(parents=True)
        (folder / "hw1.ipynb").write_bytes(content)
    shutil.rmtree(mixed.root)
    assert (result := invoke(job, "ci", "grade")).exit_code == 0, result.output
    rows = json.loads((job / "reports/ci/hw1/grades.json").read_bytes())["students"]
    assert [(row["score"], row["max_score"]) for row in rows][:2] == [(7, 10), (15, 15)]
    with open_bundle(bundle) as hw1:
        assert not hw1.editions.draft_problem and not hw1.editions.awaits_regrade


def test_a_gradescope_zip_holds_every_edition(mixed, tmp_path):
    adopt_one_edit_and_not_the_next(mixed)
    mixed.run("gradescope", "hw1", "-o", archive := tmp_path / "autograder.zip")
    shutil.rmtree(mixed.root)
    for content, score in ((mixed.old["001"], 10.5), (mixed.new["001"], 15)):
        shutil.unpack_archive(archive, (root := tmp_path / f"run-{score}") / "source")
        for name in ("submission", "results"):
            (root / name).mkdir()
        (root / "submission/hw1.ipynb").write_bytes(content)
        metadata = {
            "created_at": "2019-12-01T12:00:00+00:00",
            "assignment": {"due_date": None, "total_points": "15.0"},
            "users": [{"name": "Ada Invented", "email": "ada@example.invalid", "sid": None}],
            "previous_submissions": [],
        }
        (root / "submission_metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
        autograde(root)
        assert json.loads((root / "results/results.json").read_bytes())["score"] == score


def test_a_bundle_is_of_what_is_out_though_an_added_exercise_is_not(lab, tmp_path):
    add_cube(lab)
    lab.run("bundle", "hw1", "-o", bundle := tmp_path / "hw1.zip")
    with open_bundle(bundle) as hw1:
        assert hw1.max_score == 10


def test_a_running_site_shows_the_solution_that_it_loaded(mixed):
    mixed.edit("side**2", "side * side")
    visitor = staff(mixed)
    visitor.read("/staff/hw1/students/")
    shutil.rmtree(mixed.root / ".editions")
    assert visitor.post("/staff/hw1/release", what="solutions").status_code == 303
    assert "side**2" in read(mixed, "feedback/hw1/001.solution.html").replace(" ", "")
