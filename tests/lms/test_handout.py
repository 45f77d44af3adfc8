"""The site and the zips give each student their own, and only when it is time."""

import re

import pytest
from bs4 import BeautifulSoup

from tests.lms.classroom import (
    CLASS,
    ISIL,
    SAM,
    edit,
    read_rows,
    read_zip,
    run,
    site_files,
    start,
    write_rows,
)

SITE = ("handout", "hw1", "--to", "site")


@pytest.fixture
def root(tmp_path):
    root = start(tmp_path)
    rows = [[p.id, p.name, p.email, "", "", p.number] for p in CLASS]
    rows[0][3], rows[1][1] = "tr", "=Ada <script>x</script>"
    write_rows(
        root / "roster.csv", [["id", "name", "email", "language", "active", "moodle:hw1"], *rows]
    )
    run(root, "generate", "hw1")
    return root


def links(root):
    return {row[0]: row[-1] for row in read_rows(root / "lms/hw1/links.csv")[1:]}


def test_each_link_leads_to_one_student_and_to_no_other(root):
    run(root, *SITE, "--url", "https://example.edu/hw1")
    keys = {
        student: re.fullmatch(r"https://example.edu/hw1/([0-9a-f]{32})/index.html", link)[1]
        for student, link in links(root).items()
    }
    assert len(set(keys.values())) == len(CLASS)
    for student, notebook in site_files(root, "hw1.ipynb").items():
        assert notebook == (root / "release/hw1" / student / "hw1.ipynb").read_bytes()
    site = root / "lms/hw1/site"
    assert {path.name for path in site.iterdir()} == {"index.html", *keys.values()}
    for path in filter(lambda path: path.is_file(), site.rglob("*")):
        assert not any(key.encode() in path.read_bytes() for key in keys.values())
    pages = {key: BeautifulSoup(page, "html.parser") for key, page in site_files(root).items()}
    for page in pages.values():
        assert page.select_one("head meta[name=referrer]")["content"] == "no-referrer"
        assert "noindex" in page.select_one("head meta[name=robots]")["content"]
        assert [link["href"] for link in page("a")] == ["hw1.ipynb"]
        assert not page("script")
    assert "Kendi defterinizi indirin" in pages[ISIL.id].text
    assert read_rows(root / "lms/hw1/links.csv")[2][1].startswith("'=Ada")
    assert (root / "lms/.gitignore").read_text() == "*\n"


def test_links_last_until_they_are_replaced(root, monkeypatch):
    run(root, *SITE, "--url", "https://example.edu/hw1/")
    before = links(root)
    monkeypatch.setenv("FITGRADE_SECRET", "quite another secret, and long")
    edit(root / "roster.csv", "ming@example.edu,,", "ming@example.edu,,no")
    assert "still to be sent: 020." in run(root, *SITE, "--new-link", SAM.login + "@example.edu")
    after = links(root)
    assert {student for student in before if before[student] != after.get(student)} == {
        "020",
        "031",
    }
    served = {path.name for path in (root / "lms/hw1/site").iterdir() if path.is_dir()}
    assert served == {link.split("/")[-2] for link in after.values()}
    (root / "lms/hw1/keys.json").unlink()
    assert "Restore it" in run(root, *SITE, status=1)


def test_nothing_goes_out_before_it_opens(root):
    edit(root / "assignments/hw1.toml", 'due = "2026', 'opens = "2099-03-01"\ndue = "2099')
    assert "it opens at 2099-03-01 00:00" in run(root, *SITE)
    assert site_files(root, "hw1.ipynb") == {}
    assert b"will be here from 2099-03-01" in site_files(root)[SAM.id]
    assert "would be empty" in run(root, "handout", "hw1", "--to", "moodle", status=1)
    run(root, "handout", "hw1", "--to", "moodle", "--early")
    assert len(read_zip(root / "lms/hw1/moodle-notebooks.zip")) == len(CLASS)


def test_a_make_up_waits_for_its_own_opening(root):
    run(root, *SITE)
    run(root, "redraw", "hw1", SAM.id, "--make-up", "2099-04-02", "--opens", "2099-04-01")
    run(root, *SITE)
    assert set(site_files(root, "hw1.ipynb")) == {p.id for p in CLASS} - {SAM.id}


def test_solutions_come_with_the_release_and_go_with_its_withdrawal(root):
    edit(root / "assignments/hw1.toml", "late =", 'exam = true\nstudents = ["007", "020"]\nlate =')
    run(root, "mark", "hw1", ISIL.id, "3")
    run(root, "extend", "hw1", SAM.id, "2099-01-01")
    run(root, "release", "hw1", "--anyway")
    run(root, *SITE, "--feedback")
    run(root, *SITE, "--new-link", ISIL.id)
    for name in ("feedback.html", "solution.html"):
        pages = site_files(root, name)
        assert list(pages) == [ISIL.id]
        assert b"noindex" in pages[ISIL.id]
        assert name.encode() in site_files(root)[ISIL.id]
    run(root, "handout", "hw1", "--to", "moodle", "--feedback")
    assert list(read_zip(root / "lms/hw1/moodle-feedback.zip")) == [
        f"isil ozturk 007_4711_assignsubmission_file_/{name}.html"
        for name in ("feedback", "solution")
    ]
    run(root, "release", "hw1", "--undo")
    run(root, *SITE)
    assert site_files(root, "feedback.html") == site_files(root, "solution.html") == {}


@pytest.mark.parametrize(
    ("arguments", "setting", "message"),
    [
        ("--to canvas", "", "fitgrade canvas handout hw1"),
        ("--to brightspace", "", "--to site"),
        ("--to site --url http://example.edu", "", "without https"),
        ("--to site --new-link nobody", "", "No student"),
        ("--to moodle", "teams = true\n", "the wrong team"),
    ],
)
def test_refusals(root, arguments, setting, message):
    edit(root / "assignments/hw1.toml", "late =", f"{setting}late =")
    assert message in run(root, "handout", "hw1", *arguments.split(), status=1)
    assert not (root / "lms/hw1").exists()
