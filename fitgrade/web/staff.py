"""The staff's pages on a whole assignment."""

from collections import Counter

from flask import Blueprint, Response, abort, flash, request
from flask.typing import ResponseReturnValue

from fitgrade.lms.withdrawal import withdraw_packed
from fitgrade.web.access import STAFF, allow
from fitgrade.web.progress import class_progress
from fitgrade.web.rendering import download, go, render
from fitgrade.web.site import current_site
from fitgrade.web.staff_forms import assignment_named, deciding_on, typed, who_and_why
from generator.errors import UserError
from grader import copying
from grader.course import Assignment
from grader.policy import grades, is_stale, released
from grader.policy.decisions import why_not_release
from grader.policy.model import UNSETTLED
from grader.report import report_body
from grader.term import edition_status
from grader.term import regrade as regrading
from grader.term.changes import grade_text
from grader.term.exams import exam_warnings
from grader.term.exports import formats
from grader.term.history import history

blueprint = Blueprint("staff", __name__, url_prefix="/staff")


@blueprint.get("/")
@allow(*STAFF)
def home() -> str:
    assignments = current_site().assignments()
    return render("staff_home.html", rows=[(each, _statuses(each)) for each in assignments])


@blueprint.get("/<name>/")
@allow(*STAFF)
def assignment(name: str) -> str:
    found = assignment_named(name)
    return render("staff_body.html", assignment=found, tab="Overview", body=report_body(found))


@blueprint.get("/<name>/students/")
@allow(*STAFF)
def students(name: str) -> str:
    found = assignment_named(name)
    rows = edition_status.edition_rows(found)
    return render(
        "staff_students.html",
        assignment=found,
        grades=list(grades(found)),
        editions={each.key: row.number for row in rows for each in row.students},
        outdated={each.key for each in edition_status.needing_a_handout(found)},
        edit=edition_status.waiting_edit(found),
    )


@blueprint.get("/<name>/history")
@allow(*STAFF)
def journal(name: str) -> str:
    found = assignment_named(name)
    return render("staff_history.html", assignment=found, events=history(found))


@blueprint.get("/<name>/copies")
@allow("instructor")
def copies(name: str) -> str:
    found = assignment_named(name)
    body = copying.copies_body(found)
    return render("staff_body.html", assignment=found, tab="Copies", body=body)


@blueprint.get("/<name>/regrade")
@allow("instructor")
def regrade(name: str) -> str:
    found, way = assignment_named(name), request.args.get("way", "")
    can_undo = bool(found.course.gradebook.journal.regrades(name))
    plan = _plan(found, way if can_undo or way != "undo" else "")
    values = {"plan": plan, "way": way, "can_undo": can_undo, "grade_text": grade_text}
    return render("staff_regrade.html", assignment=found, **values)


@blueprint.post("/<name>/regrade")
@allow("instructor")
def apply_regrade(name: str) -> ResponseReturnValue:
    found = assignment_named(name)
    plan = _plan(found, typed("way"))
    if plan.token != typed("seen"):
        flash("Things changed since that preview, so nothing was applied. Look again.", "warning")
        return go(".regrade", name=name, way=typed("way"))
    regrading.apply_regrade(plan, *who_and_why())
    current_site().grades_changed()
    flash(f"Applied. Students whose marks changed: {len(plan.changes)}.", "success")
    return go(".regrade", name=name)


@blueprint.get("/<name>/release")
@allow("instructor")
def release(name: str) -> str:
    found = assignment_named(name)
    everyone = list(grades(found))
    return render(
        "staff_release.html",
        assignment=found,
        disclosed=released(found),
        objection=why_not_release(found),
        unsettled=[each for each in everyone if each.status in UNSETTLED],
        stale=sum(is_stale(found, each) for each in everyone),
        warnings=exam_warnings(found),
        formats=formats.FORMATS,
    )


@blueprint.post("/<name>/release")
@allow("instructor")
def change_release(name: str) -> ResponseReturnValue:
    found, what = assignment_named(name), typed("what")
    if what not in ("feedback", "solutions", "nothing"):
        abort(400)
    try:
        with deciding_on(found) as decisions:
            if what == "nothing":
                decisions.withdraw_release()
            else:
                decisions.release(feedback_only=what == "feedback", anyway=bool(typed("anyway")))
    except UserError as error:
        flash(str(error).replace("pass --anyway", "tick “Release anyway”"), "error")
    else:
        notes = ["Withdrawn.", *withdraw_packed(found)] if what == "nothing" else ["Released."]
        flash(" ".join(notes), "success")
    return go(".release", name=name)


@blueprint.get("/<name>/export")
@allow("instructor")
def export(name: str) -> Response:
    to, decimal_comma = request.args.get("to", "csv"), "decimal_comma" in request.args
    content = formats.export(assignment_named(name), to, decimal_comma=decimal_comma)
    return download(f"{name}-grades.{'xml' if to == 'junit' else to}", content)


def _plan(assignment: Assignment, way: str) -> regrading.Plan:
    if way == "undo":
        return regrading.plan_undo(assignment, current_site().engine)
    return regrading.plan_regrade(assignment, current_site().engine, keep_higher=way == "higher")


def _statuses(assignment: Assignment) -> Counter[str] | None:
    """``None`` until it is generated."""
    if not assignment.course.gradebook.handouts.any(assignment.name):
        return None
    return Counter(each.status for each in class_progress(assignment))
