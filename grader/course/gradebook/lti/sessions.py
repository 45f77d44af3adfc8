"""Signing people out of the site when what let them in has changed."""

from grader.course.gradebook.database import Database


def end_sessions(database: Database, role: str, subject: str | None) -> None:
    database.execute("DELETE FROM sessions WHERE role = ? AND subject = ?", role, subject)


def end_all_sessions(database: Database) -> None:
    database.execute("DELETE FROM sessions")
