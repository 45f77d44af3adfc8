"""What an LMS and its users' browsers call. Only `launch` believes anything, once it is checked."""

import logging
import re
from typing import Any

from flask import Blueprint, Response, after_this_request, current_app, redirect, request
from flask.typing import ResponseReturnValue

from fitgrade.lms.http import ServiceError, origin
from fitgrade.web.access import public, sign_in
from fitgrade.web.guards import limit_rate
from fitgrade.web.lti import accounts, columns, contexts, launches
from fitgrade.web.lti.contexts import Context
from fitgrade.web.lti.keys import KEY_FILE, tool_key
from fitgrade.web.lti.launches import Launch, RefusedLaunchError
from fitgrade.web.lti.linking import menu
from fitgrade.web.lti.members import Member
from fitgrade.web.lti.roster import fetch_students
from fitgrade.web.lti.vocabulary import CHOOSE_PATH, KEYS_PATH, LAUNCH_PATH, LOGIN_PATH, line
from fitgrade.web.people import Person
from fitgrade.web.rendering import go, reader_language, render
from fitgrade.web.site import current_site
from fitgrade.web.standing import is_set_for
from generator.language import translatable, translate
from grader.roster import Student

blueprint = Blueprint("lti", __name__)
_log = logging.getLogger(__name__)

_COOKIE = "__Host-lti-"
# The launch is a POST from another site, and Deep Linking happens in that site's frame.
_COOKIE_RULES: dict[str, Any] = {
    "secure": True,
    "httponly": True,
    "samesite": "None",
    "partitioned": True,
}
_LOGIN_FIELDS = ("iss", "client_id", "lti_deployment_id", "login_hint", "lti_message_hint")

_REFUSED = translatable("We could not sign you in. Open the link in the LMS again.")
_CAUSES = {
    "state": translatable(
        "This sign-in took too long, or the browser blocked our cookie. Open the link in the LMS "
        "again, and allow cookies for this site."
    ),
    "course": translatable("This link is not connected to your course in the LMS. Tell the staff."),
    "role": translatable("Your role in this course does not let you open this page."),
    "roster": translatable("We cannot tell which student you are. Ask the staff to link you."),
    "inactive": translatable("The class list says that you have left the course. Tell the staff."),
    "test-student": translatable("The LMS's test student is not on the class list."),
    "keys": translatable("The LMS did not answer us. Try again in a minute."),
}


@blueprint.get(KEYS_PATH)
@public
def keys() -> ResponseReturnValue:
    root = current_site().course.root
    return {"keys": [tool_key(root).public] if (root / KEY_FILE).exists() else []}


@blueprint.route(LOGIN_PATH, methods=["GET", "POST"])
@public
def login() -> ResponseReturnValue:
    site, asked = current_site(), request.values
    platform = launches.platform_asking(site.database, asked)
    if origin(site.address.url) is None:
        raise RefusedLaunchError("https")
    # The site's pages refuse frames. Deep Linking must stay in its frame, and starts no session.
    is_linking = asked.get("target_link_uri") == site.address.url + CHOOSE_PATH
    is_in_window = request.headers.get("Sec-Fetch-Dest") == "document" or "window" in asked
    if not (is_linking or is_in_window):
        fields = {name: asked[name] for name in _LOGIN_FIELDS if name in asked}
        return render("lti/window.html", person=None, problems=[], fields=fields)
    begun = launches.begin_login(site, platform, asked)
    response = redirect(begun.url, 303)
    response.set_cookie(
        _COOKIE + begun.state, begun.cookie, launches.LOGIN_LIFETIME, **_COOKIE_RULES
    )
    return response


@blueprint.post(LAUNCH_PATH)
@public
def launch() -> ResponseReturnValue:
    site, checked = current_site(), _checked_launch()
    member = checked.member
    limit_rate("launches", 30, 600, who=(checked.platform.id, member.subject))
    context = contexts.context_of(site.database, checked)
    if context is None and member.role == "instructor":
        code, title = contexts.offer(site.database, checked), line(checked.context, "title")
        return render("lti/bind.html", person=None, problems=[], code=code, title=title), 403
    if context is None:
        raise RefusedLaunchError("course")
    if checked.claim("message_type") == launches.DEEP_LINKING:
        if member.role != "instructor":
            raise RefusedLaunchError("role")
        return render("lti/choose.html", person=None, problems=[], menu=menu(site, checked))
    return _enter(checked, context)


@blueprint.errorhandler(RefusedLaunchError)
def _refused(error: RefusedLaunchError) -> ResponseReturnValue:
    _log.warning("An LTI launch was refused: %s", error)
    text = translate(_CAUSES.get(error.check, _REFUSED), reader_language())
    page = render("lti/refused.html", person=None, problems=[], text=text, check=error.check)
    return page, 503 if error.check == "keys" else 403


def _checked_launch() -> Launch:
    state, token = request.form.get("state", ""), request.form.get("id_token", "")
    if not re.fullmatch("[0-9a-f]{32}", state):
        raise RefusedLaunchError("state")

    @after_this_request
    def forget(response: Response) -> Response:
        response.delete_cookie(_COOKIE + state, **_COOKIE_RULES)
        return response

    if "error" in request.form:
        raise RefusedLaunchError(
            "lms", request.form.get("error_description", request.form["error"])
        )
    cookie, key_sets = (
        request.cookies.get(_COOKIE + state, ""),
        current_app.extensions["lti_key_sets"],
    )
    try:
        return launches.verify(current_site(), key_sets, state, cookie, token)
    except ServiceError as error:
        raise RefusedLaunchError("keys", str(error)) from None


def _enter(checked: Launch, context: Context) -> ResponseReturnValue:
    site, member = current_site(), checked.member
    if member.role is None:
        raise RefusedLaunchError("role")
    student = _student(context, member) if member.role == "student" else None
    assignment = site.assignment(checked.assignment)
    if assignment and checked.column_url:
        note = columns.set_column if member.role == "instructor" else columns.expect_column
        note(site.database, context, checked.column_url, assignment.name)
    sign_in(Person.of(student) if student else Person(member.role, member.label))
    site.workers.wake()
    if assignment is None or (student and not is_set_for(assignment, student)):
        return go("sign_in.home")
    return go("portal.assignment" if student else "staff.assignment", name=assignment.name)


def _student(context: Context, member: Member) -> Student:
    course = current_site().course
    database = course.gradebook.database
    if member.subject not in accounts.linked(database, context):
        others = [each for each in _classmates(context) if each.subject != member.subject]
        accounts.link_known(course, context, [member, *others])
    student = course.students_by_key.get(accounts.linked(database, context).get(member.subject, ""))
    if student is None:
        raise RefusedLaunchError("test-student" if member.is_test else "roster", member.label)
    if not student.active:
        raise RefusedLaunchError("inactive", member.label)
    return student


def _classmates(context: Context) -> list[Member]:
    """They show whether two accounts claim one id, which some LMSs let users type."""
    if not context.members_url:
        return []
    try:
        return fetch_students(current_app.extensions["lti_services"], context)
    except ServiceError as error:
        _log.warning("Matching a student by their launch alone. %s", error)
        return []
