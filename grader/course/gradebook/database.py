"""The SQLite file: connections, transactions and the format's version."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from generator.errors import UserError

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
FORMAT_VERSION = len(MIGRATIONS)
WAIT_SECONDS = 120


class LostGradebookError(UserError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"The gradebook is lost: {path} is missing or empty, though this course was in use. "
            "Restore a backup with `fitgrade restore FILE DIR`, or put the file back. To start "
            "afresh on purpose, with no work and no grades, move release/, feedback/ and lms/ out "
            "of the course."
        )


class Database:
    """Each thread has its own connection. The file is made when first used, and never again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.on_creation: Callable[[], object] = lambda: None
        """Called inside the transaction that makes the tables."""
        self._local = threading.local()
        self._existed = self.exists()

    def exists(self) -> bool:
        """Whether there is a file with anything in it. Asking makes none."""
        try:
            return self.path.stat().st_size > 0
        except FileNotFoundError:
            return False

    def check_present(self) -> None:
        """Raise if the file was there and is now gone, which an open connection does not notice."""
        if self._existed and not self.exists():
            raise LostGradebookError(self.path)

    def is_empty(self) -> bool:
        """Whether nothing was ever handed out, handed in or decided."""
        tables = ("handouts", "submissions", "journal")
        sql = " UNION ALL ".join(f"SELECT 1 FROM {table}" for table in tables)
        return not self.exists() or self.one(f"{sql} LIMIT 1") is None

    def execute(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        try:
            return self._connection().execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def one(self, sql: str, *parameters: object) -> Any:
        """The first row, or ``None``."""
        rows = self.execute(sql, *parameters).fetchall()
        return rows[0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with other writers waiting. An inner one joins the outer."""
        if self.execute("SELECT 1").connection.in_transaction:
            yield
            return
        connection = self.execute("BEGIN IMMEDIATE").connection
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            connection.rollback()
            raise

    def close(self) -> None:
        """This thread's connection. The next query opens it again."""
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            self.check_present()
            if not self.path.exists():
                self.path.touch(mode=0o600)
            connection = sqlite3.connect(self.path, timeout=WAIT_SECONDS, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            self._local.connection = connection
            try:
                self._migrate(connection)
            except BaseException:
                self.close()
                raise
            self._existed = True
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if self._version() < FORMAT_VERSION:
            with self.transaction():
                version = self._version()
                for script in MIGRATIONS[version:]:
                    # One statement at a time: executescript would commit halfway.
                    for statement in script.read_text(encoding="utf-8").split(";\n"):
                        connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                if version == 0:
                    self.on_creation()

    def _version(self) -> int:
        version: int = self.one("PRAGMA user_version")[0]
        if version > FORMAT_VERSION:
            raise UserError(
                f"{self.path} has format {version}, and this fitgrade reads up to "
                f"{FORMAT_VERSION}. Upgrade fitgrade."
            )
        return version

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        self.check_present()
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            advice = "What was stored is safe. Free some disk space and run the command again."
        elif name.startswith("SQLITE_BUSY"):
            advice = "Another command is writing to it. Run this one again when that is done."
        elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            advice = "Restore it from a backup, with `fitgrade restore`."
        elif name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            advice = "Check that you may write to it and to its folder."
        else:
            return error
        return UserError(f"{self.path}: {error}. {advice}")


def to_json(plain: object) -> str:
    return json.dumps(plain, separators=(",", ":"))


def now() -> datetime:
    return datetime.now(UTC)


def to_text(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat() if moment else None


def from_text(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
