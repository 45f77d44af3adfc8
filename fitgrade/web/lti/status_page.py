"""The instructor's page on the link with the LMS."""

from flask import Blueprint, flash, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from fitgrade.web.access import allow, signed_in
from fitgrade.web.lti.status import status_of
from fitgrade.web.rendering import go, render
from fitgrade.web.site import current_site
from grader.course.gradebook.lti.contexts import Contexts
from grader.course.gradebook.lti.scores import LmsScores

blueprint = Blueprint("lti_status", __name__, url_prefix="/lti/status")


@blueprint.get("")
@allow("instructor")
def show() -> str:
    return render("lti/status.html", status=status_of(current_site().course))


@blueprint.post("")
@allow("instructor")
def retry() -> ResponseReturnValue:
    LmsScores(current_site().database).hurry()
    current_site().workers.wake()
    flash("Trying again. Reload this page in a moment.", "info")
    return go(".show")


@blueprint.before_app_request
def _point_here() -> None:
    is_at_home = request.endpoint == "staff.home" and signed_in().role == "instructor"
    if is_at_home and Contexts(current_site().database).bound():
        status = status_of(current_site().course)
        for mistake in status.mistaken:
            flash(mistake, "warning")
        is_stuck = bool(status.stuck)
        text = "Some scores in the LMS are not up to date." if is_stuck else "Scores go to the LMS."
        notice = Markup('{} <a href="{}">See how they stand</a>.')
        flash(notice.format(text, url_for("lti_status.show")), "warning" if is_stuck else "info")
