import pytest

from tests.term.lab import POOR, RIGHT, SLIP


def essay(text, work=RIGHT):
    return f"{work}reason = {text!r}"


def test_a_grade_has_no_score_until_a_person_has_marked(make_lab):
    lab = make_lab(essay=True)
    assert lab.hand_in("001", essay("So.")).score is None
    lab.run("mark", "hw1", "ada", "reason", "0", "--comment", "<b>Thin</b>", "--why", "rubric")
    assert lab.grade("001").score == 10
    assert "&lt;b&gt;Thin" in lab.page("001")
    assert "10 / 12 → 11.5 / 12" in lab.run("mark", "hw1", "001", "reason", "1,5")
    assert "→ pending" in lab.run("mark", "hw1", "001", "reason", "--clear")
    said = lab.run("history", "hw1", "001")
    assert "prof  001  square.reason: 0 of 2  (rubric)" in said
    assert "square.reason: 0 → 1.5 of 2" in said


def test_a_mark_and_comment_follow_the_same_answer_but_not_a_new_one(make_lab):
    lab = make_lab(essay=True)
    lab.hand_in("001", essay("So.", SLIP))
    lab.run("mark", "hw1", "001", "reason", "1", "--comment", "Say more.")
    assert lab.hand_in("001", essay("So.")).score == 11
    assert "Say more." in lab.page("001")
    assert lab.hand_in("001", essay("So, and more.")).status == "pending"
    assert "Say more." not in lab.page("001")


def test_an_override_does_not_follow_the_same_number_to_other_data(lab):
    typed = f"area = {lab.side('001') ** 2}\nrim = 1"
    lab.hand_in("001", typed)
    lab.run("mark", "hw1", "001", "area", "5")
    lab.run("redraw", "hw1", "001")
    assert lab.hand_in("001", typed).score == 0


def test_the_best_attempt_waits_only_while_an_unmarked_one_could_win(make_lab):
    lab = make_lab('counts = "best"', essay=True)
    for text, work in (("a", POOR), ("b", RIGHT), ("c", RIGHT)):
        lab.hand_in("001", essay(text, work))
    lab.run("mark", "hw1", "001", "reason", "1")
    grade = lab.grade("001")
    assert (grade.status, grade.score_so_far) == ("pending", 11)
    assert (grade.counted.number, grade.awaited.number) == (3, 2)
    lab.run("mark", "hw1", "001", "reason", "2")
    assert lab.grade("001").score == 12


def test_a_total_needs_no_work_and_is_flagged_when_work_comes(lab):
    assert "missing → 0 / 10" in lab.run("mark", "hw1", "001", "0")
    grade = lab.hand_in("001", RIGHT)
    assert (grade.score, [flag.kind for flag in grade.flags]) == (0, ["doubtful_total"])
    assert "0 / 10 → 10 / 10" in lab.run("mark", "hw1", "001", "--clear")


def test_bad_input_is_named_and_records_nothing(lab):
    lab.hand_in("001", SLIP)
    for arguments, cause in {
        ("001", "rim", "5"): "from 0 to 4",
        ("001", "11"): "from 0 to 10",
        ("001", "rim", "nan"): "not a number",
        ("001", "rin", "1"): "Did you mean `rim`",
        ("invented", "1"): "several students",
        ("002", "rim", "1"): "handed in nothing",
        ("001", "rim", "1", "--attempt", "2"): "attempts 1 to 1",
        ("001", "rim", "1", "--comment", "x" * 20_001): "Shorten",
    }.items():
        assert cause in lab.run("mark", "hw1", *arguments, code=1)
    assert list(lab.hw1.course.gradebook.journal.entries("hw1")) == []


def test_show_gives_the_data_the_working_and_the_reasons(lab, tmp_path):
    lab.hand_in("007", SLIP)
    side = lab.side("007")
    said = lab.run("show", "hw1", "ISIL", "invented", "--page", tmp_path / "page.html")
    assert f"sides.csv\n    a\n    {side}\n  side = {side}" in said
    assert f"expected {4 * side:.7g}\n      A square has four sides." in said
    assert "Expected" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Expected" not in lab.page("007")
    assert "rim: expected" in lab.run("show", "hw1", "001")


def test_a_draft_is_diagnosed_and_leaves_no_trace(lab, tmp_path):
    draft = tmp_path / "draft.ipynb"
    draft.write_bytes(lab.notebook("001", SLIP))
    before = (lab.root / "gradebook.sqlite").read_bytes()
    said = lab.run("show", "hw1", "001", "--draft", draft)
    assert "would get 8 / 10" in said
    assert "A square has four sides." in said
    assert (lab.root / "gradebook.sqlite").read_bytes() == before
    draft.write_bytes(b"%PDF-1.4")
    assert "draft.ipynb" in lab.run("show", "hw1", "001", "--draft", draft, code=1)


def test_a_corrected_copy_takes_the_originals_place_and_time(make_lab):
    lab = make_lab('due = "2026-01-10"\nlate = { per_day = 0.1 }')
    original = lab.notebook("001", RIGHT.replace("area =", "areaa ="))
    lab.hand_in("001", original, at="2026-01-11 12:00")
    lab.run("correct", "hw1", "001")
    copy = "reports/corrections/hw1-001.ipynb"
    lab.edit("areaa", "area", copy)
    assert "exists" in lab.run("correct", "hw1", "001", code=1)
    assert "3.6 / 10 → 8.1 / 10" in lab.run("correct", "hw1", "001", copy, "--deduct", "1")
    assert "-areaa = a * a\n+area = a * a" in lab.run("show", "hw1", "001")
    assert "Points deducted: 1" in lab.page("001")
    (attempt,) = lab.grade("001").attempts
    assert lab.hw1.course.gradebook.submissions.content(attempt.original, "hw1.ipynb") == original
    lab.edit("points=6", "points=7")
    lab.run("regrade", "hw1", "--yes")
    assert lab.grade("001").score == 9
    assert "→ 3.6 / 11" in lab.run("correct", "hw1", "001", "--undo")
    assert "→ 9.9 / 11" in lab.run("correct", "hw1", "001", copy)
    assert "corrected, deducting 1" in lab.run("history", "hw1")


def test_an_unreadable_notebook_can_be_corrected(lab, tmp_path):
    whole = lab.notebook("001", RIGHT)
    assert lab.hand_in("001", whole[:-5]).status == "unreadable"
    (tmp_path / "mended.ipynb").write_bytes(whole)
    assert "unreadable → 10 / 10" in lab.run("correct", "hw1", "001", tmp_path / "mended.ipynb")


@pytest.mark.parametrize("wrong", ["a classmate's", "no notebook"])
def test_the_wrong_file_is_no_correction(lab, tmp_path, wrong):
    lab.hand_in("001", SLIP)
    path = tmp_path / "copy.ipynb"
    path.write_bytes(b"{" if wrong == "no notebook" else lab.notebook("002", RIGHT))
    assert "copy.ipynb" in lab.run("correct", "hw1", "001", path, code=1)
    assert len(lab.hw1.course.gradebook.submissions.all("hw1")) == 1
