import io
import zipfile

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from fitgrade.lms.ci.fetching import fetch
from fitgrade.lms.ci.git import GitError, Repository, repositories
from fitgrade.lms.ci.sending import send_notebooks
from fitgrade.lms.ci.summary import as_text, within_limit
from generator.errors import UserError
from grader.course import open_course
from grader.course.generation import current_tasks, generate
from grader.policy import grade_of
from grader.policy.decisions import Decisions
from grader.term.bundle import bundle_bytes, open_bundle
from tests.lms.ci.hosting import commit, git, push
from tests.lms.gradescope.container import notebook
from tests.support import COIN, invoke, make_course


@pytest.mark.parametrize(
    "text",
    ["<img src=x>", "a | b \\| c", "`` [x](y) `", "one\n\n# two", "@all #1 www.example.invalid"],
)
def test_text_stays_text_in_a_table(text):
    table = f"| a | b |\n|---|---|\n| {as_text(text)} | end |"
    page = BeautifulSoup(MarkdownIt().enable("table").render(table), "html.parser")
    given, last = page.find_all("td")
    assert [child.name for child in given.children] == ["code"]
    assert given.text == " ".join(text.replace("|", "¦").split())
    assert last.text == "end"


def test_a_summary_stays_under_a_mebibyte():
    text = within_limit(["ğ" * 500] * 5000)
    assert 900_000 < len(text.encode()) < 2**20
    assert "Cut short" in text


def test_the_token_goes_to_one_host_only(tmp_path, monkeypatch):
    """`git credential` only asks helpers: it connects to nothing."""
    monkeypatch.setenv("FITGRADE_TOKEN", "a $(token)")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "none"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ASKPASS", "")
    repository = Repository("https://ours.invalid/org/hw1.git", tmp_path)
    answer = repository.text("credential", "fill", given=b"url=https://ours.invalid/org/a.git\n")
    assert "password=a $(token)" in answer
    with pytest.raises(GitError, match="could not read Username"):
        repository.text("credential", "fill", given=b"url=https://other.invalid/org/a.git\n")


def test_addresses_come_only_from_plain_and_unshared_logins(tmp_path):
    root = make_course(tmp_path).course.root
    roster = "id,name,github\n1,A,@ada\n2,B,../ada\n3,C,\n4,D,same\n5,E,Same\n6,F,--help\n"
    (root / "roster.csv").write_text(roster, encoding="utf-8")
    hw1 = open_course(root).assignment("hw1")
    found = [address for _, address in repositories(hw1, "h/{assignment}-{github}")]
    assert [each for each in found if isinstance(each, str)] == ["h/hw1-ada"]
    for pattern in ("h/one", "h/{nmae}", "http://h.invalid/{id}", "https://{id}.invalid/x"):
        with pytest.raises(UserError, match="address must"):
            list(repositories(hw1, pattern))


def test_merging_our_notebook_in_is_not_handing_it_in(tmp_path):
    hw1, pattern = make_course(tmp_path / "course", ["007"]), str(tmp_path / "{id}.git")
    hosted, own = tmp_path / "007.git", tmp_path / "007.clone"
    git(tmp_path, "init", "--bare", hosted)
    push(hosted, {"README.md": "A start."}, None)
    send_notebooks(hw1, pattern)
    commit(own, {"notes.md": "Written before pulling."})
    git(own, "pull", "--no-rebase", "--no-edit")
    git(own, "push")
    assert fetch(hw1, pattern, tmp_path / "fetched").attempts == []
    push(hosted, {"hw1.ipynb": notebook(hw1, "007", COIN)}, None)
    assert len(fetch(hw1, pattern, tmp_path / "fetched").attempts) == 1


def test_a_bundle_has_the_frozen_data_and_nothing_private(tmp_path, monkeypatch):
    monkeypatch.delenv("FITGRADE_SECRET", raising=False)
    root = make_course(
        tmp_path, settings='exercises = ["coin-counts"]\ndue = 2026-03-14'
    ).course.root
    (root / "roster.csv").write_text("id,name,midterm\n007,Ada,PRIVATE\n", encoding="utf-8")
    (root / "solutions/exam.py").write_text("PRIVATE", encoding="utf-8")
    hw1 = open_course(root).assignment("hw1")
    generate(hw1)
    (student,) = hw1.students
    decisions = Decisions(hw1, who="PRIVATE", why="PRIVATE")
    decisions.extend(student, hw1.due.replace(day=20))
    decisions.comment(grade_of(hw1, student), "PRIVATE")
    decisions.total(grade_of(hw1, student), 3)

    content = bundle_bytes(hw1)
    assert content == bundle_bytes(hw1)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        everything = b"".join(map(archive.read, archive.namelist())).decode()
    assert "PRIVATE" not in everything
    assert hw1.course.secret not in everything
    (root / "bundle.zip").write_bytes(content)
    with open_bundle(root / "bundle.zip") as copy:
        assert current_tasks(copy, student)[0].variant == current_tasks(hw1, student)[0].variant
        assert copy.editions.digest(1, "tr") == hw1.editions.digest(1, "tr")
        grade = grade_of(copy, student)
        assert (grade.status, grade.due.day) == ("missing", 20)
        with pytest.raises(UserError, match="secret"):
            copy.course.secret  # noqa: B018

    (root / "bundle.zip").write_bytes(content[:-200])
    with pytest.raises(UserError, match="damaged"), open_bundle(root / "bundle.zip"):
        pass


def test_nobody_is_left_out_of_a_bundle_unnoticed(tmp_path):
    hw1 = make_course(tmp_path)
    assert "fitgrade generate hw1" in invoke(tmp_path, "bundle", "hw1").output
    generate(hw1, hw1.students[:2])
    assert "007: No data were handed out" in invoke(tmp_path, "gradescope", "hw1").output


@pytest.mark.parametrize("slip", ["blank", "a classmate's", "cut short"])
def test_a_commit_with_no_work_does_not_hide_the_work_before_it(tmp_path, slip):
    hw1, pattern = make_course(tmp_path / "course", ["007", "008"]), str(tmp_path / "{id}.git")
    blank, _ = generate(hw1)
    git(tmp_path, "init", "--bare", hosted := tmp_path / "007.git")
    push(hosted, {"hw1.ipynb": (work := notebook(hw1, "007", COIN))}, "2026-03-10T10:00:00Z")
    files = {
        "blank": blank.read_text(encoding="utf-8"),
        "a classmate's": notebook(hw1, "008", COIN),
        "cut short": work[:-9],
    }
    push(hosted, {"hw1.ipynb": files[slip]}, "2026-03-11T10:00:00Z")
    push(hosted, {"notes.md": "Done."}, "2026-03-12T10:00:00Z")
    attempts = fetch(hw1, pattern, tmp_path / "fetched").attempts
    assert [at[:10] for _, _, at in attempts] == ["2026-03-10", "2026-03-11"]
