"""All four legs of each route by files: roster in, notebooks out, work in, grades back."""

import csv
import json
import re
from datetime import datetime

import pytest

from tests.lms.classroom import (
    ADA,
    CLASS,
    EGE,
    FIRST_ROUND,
    ISIL,
    LATE,
    MING,
    OTHER_ADA,
    OUT_OF_20,
    SAM,
    SECOND_ROUND,
    blackboard_rows,
    brightspace_rows,
    canvas_rows,
    moodle_rows,
    read_rows,
    read_zip,
    run,
    site_files,
    start,
    worked_on,
    write_rows,
    write_zip,
)
from tests.lms.fixtures import engine  # noqa: F401

pytestmark = pytest.mark.usefixtures("engine")


def by_site(root, roster):
    run(root, "roster", roster)
    run(root, "generate", "hw1")
    run(root, "excuse", "hw1", EGE.id)
    run(root, "handout", "hw1", "--to", "site", "--url", "https://example.edu/hw1")
    notebooks = site_files(root, "hw1.ipynb")
    assert set(notebooks) == {person.id for person in CLASS}
    return notebooks


def only_these_changed(before, after, columns):
    def rest(row):
        return [cell for column, cell in enumerate(row) if column not in columns]

    assert after[0] == before[0]
    assert all(rest(row) in map(rest, before) for row in after)


def test_canvas(tmp_path):
    root = start(tmp_path)
    rows = canvas_rows(cells={MING: "7.00", ISIL: "11.00"})
    template = write_rows(tmp_path / "grades.csv", rows)
    notebooks, current, attachments = by_site(root, template), {}, {}
    for serial, handed_in in ((90000, FIRST_ROUND), (91000, SECOND_ROUND)):
        for person, work, time in handed_in:
            name = re.sub(r"\W", "", f"{person.last}{person.first}".lower()) + "_LATE" * (
                time == LATE
            )
            attachments[person] = serial + int(person.id)
            file = "hw1-1.ipynb" if person in current else "hw1.ipynb"
            current[person] = (
                f"{name}_{person.number}_{attachments[person]}_{file}",
                worked_on(notebooks[person.id], work),
            )
        run(root, "grade", "hw1", write_zip(tmp_path / f"{serial}.zip", dict(current.values())))

    export = ("export", "hw1", "--to", "canvas", "--template", template)
    assert "Left out 020: waiting for a person." in run(root, *export)  # late, but how late?
    run(root, "handed-in", "hw1", SAM.id, LATE)
    said = run(root, *export)
    assert "Left out 031: nothing handed in." in said
    assert "007 (11 → 20)" in said
    assert "Our late penalty is in the grades of 020" in said
    after = read_rows(root / "lms/hw1/canvas-grades.csv")
    assert after[:3] == rows[:3]
    expected = {str(person.number): str(score) for person, score in OUT_OF_20.items()}
    assert {row[1]: row[6] for row in after[3:]} == expected | {str(EGE.number): "EX"}
    only_these_changed(rows, after, {6})
    assert read_rows(template) == rows

    run(root, "handout", "hw1", "--to", "canvas", "--feedback")
    returned = {
        tuple([int(part) for part in name.split("_") if part.isdecimal()][:2]): content
        for name, content in read_zip(root / "lms/hw1/canvas-feedback.zip").items()
    }
    assert set(returned) == {(person.number, number) for person, number in attachments.items()}
    [cell] = json.loads(returned[OTHER_ADA.number, attachments[OTHER_ADA]])["cells"]
    assert "Score: 4 of 5" in cell["source"]


def moodle_unpacks(path):
    """By participant, as Moodle reads the names."""
    files = {}
    for name, content in read_zip(path).items():
        folder, file = name.split("/")
        _, number, kind, plugin, _ = folder.split("_")
        assert (kind, plugin) == ("assignsubmission", "file")
        files.setdefault(int(number) - 1000, {})[file] = content
    return files


@pytest.mark.parametrize(("language", "layout"), [("en", "/"), ("tr", "_/"), ("de", "_")])
def test_moodle(tmp_path, language, layout):
    root, sheet = start(tmp_path, course='language = "tr"' * (language == "tr")), tmp_path / "w.csv"
    run(root, "roster", write_rows(sheet, moodle_rows(language)), "--assignment", "hw1")
    run(root, "generate", "hw1")
    run(root, "excuse", "hw1", EGE.id)
    assert "Offline grading worksheet" in run(root, "handout", "hw1", "--to", "moodle")
    given, current = moodle_unpacks(root / "lms/hw1/moodle-notebooks.zip"), {}
    assert set(given) == {person.number for person in CLASS}
    export = ("export", "hw1", "--to", "moodle", "--template", sheet)
    for handed_in in (FIRST_ROUND, FIRST_ROUND + SECOND_ROUND):
        for person, work, _ in handed_in:
            folder = f"{person.name.replace('_', ' ')}_{person.number + 1000}_assignsubmission_file"
            current[f"{folder}{layout}hw1.ipynb"] = worked_on(
                given[person.number]["hw1.ipynb"], work
            )
        rows = moodle_rows(language, handed_in)
        rows[1][-1] = "Well laid out."
        write_rows(sheet, rows, "utf-8-sig")
        run(root, "grade", "hw1", write_zip(tmp_path / "all.zip", current))
        if handed_in != FIRST_ROUND:
            assert "020 handed in late" in run(root, *export, status=1)
        run(root, "roster", sheet, "--assignment", "hw1")

    said = run(root, *export)
    assert "Left out 044: excused" in said
    assert said.index("Upload grading worksheet") < said.index("Upload multiple feedback files")
    after = read_rows(root / "lms/hw1/moodle-grades.csv")
    assert {row[2]: row[5] for row in after[1:]} == {p.id: str(s) for p, s in OUT_OF_20.items()}
    only_these_changed(rows, after, {5, 10})
    assert after[1][10].startswith("Well laid out.<p>")
    assert ("Puan: 5 üzerinden 4" if language == "tr" else "Score: 4 of 5") in after[3][10]
    assert "expected_heads" in after[3][10]

    run(root, "handout", "hw1", "--to", "moodle", "--feedback")
    returned = moodle_unpacks(root / "lms/hw1/moodle-feedback.zip")
    assert {n: set(files) for n, files in returned.items()} == {
        person.number: {"feedback.html"} for person in OUT_OF_20
    }
    assert all(f"({p.id})".encode() in returned[p.number]["feedback.html"] for p in OUT_OF_20)


def test_blackboard(tmp_path):
    root, rows = start(tmp_path), blackboard_rows()
    dialect = {"encoding": "utf-16", "delimiter": "\t"}
    template = write_rows(tmp_path / "gc.xls", rows, quoting=csv.QUOTE_ALL, **dialect)
    notebooks, files = by_site(root, template), {}
    for person, work, time in SECOND_ROUND + FIRST_ROUND:
        prefix = f"HW_1_{person.login}_attempt_{re.sub('[ :]', '-', time)}-00"
        files[f"{prefix}_hw1.ipynb"] = worked_on(notebooks[person.id], work)
        files[f"{prefix}.txt"] = "A receipt"
    run(root, "grade", "hw1", write_zip(tmp_path / "gradebook.zip", files))
    run(root, "export", "hw1", "--to", "blackboard", "--template", template)
    after = read_rows(root / "lms/hw1/blackboard-grades.xls", **dialect)
    assert {row[2]: row[7] for row in after[1:]} == {p.login: str(s) for p, s in OUT_OF_20.items()}
    only_these_changed(rows, after, {7, 10, 11})
    assert "Days late: 1." in after[4][10]
    assert after[4][11] == "HTML"


@pytest.mark.parametrize("layout", ["/", " - "])
def test_brightspace(tmp_path, layout):
    root, rows = start(tmp_path), brightspace_rows()
    template = write_rows(tmp_path / "grades.csv", rows)
    notebooks, files, assigned, last = by_site(root, template), {}, [], {}
    for person, work, time in FIRST_ROUND + SECOND_ROUND:
        when = datetime.fromisoformat(time)
        clock = f"{when:%b} {when.day}, {when:%Y} {when.hour % 12}{when:%M %p}"
        last[person] = f"{person.number}-8802 - {person.name} - {clock}{layout}"
        files[f"{last[person]}hw1.ipynb"] = worked_on(notebooks[person.id], work)
        if person in (ADA, OTHER_ADA):  # the download gives nothing but the name that they share
            assigned += ["--assign", f"{last[person]}hw1.ipynb={person.id}"]
    download = write_zip(tmp_path / "download.zip", files)
    export = ("export", "hw1", "--to", "brightspace", "--template", template)
    run(root, "grade", "hw1", download)
    assert "Left out 012, 013, 031: nothing handed in." in run(root, *export)
    run(root, "grade", "hw1", download, *assigned)
    run(root, *export)
    after = read_rows(root / "lms/hw1/brightspace-grades.csv")
    assert {row[0]: row[5] for row in after[1:]} == {
        f"#{p.id}": str(s) for p, s in OUT_OF_20.items()
    }
    only_these_changed(rows, after, {5})

    run(root, "handout", "hw1", "--to", "brightspace", "--feedback")
    returned = read_zip(root / "lms/hw1/brightspace-feedback.zip")
    assert len(returned) == len(last)
    assert all(f"({p.id})".encode() in returned[f"{last[p]}feedback.html"] for p in last)


def test_no_lms(tmp_path):
    root = start(tmp_path)
    roster = [["Student No", "Name", "E-mail"], *([p.id, p.name, p.email] for p in CLASS)]
    notebooks = by_site(root, write_rows(tmp_path / "class.csv", roster))
    links = (root / "lms/hw1/links.csv").read_bytes()
    for number, handed_in in enumerate((FIRST_ROUND, SECOND_ROUND)):
        mail = {
            f"{p.email}/hw1.ipynb": worked_on(notebooks[p.id], work) for p, work, _ in handed_in
        }
        run(root, "grade", "hw1", write_zip(tmp_path / f"mail{number}.zip", mail))
    run(root, "handed-in", "hw1", SAM.id, LATE)
    run(root, "handout", "hw1", "--to", "site", "--feedback")
    pages = site_files(root, "feedback.html")
    assert set(pages) == {person.id for person in OUT_OF_20}
    assert b"Attempt 2 of 2" in pages[ADA.id]
    assert b"Days late: 1." in pages[SAM.id]
    assert all(f"({student})".encode() in page for student, page in pages.items())
    assert (root / "lms/hw1/links.csv").read_bytes() == links
