"""Signing in by a private link, and out."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from fitgrade.web.access import current_person, is_enrolled, public, sign_in, sign_out
from fitgrade.web.guards import limit_rate
from fitgrade.web.rendering import go, render
from fitgrade.web.site import current_site
from grader.course.gradebook.access import Tokens

blueprint = Blueprint("sign_in", __name__)


@blueprint.get("/")
@public
def home() -> ResponseReturnValue:
    if person := current_person():
        return go("staff.home" if person.is_staff else "portal.home")
    return go("sign_in.form")


@blueprint.get("/sign-in")
@public
def form() -> str:
    """A link's token follows its ``#``, which no browser sends: no log or mail scanner has it."""
    return render("sign_in.html", refused=False)


@blueprint.post("/sign-in")
@public
def enter() -> ResponseReturnValue:
    # A token has 192 bits, so guesses need no limit, and one would let a prankster lock all out.
    token = request.form.get("link", "").rpartition("#")[2].strip()
    database = current_site().database
    links = Tokens(database, "links")
    if (person := links.holder(token)) and is_enrolled(person):
        limit_rate("sign-in", 30, 600, who=person)
        with database.transaction():
            if links.holder(token):  # unless it was revoked this instant
                sign_in(person)
        return go("sign_in.home")
    return render("sign_in.html", refused=True), 403


@blueprint.post("/sign-out")
@public
def leave() -> ResponseReturnValue:
    sign_out()
    return go("sign_in.form")
