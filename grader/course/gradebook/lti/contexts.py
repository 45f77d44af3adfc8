"""The LMS courses that are bound to this course, or are offered for it."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from grader.course.gradebook.database import Database, from_text, now, to_text
from grader.course.gradebook.lti.platforms import Platform, Platforms

CODE_LIFETIME = timedelta(days=1)
_AT = "platform = ? AND deployment = ? AND context = ?"


class ContextKey(NamedTuple):
    platform: int
    deployment: str
    context: str


@dataclass(frozen=True)
class Context:
    id: int
    platform: Platform
    deployment: str
    context: str
    """The LMS's own id for it."""
    title: str
    code: str | None
    """What would bind it. ``None`` once it is bound."""
    offered_by: str
    offered_at: datetime
    members_url: str
    columns_url: str
    listed_at: datetime | None
    """When its columns were last asked for."""
    problem: str


@dataclass(frozen=True)
class Contexts:
    database: Database

    def bound(self) -> list[Context]:
        return self._where("code IS NULL")

    def get(self, key: ContextKey) -> Context | None:
        """Bound, or only offered."""
        return next(iter(self._where(_AT, *key)), None)

    def offer(self, key: ContextKey, title: str, who: str) -> Context:
        """Give it a code, unless it has a fresh one or is bound."""
        with self.database.transaction():
            self._expire_codes()
            self.database.execute(
                "INSERT OR IGNORE INTO lti_contexts (platform, deployment, context, title, code, "
                "offered_by, offered_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(*key, title, secrets.token_hex(5), who, to_text(now())),
            )
            return self._where(_AT, *key)[0]

    def with_code(self, code: str) -> Context | None:
        self._expire_codes()
        return next(iter(self._where("code = ?", code)), None)

    def bind(self, context: Context) -> None:
        self.database.execute("UPDATE lti_contexts SET code = NULL WHERE id = ?", context.id)

    def remove(self, number: int) -> bool:
        """Delete it with its accounts and columns. False if there is none."""
        return self.database.execute("DELETE FROM lti_contexts WHERE id = ?", number).rowcount > 0

    def set_services(self, key: ContextKey, members_url: str, columns_url: str) -> None:
        """A blank address leaves the one that is known."""
        for column, url in (("members_url", members_url), ("columns_url", columns_url)):
            if url:
                sql = f"UPDATE lti_contexts SET {column} = ? WHERE {_AT} AND {column} != ?"
                self.database.execute(sql, url, *key, url)

    def set_listed_at(self, context: Context, moment: datetime | None) -> None:
        sql = "UPDATE lti_contexts SET listed_at = ? WHERE id = ?"
        self.database.execute(sql, to_text(moment), context.id)

    def set_problem(self, context: Context, problem: str) -> None:
        sql = "UPDATE lti_contexts SET problem = ? WHERE id = ?"
        self.database.execute(sql, problem, context.id)

    def _expire_codes(self) -> None:
        sql = "DELETE FROM lti_contexts WHERE code IS NOT NULL AND offered_at < ?"
        self.database.execute(sql, to_text(now() - CODE_LIFETIME))

    def _where(self, condition: str, *parameters: object) -> list[Context]:
        sql = f"SELECT * FROM lti_contexts WHERE {condition} ORDER BY id"
        rows = [dict(row) for row in self.database.execute(sql, *parameters)]
        platforms = {each.id: each for each in Platforms(self.database).all()} if rows else {}
        for row in rows:
            row.update({name: from_text(row[name]) for name in ("offered_at", "listed_at")})
            row["platform"] = platforms[row["platform"]]
        return [Context(**row) for row in rows]
