"""Which LMS courses are this course.

One deployment serves a whole school, so a valid launch proves little. An instructor's launch from
a new LMS course gets a code, and only someone at the server's command line can accept it.
"""

import secrets
from dataclasses import dataclass, replace
from datetime import timedelta

from fitgrade.web.lti.launches import Launch
from fitgrade.web.lti.platforms import Platform, platforms
from fitgrade.web.lti.vocabulary import GRADES_CLAIM, MEMBERS_CLAIM, line, part, text
from generator.errors import UserError
from grader.course.gradebook.database import Database, now, to_text

CODE_LIFETIME = timedelta(days=1)
_PLACE = "platform = ? AND deployment = ? AND context = ?"


@dataclass(frozen=True)
class Context:
    id: int
    platform: Platform
    deployment: str
    context: str
    title: str
    code: str | None
    offered_by: str
    offered_at: str
    members_url: str
    columns_url: str
    listed_at: str | None
    problem: str


def bound_contexts(database: Database) -> list[Context]:
    return _contexts(database, "code IS NULL")


def context_of(database: Database, launch: Launch) -> Context | None:
    """``None`` unless it is bound. What the launch says of its services is kept."""
    _note_services(database, launch)
    return next(iter(_contexts(database, f"code IS NULL AND {_PLACE}", *_place(launch))), None)


def offer(database: Database, launch: Launch) -> str:
    """The code that would bind the launch's LMS course."""
    title = line(launch.context, "title") or line(launch.context, "id")
    with database.transaction():
        _expire_codes(database)
        database.execute(
            "INSERT OR IGNORE INTO lti_contexts (platform, deployment, context, title, code, "
            "offered_by, offered_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(*_place(launch), title, secrets.token_hex(5), launch.member.label, to_text(now())),
        )
        _note_services(database, launch)
        return _contexts(database, _PLACE, *_place(launch))[0].code or ""


def offered(database: Database, code: str) -> Context:
    _expire_codes(database)
    if found := _contexts(database, "code = ?", code.strip().lower()):
        return found[0]
    raise UserError(
        f"No LMS course has the code {code!r}; a code lasts a day. Open fitgrade from your course "
        "in the LMS, as its instructor, and use the code on that page."
    )


def bind(database: Database, context: Context) -> None:
    database.execute("UPDATE lti_contexts SET code = NULL WHERE id = ?", context.id)


def unbind(database: Database, number: int) -> None:
    _forget(database, "lti_contexts", number, "LMS course")


def unregister(database: Database, number: int) -> None:
    _forget(database, "lti_platforms", number, "platform")


def _forget(database: Database, table: str, number: int, noun: str) -> None:
    with database.transaction():
        if not database.execute(f"DELETE FROM {table} WHERE id = ?", number).rowcount:
            raise UserError(f"There is no {noun} {number}. `fitgrade lti status` lists them.")
        database.execute("DELETE FROM sessions")  # a session does not say how it began


def _note_services(database: Database, launch: Launch) -> None:
    for column, url in (
        ("members_url", text(part(launch.claims, MEMBERS_CLAIM), "context_memberships_url")),
        ("columns_url", text(part(launch.claims, GRADES_CLAIM), "lineitems")),
    ):
        if url:
            sql = f"UPDATE lti_contexts SET {column} = ? WHERE {_PLACE} AND {column} != ?"
            database.execute(sql, url, *_place(launch), url)


def _expire_codes(database: Database) -> None:
    sql = "DELETE FROM lti_contexts WHERE code IS NOT NULL AND offered_at < ?"
    database.execute(sql, to_text(now() - CODE_LIFETIME))


def _place(launch: Launch) -> tuple[int, str, str]:
    return launch.platform.id, launch.claim("deployment_id"), text(launch.context, "id")


def _contexts(database: Database, condition: str, *parameters: object) -> list[Context]:
    sql = f"SELECT * FROM lti_contexts WHERE {condition} ORDER BY id"
    rows = database.execute(sql, *parameters).fetchall()
    by_number = {each.id: each for each in platforms(database)} if rows else {}
    return [replace(Context(**row), platform=by_number[row["platform"]]) for row in rows]
