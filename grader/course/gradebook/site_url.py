"""Where the site was last served, for making links."""

from grader.course.gradebook.database import Database


def store_site_url(database: Database, url: str) -> None:
    database.execute("INSERT OR REPLACE INTO site VALUES (1, ?)", url)


def stored_site_url(database: Database) -> str | None:
    row = database.one("SELECT url FROM site")
    return str(row[0]) if row else None
