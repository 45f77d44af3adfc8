"""One student's work in one assignment, as staff see it, and what they decide about it."""

from dataclasses import replace

from flask import Blueprint, Response, abort, flash, request
from flask.typing import ResponseReturnValue

from fitgrade.web.access import STAFF, allow
from fitgrade.web.marking import work_ref
from fitgrade.web.portal import handed_in_file
from fitgrade.web.rendering import clock, go, render
from fitgrade.web.site import current_site
from fitgrade.web.staff_forms import assignment_named, decisions_on, typed, typed_number
from fitgrade.web.standing import Standing, grant_attempts
from fitgrade.web.uploads import refresh_feedback
from generator.errors import UserError
from grader.course.settings import parse_moment
from grader.feedback import Disclosure, disclosure, feedback_body, feedback_for
from grader.policy import Grade
from grader.policy.decisions import Decisions
from grader.roster import id_key
from grader.term.history import history
from grader.term.office_hours import choose_attempt

blueprint = Blueprint("record", __name__, url_prefix="/staff/<name>/students/<student>")

MOST_GRANTED = 100


@blueprint.get("/")
@allow(*STAFF)
def show(name: str, student: str) -> str:
    standing = _standing(name, student)
    assignment, grade = standing.assignment, standing.grade
    number = request.args.get("attempt", type=int)
    attempt = choose_attempt(grade, number) if grade.attempts else None
    feedback = feedback_for(assignment, grade, attempt, Disclosure(solutions=True))
    whose = grade.student
    headed = replace(feedback, language="en", course=assignment.title, title=whose.name or whose.id)
    return render(
        "staff_record.html",
        assignment=assignment,
        standing=standing,
        attempt=attempt,
        ref=work_ref(assignment, grade.counted) if grade.counted else None,
        body=feedback_body(replace(headed, addressee=f"Student {whose.id}")),
        events=history(assignment, grade.student),
    )


@blueprint.get("/attempts/<int:number>/file")
@allow(*STAFF)
def file(name: str, student: str, number: int) -> Response:
    standing = _standing(name, student)
    return handed_in_file(standing.assignment, choose_attempt(standing.grade, number))


@blueprint.post("/comment")
@allow(*STAFF)
def comment(name: str, student: str) -> ResponseReturnValue:
    assignment = assignment_named(name)
    with assignment.course.gradebook.transaction():
        grade = _standing(name, student).grade
        if grade.comment.split() != typed("seen").split():
            raise UserError(
                "Someone changed this comment while you wrote, so yours was not saved. Reload "
                f"the student's page to read theirs. Yours was:\n\n{typed('comment')}"
            )
        decisions_on(assignment).comment(grade, typed("comment"))
    return _saved(name, grade)


@blueprint.post("/<any(total, extension, attempts, excusal):what>")
@allow("instructor")
def decide(name: str, student: str, what: str) -> ResponseReturnValue:
    standing = _standing(name, student)
    decisions, grade = decisions_on(standing.assignment), standing.grade
    try:
        if what == "total":
            decisions.total(grade, typed_number("total"))
        elif what == "extension":
            _extend(decisions, grade)
        elif what == "excusal":
            decisions.excuse(grade.student, bool(typed("excused")))
        elif 1 <= (count := request.form.get("count", 0, type=int)) <= MOST_GRANTED:
            grant_attempts(decisions, grade.student, count)
        else:
            raise UserError(f"Grant from 1 to {MOST_GRANTED} attempts.")
    except UserError as error:
        flash(f"Nothing was saved. {error}", "error")
        return go(".show", name=name, student=student)
    return _saved(name, grade)


def _extend(decisions: Decisions, grade: Grade) -> None:
    assignment = decisions.assignment
    try:
        until = parse_moment(typed("until")) if typed("until") else None
    except ValueError as error:
        raise UserError(f"The time {error}.") from None
    if until and not 2000 <= until.year < 3000:
        raise UserError(f"The year is {until.year}. Check the date.")
    if until and assignment.due and assignment.course.zoned(until) < assignment.due:
        raise UserError(f"That is before the deadline, {clock(assignment.due)}. Check the date.")
    decisions.extend(grade.student, until)
    if until and disclosure(assignment).solutions:
        command = f"fitgrade redraw {assignment.name} {grade.student.id}"
        flash(f"The solutions are out, and they may have seen them. New data: {command}", "warning")


def _saved(name: str, grade: Grade) -> ResponseReturnValue:
    current_site().grades_changed()
    refresh_feedback(assignment_named(name), grade.student.key)
    flash("Saved.", "success")
    return go(".show", name=name, student=grade.student.id)


def _standing(name: str, student: str) -> Standing:
    assignment, key = assignment_named(name), id_key(student)
    found = next((each for each in assignment.students if each.key == key), None)
    return Standing.of(assignment, found or abort(404))
