"""What an LMS's administrator enters."""

import json
from urllib.parse import urlsplit

from fitgrade.lms.http import origin
from fitgrade.web.address import Address
from fitgrade.web.lti.vocabulary import (
    CHOOSE_PATH,
    COLUMNS_SCOPE,
    DUE_FIELD,
    KEYS_PATH,
    LAUNCH_PATH,
    LOGIN_PATH,
    MEMBERS_SCOPE,
    SCORE_SCOPE,
)
from generator.errors import UserError

_SCOPES = (SCORE_SCOPE, COLUMNS_SCOPE, MEMBERS_SCOPE)


def instructions(lms: str, title: str, address: Address) -> str:
    if origin(address.url) is None:
        raise UserError(
            f"LTI needs https, and the site is at {address.url}. Put it behind a TLS proxy, and "
            "give that address with --url."
        )
    if lms == "canvas":
        return json.dumps(_canvas(title, address.url), indent=2, ensure_ascii=False)
    fields = _moodle(title, address.url) if lms == "moodle" else _other(address.url)
    width = max(map(len, fields))
    return "\n".join(f"{name:{width}}  {value}" for name, value in fields.items())


def _canvas(title: str, url: str) -> dict[str, object]:
    choosing = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": url + CHOOSE_PATH}
    placements = [
        {"placement": "assignment_selection", **choosing},
        {"placement": "link_selection", **choosing},
        {
            "placement": "course_navigation",
            "message_type": "LtiResourceLinkRequest",
            "windowTarget": "_blank",
            "default": "disabled",
        },
    ]
    return {
        "title": title,
        "description": "Notebooks, feedback and grades, by fitgrade",
        "oidc_initiation_url": url + LOGIN_PATH,
        "target_link_uri": url + LAUNCH_PATH,
        "public_jwk_url": url + KEYS_PATH,
        "scopes": _SCOPES,
        "custom_fields": {
            "canvas_user_id": "$Canvas.user.id",
            DUE_FIELD: "$Canvas.assignment.dueAt.iso8601",
        },
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(url).hostname,
                "privacy_level": "public",
                "settings": {"text": title, "placements": placements},
            }
        ],
    }


def _moodle(title: str, url: str) -> dict[str, str]:
    return {
        "Tool name": title,
        "Tool URL": url + LAUNCH_PATH,
        "LTI version": "LTI 1.3",
        "Public key type": "Keyset URL",
        "Public keyset": url + KEYS_PATH,
        "Initiate login URL": url + LOGIN_PATH,
        "Redirection URI(s)": url + LAUNCH_PATH,
        "Tool configuration usage": "Show in activity chooser and as a preconfigured tool",
        "Default launch container": "New window",
        "Supports Deep Linking": "yes",
        "Content Selection URL": url + CHOOSE_PATH,
        "Assignment and Grade Services": "use for grade sync",
        "Names and Role Provisioning": "use to retrieve members' information",
        "Share launcher's name and email": "Always",
        "Accept grades from the tool": "As specified in Deep Linking definition",
    }


def _other(url: str) -> dict[str, str]:
    return {
        "Login URL": url + LOGIN_PATH,
        "Redirect URI": url + LAUNCH_PATH,
        "Target link URI": url + LAUNCH_PATH,
        "Deep Linking target": url + CHOOSE_PATH,
        "Public key set": url + KEYS_PATH,
        "Scopes": " ".join(_SCOPES),
        "Share": "the name, e-mail and student number (lis_person_sourcedid)",
        "Open in": "a new window",
    }
