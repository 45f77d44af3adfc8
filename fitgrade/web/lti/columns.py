"""Which column of the LMS's gradebook takes which assignment's scores.

The LMS's own list says so, or an instructor's launch. A student's launch never does: it could
pair one link's column with another's assignment.
"""

from datetime import timedelta

from fitgrade.lms.http import ServiceError
from fitgrade.web.lti.contexts import Context
from fitgrade.web.lti.services import Services
from fitgrade.web.lti.vocabulary import COLUMNS_SCOPE, text
from grader.course.gradebook.database import Database, from_text, now, to_text

RESOURCE_PREFIX = "fitgrade:"
LIST_EVERY = timedelta(minutes=5)
_CONTAINER = "application/vnd.ims.lis.v2.lineitemcontainer+json"


def set_column(database: Database, context: Context, url: str, assignment: str) -> None:
    database.execute(
        "INSERT INTO lti_columns VALUES (NULL, ?, ?, ?, NULL) ON CONFLICT (context, url) "
        "DO UPDATE SET assignment = excluded.assignment",
        *(context.id, url, assignment),
    )


def expect_column(database: Database, context: Context, url: str, assignment: str) -> None:
    """Have the LMS asked soon, unless this is known already."""
    sql = "SELECT 1 FROM lti_columns WHERE context = ? AND url = ? AND assignment = ?"
    if not database.one(sql, context.id, url, assignment):
        database.execute("UPDATE lti_contexts SET listed_at = NULL WHERE id = ?", context.id)


def is_listing_due(context: Context) -> bool:
    last = from_text(context.listed_at)
    return last is None or not last <= now() < last + LIST_EVERY


def list_columns(database: Database, services: Services, context: Context) -> None:
    """Take up the columns that Deep Linking made, and drop those that were deleted."""
    if not context.columns_url:
        return
    database.execute(
        "UPDATE lti_contexts SET listed_at = ? WHERE id = ?", to_text(now()), context.id
    )
    problem = ""
    try:
        _adopt(database, context, _fetch(services, context))
    except ServiceError as error:
        problem = str(error)
    database.execute("UPDATE lti_contexts SET problem = ? WHERE id = ?", problem, context.id)


def _fetch(services: Services, context: Context) -> dict[str, str]:
    """Each column's resourceId, by its address."""
    what = "its gradebook's columns"
    found: dict[str, str] = {}
    for page in services.pages(
        context.platform, COLUMNS_SCOPE, context.columns_url, _CONTAINER, what
    ):
        if not isinstance(page, list):
            raise ServiceError(f"The LMS gave something other than a list for {what}.")
        found |= {text(each, "id"): text(each, "resourceId") for each in page if text(each, "id")}
    return found


def _adopt(database: Database, context: Context, listed: dict[str, str]) -> None:
    place = "WHERE context = ? AND url = ?"
    with database.transaction():
        sql = "SELECT url, resource FROM lti_columns WHERE context = ? AND resource IS NOT NULL"
        known = dict(database.execute(sql, context.id).fetchall())
        for url in known.keys() - listed.keys():
            database.execute(f"DELETE FROM lti_columns {place}", context.id, url)
        for url, resource in listed.items():
            if resource != known.get(url):
                if resource.startswith(RESOURCE_PREFIX):
                    set_column(database, context, url, resource.removeprefix(RESOURCE_PREFIX))
                sql = f"UPDATE lti_columns SET resource = ? {place}"
                database.execute(sql, resource, context.id, url)
