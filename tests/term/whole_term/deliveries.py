"""The outputs that staff send with a command. Each is made afresh, and then checked."""

import re

from tests.lms.classroom import read_rows, write_rows
from tests.term.whole_term.checks import check_files, check_sent, exported, final, read
from tests.term.whole_term.model import EXCUSED, FULL, PENDING
from tests.term.whole_term.routes.base import number
from tests.term.whole_term.secrecy import check_secrecy


def static_site(term):
    is_withheld = term.model.settings.exam and not term.model.released
    feedback = [] if is_withheld else ["--feedback"]
    term.run("handout", "hw1", "--to", "site", "--url", "https://school.invalid/hw1/", *feedback)
    check_static_site(term)


def check_static_site(term, is_fresh=True):
    home = term.root / "lms/hw1"
    if (home / "links.csv").exists():
        keys = {row[0]: row[-1].split("/")[-2] for row in read_rows(home / "links.csv")[1:]}
        for name, outcome in exported(term).items():
            folder = home / "site" / keys.get(term.model.ids[name], "none")
            page, solution = read(folder / "feedback.html"), read(folder / "solution.html")
            check_secrecy(term, name, "the static site", read(folder / "index.html"))
            known = outcome if is_fresh else PENDING  # a score in an old copy is not compared
            check_files(term, name, known, "the static site", page, solution, is_fresh)


def moodle_file(term):
    route = _fetched(term, "moodle")
    rows = _filled(term, "moodle", route.worksheet(), "ID number")
    term.model.learn_dates(term.lms_dates)
    if not rows:
        route.fetch()  # a command that refuses may or may not have read the students' dates
    for name, outcome in exported(term).items():
        row = rows.get(term.model.ids[name], {})
        check_secrecy(term, name, "Moodle's worksheet", row.get("Feedback comments", ""))
        if row or not _has_repeated(term, route, name):
            check_sent(term, name, outcome, "Moodle", float(row["Grade"]) if row else None)


def canvas_file(term):
    ids, column = term.model.ids, "HW 1 (812)"
    template = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column],
        ["    Points Possible", "", "", "", "", f"{FULL}.00"],
        *([f"Invented, {n}", number(n), ids[n], n, "Sec 1", ""] for n in term.model.students),
    ]
    rows = _filled(term, "canvas", write_rows(term.folder / "canvas.csv", template), "SIS User ID")
    for name, outcome in exported(term).items():
        cell = rows.get(ids[name], {}).get(column)
        assert outcome == EXCUSED or cell != "EX", f"Canvas's file excuses {name}"
        score = None if cell in (None, "EX") else float(cell)
        check_sent(term, name, outcome, "Canvas's file", score)


def canvas_push(term):
    route = _fetched(term, "canvas api")
    canvas = route.canvas
    before = {user: (each.entered, len(each.comments)) for user, each in canvas.records.items()}
    if _is_refused(route.command("push")):
        route.fetch()  # as for Moodle's file
    for name, outcome in exported(term).items():
        record, (held, seen) = canvas.records[number(name)], before[number(name)]
        for comment in record.comments[seen:]:
            files = {f["display_name"]: canvas.files[f["id"]] for f in comment["attachments"]}
            text = comment["comment"] + b"".join(files.values()).decode()
            check_secrecy(term, name, "a comment in Canvas", text)
            if not term.model.sees_solutions(name, term.now):
                assert not any("solution" in each for each in files), f"Canvas has {list(files)}"
        is_due = final(outcome) is not None and term.model.sees_score(name, term.now)
        if record.entered != held or (is_due and not _has_repeated(term, route, name)):
            check_sent(term, name, outcome, "Canvas", None if record.excused else record.entered)


def _fetched(term, name):
    """As the manual has it, staff fetch new work before they send grades."""
    route = term.routes[name]
    if not all(map(term.model.has, filter(route.offers, route.works))):
        route.fetch()
    return route


def _has_repeated(term, route, name):
    """If a file came again and was not stored again, the LMS may seem to have newer work."""
    last = [each.made for each in route.works if each.sender == name][-1:]
    return any(each.is_optional and each.made in last for each in term.model.works)


def _filled(term, lms, template, id_column):
    output = term.folder / "filled.csv"
    result = term.attempt("export", "hw1", "--to", lms, "--template", template, "-o", output)
    header, *rows = [[id_column]] if _is_refused(result) else read_rows(output)
    return {row[header.index(id_column)]: dict(zip(header, row, strict=True)) for row in rows}


def _is_refused(result):
    is_explained = re.search("is not released|no grade to fill in", " ".join(result.output.split()))
    assert result.exit_code == 0 or is_explained, f"sending grades failed: {result.output}"
    return result.exit_code != 0


DELIVERIES = {
    "static site": static_site,
    "moodle file": moodle_file,
    "canvas file": canvas_file,
    "canvas push": canvas_push,
}
