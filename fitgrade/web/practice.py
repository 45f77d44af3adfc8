"""Practice on the site, of those exercises alone that it cannot give away."""

import threading
from dataclasses import dataclass
from pathlib import Path

from flask import Blueprint, Response, abort, request
from flask.typing import ResponseReturnValue

from fitgrade.web.access import allow, current_student
from fitgrade.web.guards import limit_rate, takes_uploads
from fitgrade.web.portal import chosen_file, file_name
from fitgrade.web.rendering import download, reader_language, render
from fitgrade.web.site import Site, current_site
from generator.bank import Bank, statement_path
from generator.data_cell import files_beside
from generator.errors import AuthorError, UserError
from generator.language import LANGUAGES, translate
from grader.authoring.practice import Practice, check_paper, practice_notebook, practice_paper
from grader.course import Assignment
from grader.course.generation import as_one_file
from grader.course.gradebook.database import now
from grader.execution.model import Limits
from grader.feedback import feedback_body
from grader.policy import Standing
from grader.policy import released as released_to_class
from grader.policy.standing import is_set_for
from grader.roster.model import Student

blueprint = Blueprint("practice", __name__, url_prefix="/practice")

LIMITS = Limits(cell_seconds=20, notebook_seconds=40)
# Work that counts comes first: one practice notebook runs at a time, and only a few queue.
_queue, _turn = threading.Semaphore(4), threading.Lock()


@dataclass(frozen=True)
class Offer(Bank):
    """A bank that knows no other exercise, whatever a notebook's first cell names."""

    offered: frozenset[str] = frozenset()
    released: frozenset[str] = frozenset()
    """Those whose expected values may be shown."""

    def ids(self) -> list[str]:
        return [each for each in super().ids() if each in self.offered]


def offer_for(site: Site, student: Student) -> Offer:
    """Shipped exercises, and the course's own once released; but none that is being graded.

    A shipped one stays until its assignment opens, since its absence would say what is coming.
    """
    root, assignments = site.course.root, site.assignments()
    if site.problems:
        return Offer(root)  # a file that cannot be read may be an exam's
    released: set[str] = set()
    withheld: set[str] = set()
    for assignment in assignments:
        exercises = {*assignment.settings.exercises, *(each.id for each in assignment.exercises)}
        if _is_released(assignment, student):
            handed = (each.id for each in assignment.exercises)
            released.update(handed if is_set_for(assignment, student) else ())
        else:
            has_begun = _has_begun(assignment, student)
            withheld.update(each for each in exercises if has_begun or _is_own(root, each))
    public = {each for each in Bank().ids() if not _is_own(root, each)}
    return Offer(root, frozenset((public | released) - withheld), frozenset(released))


@blueprint.get("/")
@allow("student")
def home() -> str:
    return _home_page()


@blueprint.get("/notebook")
@allow("student")
def notebook() -> Response:
    offer, exercise = offer_for(current_site(), current_student()), request.args.get("exercise", "")
    if exercise not in offer.ids():
        abort(404)
    limit_rate("practice notebooks", 30, 600)
    practice = Practice((exercise,), language=reader_language())
    advice = translate(
        "This notebook is for practice. To have it marked, upload it on the Practice page.",
        practice.language,
    )
    text = practice_notebook(offer, practice, advice)
    name, beside = f"{exercise}-{practice.seed}.ipynb", files_beside(practice.tasks(offer))
    return download(*as_one_file(name, text.encode(), beside))


@blueprint.post("/")
@allow("student")
@takes_uploads
def check() -> ResponseReturnValue:
    site, language = current_site(), reader_language()
    if not (file := chosen_file()):
        return _home_page(translate("Choose a file first.", language)), 400
    limit_rate("practice checks", 20, 600)
    offer = offer_for(site, current_student())
    try:
        paper = practice_paper(offer, file.read(), file_name(file))
    except AuthorError:
        raise
    except UserError:
        text = translate(
            "This is not a practice notebook from the list on this page, or its first cell was "
            "changed. Draw a new one and copy your code over.",
            language,
        )
        return _home_page(text), 400
    if not _queue.acquire(blocking=False):
        abort(503)
    try:
        with _turn:
            checked = check_paper(paper, site.engine, limits=LIMITS)
    except AuthorError:
        raise
    except UserError as error:
        return _home_page(str(error)), 400
    finally:
        _queue.release()
    feedback = checked.feedback(offer.released.issuperset(paper.practice.exercises))
    return render("practice_result.html", body=feedback_body(feedback))


def _home_page(refusal: str = "") -> str:
    offer, language = offer_for(current_site(), current_student()), reader_language()
    titles = {}
    for exercise in offer.ids():
        statements = offer.statements(exercise)
        titles[exercise] = (statements.get(language) or next(iter(statements.values()))).title
    return render("practice.html", titles=titles, refusal=refusal)


def _is_released(assignment: Assignment, student: Student) -> bool:
    if is_set_for(assignment, student):
        return Standing.of(assignment, student).disclosed.solutions
    return released_to_class(assignment).solutions


def _has_begun(assignment: Assignment, student: Student) -> bool:
    """For the class, or for this student, whose own sitting may come first."""
    if is_set_for(assignment, student) and Standing.of(assignment, student).has_opened:
        return True
    is_open = assignment.opens is None or assignment.opens <= now()
    return is_open and assignment.course.gradebook.handouts.any(assignment.name)


def _is_own(root: Path, exercise: str) -> bool:
    statements = (statement_path(root, exercise, each) for each in LANGUAGES)
    return any(path.exists() for path in (root / "solutions" / f"{exercise}.py", *statements))
