"""One student's work in one assignment, as staff see it, and what they decide about it."""

from dataclasses import replace
from datetime import datetime

from flask import Blueprint, Response, abort, flash, request
from flask.typing import ResponseReturnValue

from fitgrade.web.access import STAFF, allow
from fitgrade.web.marking import work_ref
from fitgrade.web.portal import handed_in_file
from fitgrade.web.rendering import go, render
from fitgrade.web.staff_forms import assignment_named, deciding_on, typed, typed_number
from generator.errors import UserError
from grader.course.settings import parse_moment
from grader.feedback import feedback_body, feedback_for
from grader.policy import Disclosure, Grade, Standing, released
from grader.policy.decisions import Decisions, find_attempt
from grader.roster import id_key
from grader.term.changes import grade_text
from grader.term.history import history

blueprint = Blueprint("record", __name__, url_prefix="/staff/<name>/students/<student>")


@blueprint.get("/")
@allow(*STAFF)
def show(name: str, student: str) -> str:
    standing = _standing(name, student)
    assignment, grade = standing.assignment, standing.grade
    number = request.args.get("attempt", type=int)
    attempt = find_attempt(grade, number) if grade.attempts else None
    feedback = feedback_for(standing, attempt, Disclosure(solutions=True))
    whose = grade.student
    headed = replace(feedback, language="en", course=assignment.title, title=whose.name or whose.id)
    return render(
        "staff_record.html",
        assignment=assignment,
        standing=standing,
        attempt=attempt,
        ref=work_ref(assignment, grade.to_mark) if grade.to_mark else None,
        body=feedback_body(replace(headed, addressee=f"Student {whose.id}")),
        events=history(assignment, grade.student),
    )


@blueprint.get("/attempts/<int:number>/file")
@allow(*STAFF)
def file(name: str, student: str, number: int) -> Response:
    standing = _standing(name, student)
    return handed_in_file(standing.assignment, find_attempt(standing.grade, number))


@blueprint.post("/comment")
@allow(*STAFF)
def comment(name: str, student: str) -> ResponseReturnValue:
    with deciding_on(assignment_named(name)) as decisions:
        grade = _standing(name, student).grade
        if grade.comment.split() != typed("seen").split():
            raise UserError(
                "Someone changed this comment while you wrote, so yours was not saved. Reload "
                f"the student's page to read theirs. Yours was:\n\n{typed('comment')}"
            )
        decisions.comment(grade, typed("comment"))
    return _saved(name, grade)


@blueprint.post("/<any(total, extension, attempts, excusal, choice, aside, settlement):what>")
@allow("instructor")
def decide(name: str, student: str, what: str) -> ResponseReturnValue:
    standing = _standing(name, student)
    assignment, grade = standing.assignment, standing.grade
    try:
        with deciding_on(assignment) as decisions:
            _decide(decisions, grade, what)
    except UserError as error:
        flash(f"Nothing was saved. {error}", "error")
        return go(".show", name=name, student=student)
    if what == "extension" and typed("until") and released(assignment).solutions:
        command = f"fitgrade redraw {assignment.name} {grade.student.id}"
        flash(f"The solutions are out, and they may have seen them. New data: {command}", "warning")
    after = Standing.of(assignment, grade.student)
    if what == "attempts" and after.why_closed:
        flash(f"The site still takes no work from them: {after.why_closed}", "warning")
    if (old := grade_text(grade)) != (new := grade_text(after.grade)):
        flash(f"The grade has changed: {old} → {new}.", "info")
    return _saved(name, grade)


def _decide(decisions: Decisions, grade: Grade, what: str) -> None:
    match what:
        case "total":
            decisions.total(grade, typed_number("total"))
        case "extension":
            decisions.extend(grade.student, _typed_moment("until"))
        case "attempts":
            decisions.grant_attempts(grade.student, request.form.get("count", 0, type=int))
        case "excusal":
            decisions.excuse(grade.student, bool(typed("excused")))
        case "choice":
            number = request.form.get("attempt", type=int)
            decisions.choose(grade.student, find_attempt(grade, number) if number else None)
        case "aside":
            attempt = find_attempt(grade, request.form.get("attempt", 0, type=int))
            decisions.set_aside(attempt, bool(typed("is_aside")))
        case "settlement":
            decisions.settle([grade], typed("cause"))


def _typed_moment(field: str) -> datetime | None:
    try:
        return parse_moment(typed(field)) if typed(field) else None
    except ValueError as error:
        raise UserError(f"The time {error}.") from None


def _standing(name: str, student: str) -> Standing:
    assignment = assignment_named(name)
    return Standing.of(assignment, assignment.students_by_key.get(id_key(student)) or abort(404))


def _saved(name: str, grade: Grade) -> ResponseReturnValue:
    flash("Saved.", "success")
    return go(".show", name=name, student=grade.student.id)
