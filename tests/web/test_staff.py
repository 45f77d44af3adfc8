"""Marking, deciding and regrading, as staff meet them."""

import json

import pytest
from bs4 import BeautifulSoup

from fitgrade.web.anonymity import Mask
from fitgrade.web.progress import class_progress, places_of
from grader.course.generation import generate
from grader.policy import grades
from grader.roster import Student
from grader.term.sheets_out import to_mark
from tests.support import invoke, write_exercise
from tests.web.sites import RIGHT, SLIP, field, text_of

REASON = "/staff/hw1/marking/square.reason/"


@pytest.fixture
def essays(open_school):
    school = open_school(essay=True)
    school.hand_in("001", f"{RIGHT}\n# by ADA INVENTED\nreason = 'Ada says: <b>rows</b>'")
    school.hand_in("002", f"{RIGHT}\nreason = 'Deniz guessed'")
    return school


def decided(school):
    entries = school.site.course.gradebook.journal.entries("hw1")
    return [(each.fact.kind, each.who) for each in entries]


def test_two_markers_get_different_work_and_cannot_overwrite_each_other(essays):
    tuna, umut = essays.staff("ta", "Tuna"), essays.staff("ta", "Umut")
    first = tuna.get(REASON).location
    assert umut.get(REASON).location != first
    seen = field(tuna.get(first), "seen")
    assert "Tuna has this open too" in umut.read(first)
    tuna.post(first, seen=seen, points="3,5", comment="Nearly.")
    clash = umut.post(first, seen=seen, points="1", comment="My long comment")
    assert clash.status_code == 409
    assert "Tuna gave this 3.5 of 4" in text_of(clash)
    assert "My long comment" in clash.text
    assert decided(essays) == [("mark", "Tuna"), ("comment", "Tuna")]
    umut.post(first, seen=field(clash, "seen"), points="1", comment="Nearly.")
    assert {essays.grade(key).score for key in ("001", "002")} == {3, None}


def test_a_rubric_is_shared_and_a_bad_entry_loses_nothing(essays):
    tuna, umut = essays.staff("ta", "Tuna"), essays.staff("ta", "Umut")
    piece = tuna.get(REASON).location
    added = tuna.post(piece, do="add", text="No units.", deduction="-1.5")
    assert field(added, "points") == "2.5"
    for points in ("", "five", "4.5", "nan"):
        refused = tuna.post(piece, seen=field(added, "seen"), points=points, comment="Kept")
        assert (refused.status_code, "Kept" in refused.text) == (400, True)
    other = umut.get(REASON).location
    page = umut.get(other)
    umut.post(other, seen=field(page, "seen"), remark=field(page, "remark"), comment="See me.")
    umut.post(other, retire=field(page, "remark"))
    assert "No units." not in tuna.read(piece)
    marks = {(m.points, m.comment) for key in ("001", "002") for m in essays.grade(key).marks[1:]}
    assert marks == {(None, ""), (2.5, "No units.\nSee me.")}


def test_hidden_names_are_nowhere_in_the_page_or_its_address(essays):
    tuna = essays.staff("ta", "Tuna")
    essays.decisions.comment(essays.grade(), "Well done, Ada.", "reason")
    pieces = [tuna.get(REASON).location]
    pieces.append(tuna.get(REASON, query_string={"after": pieces[0][-12:]}).location)
    adas = next(each for each in pieces if "Ada says: <b>rows</b>" in tuna.read(each))
    tuna.post("/staff/hw1/marking/", blind="yes")
    for piece in pieces:
        page = tuna.get(piece).text
        for secret in (
            "Ada",
            "ADA",
            "Invented",
            "Deniz",
            "Madeup",
            "student 00",
            "(00",
            "/students/0",
        ):
            assert secret not in page + piece
    tuna.post(adas, seen=field(tuna.get(adas), "seen"), points="4", comment="Well done, ▒▒▒.")
    assert essays.grade().marks[1].comment == "Well done, Ada."


def test_a_plot_is_marked_beside_its_picture(school):
    solution = """
    @answer(points=2, manual=True)
    def sketch():
        "A rising line."
        return Plot(Points([0, 1], [0, 1]))
    """
    write_exercise(school.root, "square", solution, '# A line\n\n{{ ask("sketch") }}')
    generate(school.hw1)
    school.hand_in("001", "import matplotlib.pyplot as plt\nplt.plot([0, 1], [0, 1]);")
    tuna = school.staff("ta", "Tuna")
    tuna.post("/staff/hw1/marking/", blind="yes")
    piece = tuna.get("/staff/hw1/marking/square.sketch/").location
    page = tuna.get(piece)
    picture = BeautifulSoup(page.text, "html.parser").select_one("#work img")
    assert picture["src"].startswith("data:image/png;base64,")
    assert page.text.count('id="cell-3"') == 1
    tuna.post(piece, seen=field(page, "seen"), points="2")
    assert school.grade().score == 2


@pytest.mark.parametrize(
    ("student", "text", "masked"),
    [
        (Student("007", "Işıl Can"), "ISIL can see 0.007, says 007", "▒▒▒ can see 0.007, says ▒▒▒"),
        (Student("12", "Ada Kaya"), "Ada Kaya (12): n = 12", "▒▒▒: n = 12"),
        (Student("12", "Ada Kaya"), "student 12 in /home/ada/", "student ▒▒▒ in /home/▒▒▒/"),
        (Student("x1", "", "a.k@example.invalid"), "a.k@example.invalid", "▒▒▒"),
    ],
)
def test_masking_spares_words_and_numbers(student, text, masked):
    assert Mask([student]).text(text) == masked


def test_overrides_are_recorded_with_who_and_can_be_withdrawn(school):
    ada, grace = school.hand_in("001", SLIP), school.staff()
    piece = grace.get("/staff/hw1/marking/square.area/").location
    grace.post(piece, seen=field(grace.get(piece), "seen"), points="1")
    assert "set these points by hand" in ada.read("/my/hw1/attempts/1")
    grace.post(piece, seen=field(grace.get(piece), "seen"), do="withdraw")
    assert school.grade().score == 0
    record = "/staff/hw1/students/001/"
    grace.post(f"{record}total", total="3")
    grace.post(f"{record}extension", until="next week")
    assert grace.read(record).count("Nothing was saved") == 2
    grace.post(f"{record}total", total="1,5", why="an appeal")
    grace.post(f"{record}comment", comment="<i>Come by</i>")
    assert grace.post(f"{record}comment", comment="Written over").status_code == 400
    assert "<i>Come by</i>" in ada.read("/my/hw1/")
    grace.post("/staff/hw1/students/002/excusal", excused="yes")
    exported = json.loads(grace.get("/staff/hw1/export?to=json").data)["students"]
    assert [(each["status"], each["score"]) for each in exported] == [
        ("graded", 1.5),
        ("excused", None),
        ("missing", None),
    ]
    assert {who for _, who in decided(school)} == {"Grace"}
    assert "an appeal" in grace.read("/staff/hw1/history")


def test_a_regrade_applies_only_what_was_previewed_and_can_be_undone(school):
    school.hand_in("001", SLIP)
    grace, path, solution = (
        school.staff(),
        "/staff/hw1/regrade",
        school.root / "solutions/square.py",
    )
    source = solution.read_text(encoding="utf-8")
    previews = []
    for credit in (0.25, 0.5):
        edited = source.replace("@area.mistake", f"@area.mistake(credit={credit})")
        solution.write_text(edited, encoding="utf-8")
        previews.append(grace.get(path))
    assert "1 would gain and 0 would lose" in text_of(previews[1])
    grace.post(path, seen=field(previews[0], "seen"))
    assert school.grade().score == 0
    grace.post(path, seen=field(previews[1], "seen"))
    assert school.grade().score == 1
    grace.post(path, seen=field(grace.get(f"{path}?way=undo"), "seen"), way="undo")
    assert school.grade().score == 0


def test_every_staff_page_opens_before_anything_is_handed_in_or_out(school):
    (school.root / "assignments/hw2.toml").write_text('exercises = ["square"]', encoding="utf-8")
    grace = school.staff()
    pages = ("", "students/", "students/007/", "marking/", "marking/square.area/", "history")
    for name in ("hw1", "hw2"):
        for page in (*pages, "regrade", "copies", "release"):
            assert name in grace.read(f"/staff/{name}/{page}")
    assert "Not handed out" in grace.read("/")


def test_the_roll_follows_every_change_a_teammates_too(open_school):
    school = open_school("teams = true", essay=True)
    work = f"{RIGHT}\nreason = 'Rows'"
    for change in (
        lambda: None,
        lambda: school.student("002").upload(school.work("002", work)),
        school.grade_all,
        lambda: school.decisions.mark(school.grade("002").counted, "reason", 3),
        lambda: school.hand_in("001", f"{work} 'and columns'"),
        lambda: invoke(school.root, "excuse", "hw1", "001"),
        lambda: school.decisions.total(school.grade("002"), 5),
    ):
        change()
        assert [each.status for each in class_progress(school.hw1)] == [
            g.status for g in grades(school.hw1)
        ]
        piled = [(p.student, p.is_marked) for p in places_of(school.hw1, "square.reason")]
        items = to_mark(school.hw1, ["square.reason"])
        assert piled == [(student, mark.points is not None) for student, _, mark in items]


def test_withdrawing_also_takes_the_solutions_off_the_static_site(school):
    school.hand_in("001", SLIP)
    instructor = school.staff()

    def site():
        return {path: path.read_bytes() for path in school.root.glob("lms/hw1/site/*/*")}

    pack = ("handout", "hw1", "--to", "site", "--url", "https://example.edu/hw1")
    invoke(school.root, *pack)
    invoke(school.root, *pack, "--feedback")
    before = site()
    instructor.post("/staff/hw1/release", what="solutions")
    invoke(school.root, *pack)
    assert len(site()) > len(before)
    instructor.post("/staff/hw1/release", what="nothing")
    assert "until you copy that folder" in instructor.read("/staff/hw1/release")
    assert site() == before
