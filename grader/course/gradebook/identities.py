"""Who each student's key stands for, and moving all that is stored under a key."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from grader.course.gradebook.database import Database, to_json
from grader.roster.model import Student, id_key


@dataclass(frozen=True)
class Identities:
    database: Database

    def all(self) -> dict[str, Student]:
        """By key. Each has only what says who they are: no team, language or ``active``."""
        rows = self.database.execute("SELECT key, id, name, email, aliases FROM identities")
        return {
            key: Student(spelt, name, email, aliases=json.loads(aliases))
            for key, spelt, name, email, aliases in rows
        }

    def remember(self, students: Iterable[Student]) -> None:
        with self.database.transaction():
            for each in students:
                self.database.execute(
                    "INSERT OR REPLACE INTO identities VALUES (?, ?, ?, ?, ?)",
                    *(each.key, each.id, each.name, each.email, to_json(dict(each.aliases))),
                )

    def forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.database.execute("DELETE FROM identities WHERE key = ?", key)

    def with_records(self) -> set[str]:
        """The keys under which anything is stored."""
        selects = [
            f"SELECT DISTINCT {column} FROM {table} WHERE {condition}"
            for table, column, condition in self._places()
            if column not in ("owner", "taken_for")
        ]
        return {row[0] for row in self.database.execute(" UNION ".join(selects)) if row[0]}

    def handed(self, key: str) -> list[str]:
        """The assignments for which this student was given data."""
        sql = "SELECT DISTINCT assignment FROM handouts WHERE student = ?"
        return [row[0] for row in self.database.execute(sql, key)]

    def move(self, new_ids: Mapping[str, str]) -> None:
        """Move each key's records to its new id, all at once, so that two can change places."""
        moves = {old: id_key(new) for old, new in new_ids.items() if old != id_key(new)}
        # No key holds a space, and no team's name starts with one.
        steps = [(old, f" {old}") for old in moves] + [(f" {o}", new) for o, new in moves.items()]
        with self.database.transaction():
            for table, column, condition in self._places():
                sql = f"UPDATE {table} SET {column} = ? WHERE {column} = ? AND {condition}"
                for before, after in steps:
                    self.database.execute(sql, after, before)
            self._rename_in_evidence(new_ids)
            for move in moves.items():
                self.database.execute("INSERT INTO renames VALUES (?, ?)", *move)

    def renames(self) -> int:
        """How often anyone's records were moved."""
        return int(self.database.one("SELECT count(*) FROM renames")[0])

    def times_vacated(self, key: str) -> int:
        """How often records were moved away from this key."""
        return int(self.database.one("SELECT count(*) FROM renames WHERE old = ?", key)[0])

    def _places(self) -> list[tuple[str, str, str]]:
        """Each table and column that holds students' keys, and the condition for those rows.

        The schema is asked, so that a later table needs only a column ``student`` or ``owner``.
        """
        rows = self.database.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND c.name IN ('student', 'owner', 'taken_for')"
        )
        tokens = [(table, "subject", "role = 'student'") for table in ("links", "sessions")]
        return [*((table, column, "TRUE") for table, column in rows), *tokens]

    def _rename_in_evidence(self, new_ids: Mapping[str, str]) -> None:
        """A classmate's flag names the student by id, in its text too."""
        sql = "SELECT rowid, detail, other FROM evidence WHERE other IS NOT NULL"
        for row, detail, other in self.database.execute(sql).fetchall():
            if new := new_ids.get(id_key(other)):
                text = re.sub(rf"(?<![\w.]){re.escape(other)}(?!\w|\.\d)", new, detail)
                update = "UPDATE evidence SET detail = ?, other = ? WHERE rowid = ?"
                self.database.execute(update, text, new, row)
