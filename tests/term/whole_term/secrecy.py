"""What gives away a score or a solution, in any text that a student can read."""

import html
import re

from tests.term.whole_term.notebooks import area_digits

_RESULT = re.compile(r"\d (/|out of) (10|20|1|4|5)\b|four sides|This one counts")


def words(page):
    page = re.sub(r"(?s)<(style|script)\b.*?</\1>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def shows_area(model, name, page):
    return any(area_digits(each) in page for each in model.handouts[name])


def check_secrecy(term, name, where, page, model=None):
    model, text = model or term.model, words(page)
    if not model.sees_score(name, term.now):
        assert not _RESULT.search(text), f"a withheld result is in {where}: {name}, {text[:400]}"
    if not model.sees_solutions(name, term.now):
        # A page may repeat the area that the student gave.
        handed_in = [work for route in term.routes.values() for work in route.works]
        kinds = {each.kind for each in handed_in if each.sender in model.team(name)}
        knows_area = kinds & {"right", "slip"}
        is_shown = "Expected:" in text or (shows_area(model, name, page) and not knows_area)
        assert not is_shown, f"a withheld expected value is in {where}: {name}, {text[:400]}"
