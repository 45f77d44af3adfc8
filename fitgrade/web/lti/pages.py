"""What an LMS and its users' browsers call. Only `launch` believes anything, once it is checked."""

import logging
import re
from typing import Any

from flask import Blueprint, Response, after_this_request, current_app, redirect, request
from flask.typing import ResponseReturnValue

from fitgrade.lms.http import ServiceError, origin
from fitgrade.web.access import public, sign_in
from fitgrade.web.guards import limit_rate
from fitgrade.web.lti import accounts, columns, contexts, launches, teachers
from fitgrade.web.lti.keys import KEY_FILE, tool_key
from fitgrade.web.lti.launches import Launch, RefusedLaunchError
from fitgrade.web.lti.linking import menu
from fitgrade.web.lti.members import Member
from fitgrade.web.lti.roster import fetch_students
from fitgrade.web.lti.services import Services
from fitgrade.web.lti.vocabulary import CHOOSE_PATH, KEYS_PATH, LAUNCH_PATH, LOGIN_PATH
from fitgrade.web.people import Person, Role
from fitgrade.web.rendering import go, reader_language, render
from fitgrade.web.site import current_site
from generator.language import translatable, translate
from grader.course.gradebook.lti.accounts import LmsAccounts
from grader.course.gradebook.lti.columns import LmsColumns
from grader.course.gradebook.lti.contexts import Context
from grader.policy.standing import is_set_for
from grader.roster import Student
from grader.term.deciding import deciding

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
    "editing": translatable(
        "This course is not connected yet, and only an editing teacher can connect it. If you are "
        "one, add the activity and press Select content."
    ),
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
    if not (site.course.root / KEY_FILE).exists():
        # As after a restore, whose LMS courses may since have been disconnected.
        raise RefusedLaunchError("no-key")
    is_instructor = member.role == "instructor"
    is_unsure = is_instructor and checked.is_from_moodle
    edits = teachers.may_edit(_services(), checked) if is_unsure else is_instructor
    context = contexts.context_of(site.database, checked, may_offer=bool(edits))
    role, sets_columns = member.role, is_instructor
    if context and is_unsure:
        teacher = teachers.note_teacher(site.course, context, checked, edits)
        role = teacher.role or "student"
        sets_columns = teacher.role == teacher.shown_role == "instructor"
    if context and context.code and edits:
        page = render(
            "lti/bind.html", person=None, problems=[], code=context.code, title=checked.title
        )
        return page, 403
    if context is None or context.code:
        raise RefusedLaunchError("editing" if is_unsure else "course")
    if role is None or (checked.is_deep_linking and role != "instructor"):
        raise RefusedLaunchError("role")
    if checked.is_deep_linking:
        return render("lti/choose.html", person=None, problems=[], menu=menu(site, checked))
    return _enter(checked, context, role, sets_columns=sets_columns)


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


def _enter(
    checked: Launch, context: Context, role: Role, *, sets_columns: bool
) -> ResponseReturnValue:
    site, member = current_site(), checked.member
    student = _student(context, member) if role == "student" else None
    assignment = site.assignment(checked.assignment)
    if assignment and checked.column_url:
        if sets_columns:
            LmsColumns(site.database).assign(context, checked.column_url, assignment.name)
        else:
            columns.expect_column(site.database, context, checked.column_url, assignment.name)
    # A student could pair another link's date with this assignment, but not its column.
    is_ours = assignment and LmsColumns(site.database).is_for(
        context, checked.column_url, assignment.name
    )
    if student and assignment and is_ours and checked.due:
        with deciding(assignment, "the LMS") as decisions:
            decisions.note_lms_deadline(student, checked.due, is_live=True)
    sign_in(Person.of(student) if student else Person(role, member.label))
    account = LmsAccounts(site.database).of(context, member.subject)
    if role == "instructor" and account and account.role == "ta":  # lowered during this launch
        sign_in(Person("ta", member.label))
    site.workers.wake()
    if assignment is None or (student and not is_set_for(assignment, student)):
        return go("sign_in.home")
    return go("portal.assignment" if student else "staff.assignment", name=assignment.name)


def _student(context: Context, member: Member) -> Student:
    course = current_site().course
    store = LmsAccounts(course.gradebook.database)
    account = store.of(context, member.subject)
    if not (account and account.student):
        others = [each for each in _classmates(store, context) if each.subject != member.subject]
        accounts.link_known(course, context, [member, *others])
        account = store.of(context, member.subject)
    student = course.students_by_key.get((account and account.student) or "")
    if student is None:
        raise RefusedLaunchError("test-student" if member.is_test else "roster", member.label)
    if not student.active:
        raise RefusedLaunchError("inactive", member.label)
    return student


def _classmates(store: LmsAccounts, context: Context) -> list[Member]:
    """They show whether two accounts claim one id, which some LMSs let users type."""
    if not context.members_url:
        return []
    try:
        return fetch_students(store, _services(), context)
    except ServiceError as error:
        _log.warning("Matching a student by their launch alone. %s", error)
        return []


def _services() -> Services:
    services: Services = current_app.extensions["lti_services"]
    return services
