"""The registrations. Every hosted Canvas has one issuer, so the client id is part of the key."""

import json
import sqlite3
from dataclasses import dataclass, replace

from fitgrade.lms.http import origin
from generator.errors import UserError
from grader.course.gradebook.database import Database, to_json


@dataclass(frozen=True)
class Platform:
    issuer: str
    client_id: str
    deployments: tuple[str, ...]
    login_url: str
    keys_url: str
    token_url: str
    audience: str
    """Of the assertion that is traded for a token."""
    sites: tuple[str, ...]
    """Where else its services are: a school's Canvas is not on the hosts that sign in."""
    id: int = 0

    def owns(self, url: str) -> bool:
        """Whether a token, or a signed message, may go there."""
        known = (self.login_url, self.token_url, *self.sites)
        return origin(url) is not None and origin(url) in map(origin, known)


def canvas_preset(site: str) -> dict[str, str]:
    """Hosted by Instructure. Its beta and test copies are platforms of their own."""
    stage = next((f"{s}." for s in ("beta", "test") if f".{s}.instructure.com" in site.lower()), "")
    sso = f"https://sso.{stage}canvaslms.com"
    return {
        "issuer": f"https://canvas.{stage}instructure.com",
        "login_url": f"{sso}/api/lti/authorize_redirect",
        "keys_url": f"{sso}/api/lti/security/jwks",
        "token_url": f"{sso}/login/oauth2/token",
    }


def moodle_preset(site: str) -> dict[str, str]:
    site = site.rstrip("/")
    return {
        "issuer": site,
        "login_url": f"{site}/mod/lti/auth.php",
        "keys_url": f"{site}/mod/lti/certs.php",
        "token_url": f"{site}/mod/lti/token.php",
    }


def register(database: Database, platform: Platform) -> Platform:
    """Registering it again replaces its addresses, and adds to its deployments and sites."""
    for url in (platform.login_url, platform.keys_url, platform.token_url, *platform.sites):
        if origin(url) is None:
            raise UserError(
                f"{url!r} is not an https address. LTI needs one, except on this machine. Give "
                "it in full, as in https://lms.example.edu."
            )
    if not all((platform.client_id, *platform.deployments)):
        raise UserError("The client id or a deployment id is blank. Copy them from the LMS.")
    with database.transaction():
        for known in platforms(database):
            if (known.issuer, known.client_id) == (platform.issuer, platform.client_id):
                platform = replace(
                    platform,
                    id=known.id,
                    deployments=tuple(dict.fromkeys(known.deployments + platform.deployments)),
                    sites=tuple(dict.fromkeys(known.sites + platform.sites)),
                )
        (number,) = database.one(
            "INSERT INTO lti_platforms VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO "
            "UPDATE SET (deployments, login_url, keys_url, token_url, audience, sites) = "
            "(excluded.deployments, excluded.login_url, excluded.keys_url, excluded.token_url, "
            "excluded.audience, excluded.sites) RETURNING id",
            *(platform.id or None, platform.issuer, platform.client_id),
            *(to_json(platform.deployments), platform.login_url, platform.keys_url),
            *(platform.token_url, platform.audience, to_json(platform.sites)),
        )
    return replace(platform, id=number)


def platforms(database: Database) -> list[Platform]:
    return [_platform(row) for row in database.execute("SELECT * FROM lti_platforms ORDER BY id")]


def platform_numbered(database: Database, number: int) -> Platform | None:
    return next((each for each in platforms(database) if each.id == number), None)


def _platform(row: sqlite3.Row) -> Platform:
    fields = dict(row)
    fields.update({name: tuple(json.loads(row[name])) for name in ("deployments", "sites")})
    return Platform(**fields)
