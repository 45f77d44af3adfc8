"""The student's pages. No address names a student: each sees only what is their own."""

from flask import Blueprint, Response, abort, current_app, flash, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from fitgrade.web.access import allow, current_student
from fitgrade.web.guards import limit_rate, takes_uploads
from fitgrade.web.rendering import download, go, reader_language, render, standalone
from fitgrade.web.request_time import arrived_at
from fitgrade.web.site import current_site
from fitgrade.web.uploads import UploadQueue
from generator.language import translate
from grader.course import Assignment
from grader.course.generation import (
    as_one_file,
    current_files_beside,
    current_notebook,
    notebook_name,
    release_folder,
)
from grader.feedback import feedback_body, feedback_for
from grader.feedback.worked import solution_for
from grader.intake import from_upload
from grader.policy import Attempt
from grader.policy.standing import Standing, is_set_for
from grader.policy.uploads import UploadRefusedError, take_upload

blueprint = Blueprint("portal", __name__, url_prefix="/my")

WAIT_FOR_RESULT_SECONDS = 3


@blueprint.get("/")
@allow("student")
def home() -> str:
    student = current_student()
    theirs = [each for each in current_site().assignments() if is_set_for(each, student)]
    return render("portal_home.html", standings=[Standing.of(each, student) for each in theirs])


@blueprint.get("/<name>/")
@allow("student")
def assignment(name: str) -> str:
    return _assignment_page(_standing(name))


@blueprint.get("/<name>/notebook")
@allow("student")
def notebook(name: str) -> Response:
    standing = _standing(name)
    if not standing.has_opened:
        abort(403)
    assignment, student = standing.assignment, standing.student
    file = notebook_name(assignment)
    path = release_folder(assignment) / student.id / file
    content = path.read_bytes() if path.is_file() else current_notebook(assignment, student)
    return download(*as_one_file(file, content, current_files_beside(assignment, student)))


@blueprint.post("/<name>/")
@allow("student")
@takes_uploads
def upload(name: str) -> ResponseReturnValue:
    limit_rate("uploads", 30, 600)
    standing, language = _standing(name), reader_language()
    if not (file := chosen_file()):
        return _assignment_page(standing, translate("Choose a file first.", language)), 400
    student = standing.student
    arrival = from_upload(
        file_name(file), file.read(), student, name, standing.assignment.editions.parts()
    )
    try:
        receipt = take_upload(standing.assignment, student, arrival, standing.moment)
    except UploadRefusedError as error:
        current_site().workers.wake()  # someone else's notebook is graded, as evidence
        refusal = translate("Your file was not taken.", language)
        return _assignment_page(
            _standing(name), f"{refusal} {translate(str(error), language)}"
        ), 409
    current_site().workers.wake()
    if not receipt.is_new:
        text = translate("This is the same file as last time, so no attempt was used.", language)
        flash(text, "info")
    return go(".attempt", name=name, number=receipt.number)


@blueprint.get("/<name>/attempts/<int:number>")
@allow("student")
def attempt(name: str, number: int) -> ResponseReturnValue:
    standing = _standing(name)
    queue: UploadQueue = current_app.extensions["uploads"]
    if (shown := _attempt(standing, number)).status == "waiting":
        queue.await_result(shown.submission.id, WAIT_FOR_RESULT_SECONDS)
    is_busy = queue.is_busy_with(shown.submission.id)
    if shown.status == "waiting" or shown.assessment.awaits_search:
        standing = _standing(name)
        shown = _attempt(standing, number)
    is_searching = is_busy and shown.assessment.awaits_search and standing.disclosed.feedback
    body = feedback_body(feedback_for(standing, shown))
    page = render(
        "portal_attempt.html",
        standing=standing,
        attempt=shown,
        body=body,
        is_searching=is_searching,
    )
    if shown.status == "waiting" or is_searching:
        return page, {"Refresh": "1" if is_searching else "2"}
    return page


@blueprint.get("/<name>/attempts/<int:number>/file")
@allow("student")
def attempt_file(name: str, number: int) -> Response:
    standing = _standing(name)
    return handed_in_file(standing.assignment, _attempt(standing, number))


@blueprint.get("/<name>/solution")
@allow("student")
def solution(name: str) -> Response:
    standing = _standing(name)
    if not standing.disclosed.solutions:
        abort(403)
    limit_rate("solutions", 10, 60)
    return standalone(solution_for(standing))


def chosen_file() -> FileStorage | None:
    return request.files.get("file") or None


def file_name(file: FileStorage) -> str:
    """Without the folders that some browsers send, and short enough to show."""
    name = (file.filename or "").replace("\\", "/").rpartition("/")[2]
    return "".join(filter(str.isprintable, name))[-120:].lstrip(". ") or "notebook.ipynb"


def handed_in_file(assignment: Assignment, attempt: Attempt) -> Response:
    original = attempt.original
    if original.notebook is None:
        abort(404)
    content = assignment.course.gradebook.submissions.content(original, original.notebook)
    return download(f"{assignment.name}-{attempt.number}.ipynb", content)


def _standing(name: str) -> Standing:
    student, assignment = current_student(), current_site().assignment(name)
    if assignment is None or not is_set_for(assignment, student):
        abort(404)
    return Standing.of(assignment, student, arrived_at())


def _attempt(standing: Standing, number: int) -> Attempt:
    attempts = standing.shown_grade.attempts
    return attempts[number - 1] if 1 <= number <= len(attempts) else abort(404)


def _assignment_page(standing: Standing, refusal: str = "") -> str:
    is_zip = bool(current_files_beside(standing.assignment, standing.student))
    return render("portal_assignment.html", standing=standing, refusal=refusal, is_zip=is_zip)
