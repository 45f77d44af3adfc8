"""`fitgrade canvas`, against a strict server on loopback."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
import requests

from fitgrade.lms.canvas import client
from grader.course import open_course
from grader.policy import grades
from tests.lms import classroom
from tests.lms.canvas_server import DROP_AFTER, DROP_BEFORE, DUE, STALL, TOKEN, serving
from tests.lms.classroom import (
    ADA,
    CLASS,
    EARLY,
    EGE,
    FIRST_ROUND,
    ISIL,
    LATE,
    MING,
    ON_TIME,
    OTHER_ADA,
    OUT_OF_20,
    SAM,
    SECOND_ROUND,
    edit,
    start,
    worked_on,
)
from tests.lms.fixtures import engine  # noqa: F401
from tests.support import COIN

PUSH, PULL = ("canvas", "push", "hw1"), ("canvas", "pull", "hw1")
HANDOUT = ("canvas", "handout", "hw1")
BY_HAND = {ISIL: 20, ADA: 8, OTHER_ADA: 0}


def run(*arguments, **expected):
    said = classroom.run(*arguments, **expected)
    assert TOKEN not in said
    assert "verifier" not in said
    return said


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=waits.append))
    return waits


@pytest.fixture
def canvas(monkeypatch, waits):
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    with serving(CLASS) as canvas:
        yield canvas
    assert canvas.violations == []
    assert canvas.faults == []


@pytest.fixture
def bare(tmp_path, canvas):
    return start(tmp_path, course=f'canvas_url = "{canvas.url}/courses/55/assignments"')


@pytest.fixture
def root(bare):
    run(bare, "canvas", "roster")
    run(bare, "generate", "hw1")
    return bare


@pytest.fixture
def marked(root):
    for person, score in BY_HAND.items():
        run(root, "mark", "hw1", person.id, score / 4)
    return root


def attached(canvas, comment):
    return {file["display_name"]: canvas.files[file["id"]] for file in comment["attachments"]}


def writes(canvas):
    return [request for request in canvas.log if request[0] != "GET"]


def standing(root):
    return {grade.student.id: grade for grade in grades(open_course(root).assignment("hw1"))}


def own_work(root, person, work=COIN):
    return worked_on((root / "release/hw1" / person.id / "hw1.ipynb").read_bytes(), work)


@pytest.mark.usefixtures("engine")
def test_all_four_legs(root, canvas):
    assert [(s.id, s.name) for s in open_course(root).students] == [(p.id, p.name) for p in CLASS]
    assert "Sent 6 notebooks" in run(root, *HANDOUT)
    for person, work, time in FIRST_ROUND + SECOND_ROUND:
        notebook = attached(canvas, *canvas.comments(person))["hw1.ipynb"]
        canvas.hand_in(person, time, {"ödev 1.ipynb": worked_on(notebook, work)})
    assert "Fetched 5 attempts" in run(root, *PULL)
    run(root, "grade", "hw1")
    run(root, "excuse", "hw1", EGE.id)
    times = [f"{each.submitted_at:%Y-%m-%d %H:%M%z}" for each in standing(root)[ADA.id].attempts]
    assert times == ["2026-03-13 06:05+0000", "2026-03-14 13:59+0000"]

    canvas.late_deduction, canvas.upload_status = 2, 201
    assert "Left out 031: nothing handed in." in run(root, *PUSH)
    assert canvas.scores() == OUT_OF_20 | {EGE: "EX"}
    for person in OUT_OF_20:
        _, comment = canvas.comments(person)
        assert f"Score: {OUT_OF_20[person] / 4:g} of 5" in comment["comment"]
        assert f"({person.id})".encode() in attached(canvas, comment)["feedback.html"]

    canvas.log.clear()
    for command, count in ((HANDOUT, 6), (PULL, 5), (PUSH, 5)):
        assert f"Up to date: {count}." in run(root, *command)
    assert writes(canvas) == []
    assert not any("files" in path for _, path in canvas.log)

    canvas.hand_in(OTHER_ADA, "2026-03-16 09:00", {"hw1-1.ipynb": own_work(root, OTHER_ADA)})
    assert "013: they handed in again since" in run(root, *PUSH)
    run(root, *PULL)
    run(root, "grade", "hw1")
    assert "Sent 1 grade: 013 (16)." in run(root, *PUSH)
    assert "Attempt 2 does not count: it is late" in canvas.comments(OTHER_ADA)[-1]["comment"]


def test_a_dry_run_changes_nothing(bare, canvas):
    roster = (bare / "roster.csv").read_bytes()
    assert "Added 6" in run(bare, "canvas", "roster", "--dry-run")
    assert (bare / "roster.csv").read_bytes() == roster
    run(bare, "canvas", "roster")
    run(bare, "generate", "hw1")
    run(bare, "mark", "hw1", ISIL.id, "4")
    canvas.hand_in(ADA, EARLY, {"hw1.ipynb": b"{}"})
    assert "Would send 6 notebooks" in run(bare, *HANDOUT, "--dry-run")
    assert "Would fetch 1 attempt: 012 (attempt 1)" in run(bare, *PULL, "--dry-run")
    assert "Would send 1 grade: 007 (16)" in run(bare, *PUSH, "--dry-run")
    assert writes(canvas) == []
    assert standing(bare)[ADA.id].attempts == ()


@pytest.mark.parametrize("drop", [DROP_BEFORE, DROP_AFTER])
@pytest.mark.parametrize(
    ("method", "place"),
    [("PUT", "/submissions/"), ("POST", "/comments/files"), ("POST", "/upload")],
)
def test_a_dropped_push_resumes_and_repeats_no_comment(marked, canvas, drop, method, place):
    canvas.fail(method, place, None, drop)
    said = run(marked, *PUSH, status=1)
    assert "Sent 1 grade: 007 (20)." in said
    assert "Run the command again" in said
    run(marked, *PUSH)
    assert canvas.scores() == BY_HAND
    assert [len(canvas.comments(person)) for person in BY_HAND] == [1, 1, 1]


def test_a_dropped_handout_resumes_and_only_new_data_are_sent_again(root, canvas):
    canvas.fail("PUT", f"/{ADA.number}", DROP_AFTER)
    run(root, *HANDOUT, status=1)
    run(root, "redraw", "hw1", ISIL.id)
    run(root, *HANDOUT)
    assert [len(canvas.comments(person)) for person in CLASS] == [2, 1, 1, 1, 1, 1]


def test_throttling_and_passing_faults_are_waited_out(marked, canvas, waits):
    old_style = (403, b"403 Forbidden (Rate Limit Exceeded)", {})
    canvas.fail("GET", "/submissions$", (503, b"", {}), DROP_BEFORE)
    canvas.fail("PUT", "", (429, b"", {"Retry-After": "7"}), old_style, (429, b"", {}))
    run(marked, *PUSH)
    assert waits == [1, 2, 7, 2, 4]
    assert canvas.scores() == BY_HAND
    assert len(canvas.comments(ISIL)) == 1


def test_endless_throttling_ends(bare, canvas):
    canvas.fail("GET", "", *[(429, b"", {})] * 7)
    assert "too many requests" in run(bare, "canvas", "roster", status=1)


def test_a_silent_server_times_out(marked, canvas, monkeypatch):
    def impatient(session, method, url, timeout, **rest):
        assert all(0 < seconds <= 60 for seconds in timeout)
        return request(session, method, url, timeout=0.3 if method == "PUT" else timeout, **rest)

    request = requests.Session.request
    monkeypatch.setattr(requests.Session, "request", impatient)
    canvas.fail("PUT", "", STALL)
    assert "did not answer in time" in run(marked, *PUSH, status=1)
    canvas.faults.clear()


def test_a_refusal_for_one_student_stops_no_other(marked, canvas):
    body = {"status": "unauthorized", "errors": [{"message": f"not allowed with {TOKEN}"}]}
    canvas.fail("PUT", f"/{ISIL.number}", (403, body, {}))
    assert "007: Canvas refused (403: not allowed with …)" in run(marked, *PUSH, status=1)
    assert canvas.scores() == {ADA: 8, OTHER_ADA: 0}


def test_a_teachers_grade_is_kept_until_we_are_told_otherwise(marked, canvas):
    canvas.records[OTHER_ADA.number].excused = True
    run(marked, *PUSH)
    canvas.records[ISIL.number].entered = 19
    forged = {"id": 9999, "author_id": ISIL.number, "comment": "[fitgrade 19 0123456789ab]"}
    canvas.comments(ISIL).append(forged)
    run(marked, "mark", "hw1", ADA.id, "3")
    said = run(marked, *PUSH)
    assert (
        "007 (Canvas 19, ours 20), 013 (Canvas EX, ours 0): their grade was set in Canvas" in said
    )
    assert canvas.scores() == {ISIL: 19, ADA: 12, OTHER_ADA: "EX"}
    run(marked, *PUSH, "--overwrite", ISIL.id)
    assert canvas.scores() == {ISIL: 20, ADA: 12, OTHER_ADA: "EX"}
    assert canvas.comments(ISIL)[1:] == [forged]
    run(marked, "mark", "hw1", ADA.id, "2")
    run(marked, *PUSH, "--overwrite", "all")
    assert canvas.scores() == BY_HAND
    assert len(canvas.comments(ADA)) == 3


def test_a_grade_that_a_teacher_enters_during_the_push_is_kept(marked, canvas):
    canvas.fail(
        "PUT", f"/{ISIL.number}", lambda: setattr(canvas.records[ADA.number], "entered", 17)
    )
    assert "012 (Canvas 17, ours 8)" in run(marked, *PUSH)
    assert canvas.scores()[ADA] == 17


def test_without_a_late_policy_of_ours_canvas_applies_its_own(marked, canvas):
    edit(marked / "assignments/hw1.toml", "per_day = 0.25", "per_day = 0")
    canvas.hand_in(ISIL, LATE, {})
    canvas.late_deduction = 2
    assert "007: Canvas took off 2 for lateness." in run(marked, *PUSH)
    assert "Up to date: 3." in run(marked, *PUSH)
    assert canvas.scores()[ISIL] == 18


@pytest.mark.usefixtures("engine")
def test_attempts_of_every_shape(root, canvas):
    needs_helper = own_work(root, ISIL, f"import helper\n{COIN}")
    canvas.hand_in(ISIL, EARLY, {"hw1-1.ipynb": needs_helper, "helper-1.py": b"x = 1"})
    canvas.hand_in(ADA, EARLY, {"../hw1.ipynb": own_work(root, ADA)})
    canvas.hand_in(ADA, ON_TIME, {})  # a text entry
    canvas.hand_in(SAM, EARLY, {"hw1.ipynb": b"{}"})
    canvas.records[SAM.number].attempts[0]["attachments"][0]["size"] = 2**30
    canvas.hand_in(MING, EARLY, {"hw1.ipynb": own_work(root, MING)})
    canvas.fail("GET", f"/blob/{max(canvas.files)}", (200, b"<html>Sign in</html>", {}))
    assert "031: Canvas did not send the whole" in run(root, *PULL, status=1)
    assert "Fetched 1 attempt: 031" in run(root, *PULL)
    run(root, "grade", "hw1")
    found = standing(root)
    assert [found[person.id].score for person in (ISIL, ADA, MING)] == [5, 5, 5]
    assert "50 MB" in found[SAM.id].counted.problem


@pytest.mark.parametrize("header", ["Location", "Link"])
def test_the_api_is_not_followed_to_another_host(bare, canvas, header):
    url = f"{canvas.storage}/api/v1/courses/55/users"
    reply = (
        (302, b"", {header: url})
        if header == "Location"
        else (200, [], {header: f'<{url}>; rel="next"'})
    )
    canvas.fail("GET", "/users", reply)
    assert "not given the token" in run(bare, "canvas", "roster", status=1)
    assert len(canvas.log) == 1


def test_a_password_in_netrc_goes_to_neither_host(root, canvas, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login invented password invented")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert "Sent 6" in run(root, *HANDOUT)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, b"<html>Sign in</html>", {}), "does not answer as Canvas's API does"),
        ((200, {"id": 1}, {}), "cannot read"),
        ((200, [], {}), "lists no students"),
        ((403, {"errors": [{"message": "no"}]}, {}), "that the token is a teacher's"),
    ],
)
def test_odd_answers_are_one_message(bare, canvas, reply, message):
    canvas.fail("GET", "/users", reply)
    assert message in run(bare, "canvas", "roster", status=1)


def test_a_redirect_that_is_no_address(bare, canvas):
    canvas.fail("GET", "", *[(302, b"", {"Location": "http://[broken"})] * 3)
    assert "could not be used" in run(bare, "canvas", "roster", status=1)


def test_pages_that_go_round_in_a_circle(bare, canvas):
    canvas.fail("GET", "", *[(200, [], {"Link": '</again>; rel="next"'})] * 2)
    assert "does not end" in run(bare, "canvas", "roster", status=1)


@pytest.mark.usefixtures("engine")
def test_staff_can_vouch_for_work_that_did_not_come_by_pull(root, canvas):
    canvas.hand_in(ISIL, EARLY, {"hw1.ipynb": own_work(root, ISIL)})
    run(root, *PULL)
    run(root, "grade", "hw1")
    canvas.hand_in(ISIL, ON_TIME, {})
    assert "Sent 0 grades" in run(root, *PUSH)
    run(root, "handed-in", "hw1", ISIL.id, ON_TIME)
    assert "Sent 1 grade" in run(root, *PUSH)


@pytest.mark.parametrize("token", ["", f"{TOKEN}\nX: y", f"{TOKEN}x"])
def test_a_bad_token_is_named_but_not_shown(bare, monkeypatch, token):
    monkeypatch.setenv("CANVAS_TOKEN", token)
    assert "CANVAS_TOKEN" in run(bare, "canvas", "roster", status=1)


@pytest.mark.parametrize(
    ("url", "message"),
    [("http://canvas.invalid/courses/55", "not an https address"), ("", "does not say where")],
)
def test_an_address_that_will_not_do(tmp_path, monkeypatch, url, message):
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setattr(requests.Session, "request", lambda *_, **__: pytest.fail("it was sent"))
    assert message in run(
        start(tmp_path, course=f'canvas_url = "{url}"'), "canvas", "roster", status=1
    )


@pytest.mark.parametrize(
    ("command", "facts", "message"),
    [
        (PUSH, {"name": "HW 11"}, "802 (HW 2); 810 (HW 10); 812 (HW 11)"),
        (PUSH, {"published": False}, "Publish it"),
        (PUSH, {"points_possible": None}, "not marked in points"),
        (PUSH, {"group_category_id": 3}, "Each Student Individually"),
        (HANDOUT, {"post_manually": True}, "would hide the comments"),
    ],
)
def test_assignments_that_will_not_do(marked, canvas, command, facts, message):
    canvas.assignment |= facts
    assert message in run(marked, *command, status=1)
    assert writes(canvas) == []


def test_an_exam_goes_out_only_when_open_and_back_only_when_released(marked, canvas):
    canvas.assignment["name"] = "Midterm"
    settings = 'exam = true\nopens = "2099-01-01"\ncanvas_id = 812\nlate ='
    edit(marked / "assignments/hw1.toml", "late =", settings)
    assert "it opens at 2099" in run(marked, *HANDOUT)
    assert "not released" in run(marked, *PUSH, status=1)
    assert writes(canvas) == []
    run(marked, "release", "hw1", "--feedback-only")
    assert "the exam is not released to them" in run(marked, *PUSH)
    edit(marked / "assignments/hw1.toml", "2099-01-01", "2026-01-01")
    run(marked, *PUSH)
    assert canvas.scores() == BY_HAND


def grade_late_work(root, canvas):
    """Three days after the class's deadline, at a quarter a day."""
    canvas.hand_in(SAM, "2026-03-17 12:00", {"hw1.ipynb": own_work(root, SAM)})
    run(root, *PULL)
    run(root, "grade", "hw1")


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("is_granted_first", [True, False])
def test_a_students_own_deadline_in_canvas_holds(root, canvas, is_granted_first):
    record = canvas.records[SAM.number]
    if not is_granted_first:
        grade_late_work(root, canvas)
    record.due = DUE + timedelta(days=6)
    if is_granted_first:
        grade_late_work(root, canvas)
    run(root, *PUSH)
    assert canvas.scores() == {SAM: 20}
    assert "Canvas  020  deadline in the LMS: 2026-03-20 17:00" in run(root, "history", "hw1")
    record.due = DUE
    assert "020 (20 → 5)" in run(root, *PUSH, "--dry-run")
    assert standing(root)["020"].score == 5
    run(root, *PUSH)
    assert canvas.scores() == {SAM: 5}


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize(("status", "score"), [("none", 20), ("extended", 20), (None, 5)])
def test_lateness_that_a_teacher_forgave_is_told_from_our_own_mark(root, canvas, status, score):
    grade_late_work(root, canvas)
    canvas.records[SAM.number].late_status = status
    for command in (PUSH, PULL, PUSH):
        run(root, *command)
    assert canvas.scores() == {SAM: score}


@pytest.mark.usefixtures("engine")
def test_a_score_for_missing_work_is_no_teachers_grade(root, canvas):
    record = canvas.records[SAM.number]
    record.entered, record.grader = 0, None
    grade_late_work(root, canvas)
    assert "020 (0 → 5)" in run(root, *PUSH)


def test_an_excusal_in_canvas_holds_unless_staff_say_otherwise_here(root, canvas):
    canvas.records[SAM.number].excused = canvas.records[MING.number].excused = True
    run(root, *PULL)
    assert [standing(root)[each.id].status for each in (SAM, MING)] == ["excused"] * 2
    run(root, "excuse", "hw1", SAM.id, "--undo")
    canvas.records[MING.number].excused = False
    run(root, *PULL)
    assert [standing(root)[each.id].status for each in (SAM, MING)] == ["missing"] * 2


def test_a_comment_arrives_whole_and_once(marked, canvas):
    text = "Reject when p<alpha & say <b>why</b>"
    run(marked, "mark", "hw1", ISIL.id, "--comment", text)
    for _ in range(2):
        run(marked, *PUSH)
    (comment,) = canvas.comments(ISIL)
    assert f"\n{text}\n" in comment["comment"]


def test_an_exam_is_withheld_from_a_student_whose_time_is_not_up(marked, canvas):
    edit(marked / "assignments/hw1.toml", "late =", "exam = true\nlate =")
    run(marked, "extend", "hw1", ISIL.id, "2099-01-01")
    canvas.records[ADA.number].due = DUE.replace(year=2099)
    run(marked, "release", "hw1", "--anyway")
    assert "Left out 007, 012: the exam is not released to them" in run(marked, *PUSH)
    assert canvas.scores() == {OTHER_ADA: 0}
    assert canvas.comments(ISIL) == canvas.comments(ADA) == []
