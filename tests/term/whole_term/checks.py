"""What must hold after every step, in the outputs that are always up to date."""

import csv
import io
import json
import re

from bs4 import BeautifulSoup

from tests.term.whole_term.model import EXCUSED, FULL, MISSING, PENDING, REAL, UNREADABLE
from tests.term.whole_term.secrecy import check_secrecy, shows_area, words

_STAFF_WORDS = {
    "Waits for a person": PENDING,
    "Not handed in": MISSING,
    "Unreadable": UNREADABLE,
    "Excused": EXCUSED,
}


def check(term):
    """The JSON export is compared with the model, and every other output with that export."""
    outcomes = exported(term)
    for name, outcome in outcomes.items():
        for check_one in (no_unexplained_loss, the_model_agrees, student_pages, files, lti):
            check_one(term, name, outcome)
    totals(term, outcomes)
    staff_page(term, outcomes)


def exported(term):
    """Each student's final score, or else their status."""
    rows = json.loads(term.run("export", "hw1", "--to", "json"))["students"]
    by_id = {
        r["id"]: share(r["score"], r["max_score"]) if r["status"] == "graded" else r["status"]
        for r in rows
    }
    ids = {name: term.model.ids[name] for name in term.model.students}
    assert by_id.keys() == set(ids.values()), f"the export lists {list(by_id)}"
    return {name: by_id[each] for name, each in ids.items()}


def share(score, most):
    """Out of `FULL`, whichever edition the work is on."""
    return round(FULL * float(score) / (float(most) or FULL), 4)


def final(outcome):
    return None if isinstance(outcome, str) else outcome


def no_unexplained_loss(term, name, outcome):
    """Right, on-time work loses points only to staff, or to the student's own newer work."""
    model = term.model
    works = [each for each in model.works_of(name) if each not in model.passed_over]
    free = [w for w in works if not (model.penalty(w) or model.is_after_release(w))]
    right = [each.made for each in free if each.kind == "right" and not each.is_marked_late]
    if right and outcome not in (FULL, PENDING) and name not in model.excused:
        newer = [model.score(w) for w in free if w.made > min(right) and w.kind in REAL]
        least = min(newer, default=FULL) if model.settings.counts == "last" else FULL
        is_own_doing = (final(outcome) or 0) >= least
        assert is_own_doing, f"right, on-time work has lost points: {name} has {outcome}"


def the_model_agrees(term, name, outcome):
    allowed = term.model.outcomes(name)
    assert outcome in allowed, f"the grade is wrong: {name} has {outcome}, not {allowed}"


def student_pages(term, name, outcome):
    visitor, model = term.visitor(name), term.model
    home, page = (visitor.get(path).text for path in ("/my/", "/my/hw1/"))
    counted = re.search(r'href="([^"]*)">Read your feedback', page)
    attempt = counted or re.search(r'href="([^"]*/attempts/\d+)"', page)
    feedback = visitor.get(attempt[1]).text if attempt else ""
    for where, text in {"home": home, "assignment": page, "attempt": feedback}.items():
        check_secrecy(term, name, f"the site's {where} page", text)
        if model.sees_score(name, term.now) and (counted or where != "attempt"):
            check_score(name, f"the site's {where} page", text, outcome)
    if outcome == PENDING and shown_score(page) is not None:
        assert "Not final yet" in page, f"the site shows a pending score as final: {name}"
    if model.sees_solutions(name, term.now):
        assert "/my/hw1/solution" in page, f"the site holds back a released solution: {name}"
        is_shown = "Expected:" in feedback and shows_area(model, name, feedback)
        assert is_shown or not final(outcome), f"the site has no expected value: {name}"
    else:
        status = visitor.get("/my/hw1/solution").status_code
        assert status == 403, f"a withheld solution is on the site: {name}"


def files(term, name, outcome, is_fresh=False):
    """No command runs when a student's time is up, so `feedback/` may then show too little."""
    folder, student_id = term.root / "feedback/hw1", term.model.ids[name]
    page, solution = folder / f"{student_id}.html", folder / f"{student_id}.solution.html"
    check_files(term, name, outcome, "feedback/", read(page), read(solution), is_fresh)


def check_files(term, name, outcome, where, page, solution, is_fresh=True):
    model = term.model
    check_secrecy(term, name, where, page)
    sees_solutions = model.sees_solutions(name, term.now)
    assert sees_solutions or not solution, f"a withheld solution is in {where}: {name}"
    assert solution or not (sees_solutions and is_fresh), f"{where} lacks a solution: {name}"
    may_lag = model.settings.exam and not is_fresh and shown_score(page) is None
    if model.sees_score(name, term.now) and not may_lag:
        check_score(name, where, page, outcome)


def lti(term, name, outcome):
    due = term.server.score_due_to_lti(term.model.ids[name])
    check_sent(term, name, outcome, "LTI", due)


def check_sent(term, name, outcome, where, score):
    """An LMS gets a score if, and only if, that is final and the student may see it."""
    if not term.model.sees_score(name, term.now):
        assert score is None, f"a withheld score goes to {where}: {name}"
    else:
        assert _rounded(score) == _rounded(final(outcome)), (
            f"{where} disagrees: {name} has {score} there, and {outcome} in the export"
        )


def totals(term, outcomes):
    rows = csv.DictReader(io.StringIO(term.run("totals").lstrip("\ufeff")))
    by_id = {
        row["id"]: share(row["total"], row["out_of"]) if row["total"] else None for row in rows
    }
    for name, outcome in outcomes.items():
        if outcome == EXCUSED:
            allowed = {0}
        elif term.model.has_time(name, term.now):
            allowed = {None}
        else:
            allowed = {0, None} if outcome == MISSING else {final(outcome)}
        if outcome != EXCUSED:
            allowed = _unless_an_edit_waits(term.model, name, allowed)
        total = by_id[term.model.ids[name]]
        assert total in allowed, f"`totals` disagrees: {name} has {total}, not {allowed}"


def _unless_an_edit_waits(model, name, totals):
    """A total is not final while a regrade would mark the student's work otherwise."""
    waiting = [each for each in model.works_of(name) if model.editions.waits(each.handout)]
    if any(each.kind in REAL and not each.is_optional for each in waiting):
        return {None}
    return totals | {None} if waiting else totals


def staff_page(term, outcomes):
    page = BeautifulSoup(term.visitor().get("/staff/hw1/students/").text, "html.parser")
    shown = {}
    for row in page.select("#students tbody tr"):
        who, status, score, *_ = (cell.get_text(" ", strip=True) for cell in row.select("td"))
        outcome = _shown_share(score) if status == "Graded" else _STAFF_WORDS[status]
        shown[who.split()[0].lower()] = outcome
    assert shown == outcomes, f"the staff's page disagrees: {shown}, not {outcomes}"


def check_score(name, where, page, outcome):
    score = shown_score(page)
    if outcome != PENDING:
        assert score == final(outcome), f"{where} disagrees: {name} has {score}, not {outcome}"


def shown_score(page):
    found = re.search(r'(?s)<p class="score">(.*?)</p>', page)
    return _shown_share(words(found[1])) if found else None


def _shown_share(text):
    return share(*re.findall(r"[\d.]+", text)[:2])


def read(path):
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _rounded(score):
    return None if score is None else round(score, 2)
