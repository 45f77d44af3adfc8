"""The registrations. Every hosted Canvas has one issuer, so the client id is part of the key."""

import json
import sqlite3
from dataclasses import dataclass, replace
from typing import Any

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


@dataclass(frozen=True)
class Platforms:
    database: Database

    def all(self) -> list[Platform]:
        rows = self.database.execute("SELECT * FROM lti_platforms ORDER BY id")
        return [_platform(row) for row in rows]

    def get(self, number: int) -> Platform | None:
        return next((each for each in self.all() if each.id == number), None)

    def save(self, platform: Platform) -> Platform:
        """Saving it again replaces its addresses, and adds to its deployments and sites."""
        with self.database.transaction():
            for known in self.all():
                if (known.issuer, known.client_id) == (platform.issuer, platform.client_id):
                    platform = replace(
                        platform,
                        id=known.id,
                        deployments=tuple(dict.fromkeys(known.deployments + platform.deployments)),
                        sites=tuple(dict.fromkeys(known.sites + platform.sites)),
                    )
            (number,) = self.database.one(
                "INSERT INTO lti_platforms VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO "
                "UPDATE SET (deployments, login_url, keys_url, token_url, audience, sites) = "
                "(excluded.deployments, excluded.login_url, excluded.keys_url, excluded.token_url, "
                "excluded.audience, excluded.sites) RETURNING id",
                *(platform.id or None, platform.issuer, platform.client_id),
                *(to_json(platform.deployments), platform.login_url, platform.keys_url),
                *(platform.token_url, platform.audience, to_json(platform.sites)),
            )
        return replace(platform, id=number)

    def remove(self, number: int) -> bool:
        """Delete it with its courses. False if there is none."""
        return self.database.execute("DELETE FROM lti_platforms WHERE id = ?", number).rowcount > 0


def _platform(row: sqlite3.Row) -> Platform:
    lists: dict[str, Any] = {
        name: tuple(json.loads(row[name])) for name in ("deployments", "sites")
    }
    return Platform(**(dict(row) | lists))
