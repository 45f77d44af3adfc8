"""Deep Linking: the links that an instructor can put into the LMS."""

import secrets
from dataclasses import dataclass

from fitgrade.web.lti.columns import RESOURCE_PREFIX
from fitgrade.web.lti.keys import tool_key
from fitgrade.web.lti.launches import Launch, RefusedLaunchError
from fitgrade.web.lti.platforms import owns
from fitgrade.web.lti.vocabulary import (
    CLAIM,
    LAUNCH_PATH,
    LINKING_CLAIM,
    VERSION,
    Json,
    items,
    part,
    text,
)
from fitgrade.web.site import Site
from grader.course import Assignment

CHOOSING_SECONDS = 1800
_LINK = "ltiResourceLink"


@dataclass(frozen=True)
class LinkChoice:
    assignment: Assignment | None
    """``None`` is the course's front page."""
    reply: str


@dataclass(frozen=True)
class Menu:
    """Each reply is signed beforehand, so that choosing needs no session inside the LMS's frame."""

    return_url: str
    choices: list[LinkChoice]
    cancel: str


def menu(site: Site, launch: Launch) -> Menu:
    settings = part(launch.claims, f"{LINKING_CLAIM}deep_linking_settings")
    return_url = text(settings, "deep_link_return_url")
    if not owns(launch.platform, return_url):
        raise RefusedLaunchError("return", return_url)
    if _LINK not in items(settings, "accept_types"):
        raise RefusedLaunchError("message", f"this place takes no {_LINK}")
    key = tool_key(site.course.root)

    def reply(*links: Json) -> str:
        claims = {
            "iss": launch.platform.client_id,
            "aud": launch.platform.issuer,
            "nonce": secrets.token_urlsafe(24),
            f"{CLAIM}deployment_id": launch.claim("deployment_id"),
            f"{CLAIM}message_type": "LtiDeepLinkingResponse",
            f"{CLAIM}version": VERSION,
            f"{LINKING_CLAIM}content_items": links,
        }
        echo = {f"{LINKING_CLAIM}data": settings["data"]} if "data" in settings else {}
        return key.sign(claims | echo, CHOOSING_SECONDS)

    choices = [LinkChoice(each, reply(_link(site, each))) for each in (*site.assignments(), None)]
    return Menu(return_url, choices, reply())


def _link(site: Site, assignment: Assignment | None) -> Json:
    """With no deadline: the LMS would take off for lateness again."""
    link: dict[str, object] = {
        "type": _LINK,
        "title": assignment.title if assignment else site.course.title,
        "url": site.address.url + LAUNCH_PATH,
        "window": {"targetName": "_blank"},
    }
    if assignment:
        link["custom"] = {"assignment": assignment.name}
    if assignment and assignment.max_score:
        link["lineItem"] = {
            "label": assignment.title,
            "scoreMaximum": assignment.max_score,
            "resourceId": RESOURCE_PREFIX + assignment.name,
        }
    return link
