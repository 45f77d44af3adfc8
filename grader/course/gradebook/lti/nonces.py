"""The launches that have been used."""

from datetime import timedelta

from grader.course.gradebook.database import Database, now, to_text


def use_nonce(database: Database, nonce: str, kept_for: timedelta) -> bool:
    """Record it. False if it was used before."""
    with database.transaction():
        database.execute("DELETE FROM lti_nonces WHERE expires_at < ?", to_text(now()))
        sql = "INSERT OR IGNORE INTO lti_nonces VALUES (?, ?)"
        return database.execute(sql, nonce, to_text(now() + kept_for)).rowcount == 1
