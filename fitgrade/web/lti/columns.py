"""Which column of the LMS's gradebook takes which assignment's scores.

The LMS's own list says so, or an instructor's launch. A student's launch never does: it could
pair one link's column with another's assignment.
"""

from datetime import timedelta

from fitgrade.lms.http import ServiceError
from fitgrade.web.lti.services import Services
from fitgrade.web.lti.vocabulary import COLUMNS_SCOPE, text
from grader.course.gradebook.database import Database, now
from grader.course.gradebook.lti.columns import LmsColumns
from grader.course.gradebook.lti.contexts import Context, Contexts

RESOURCE_PREFIX = "fitgrade:"
LIST_EVERY = timedelta(minutes=5)
_CONTAINER = "application/vnd.ims.lis.v2.lineitemcontainer+json"


def expect_column(database: Database, context: Context, url: str, assignment: str) -> None:
    """Have the LMS asked soon, unless this is known already."""
    if not LmsColumns(database).is_for(context, url, assignment):
        Contexts(database).set_listed_at(context, None)


def is_listing_due(context: Context) -> bool:
    last = context.listed_at
    return last is None or not last <= now() < last + LIST_EVERY


def list_columns(database: Database, services: Services, context: Context) -> None:
    """Take up the columns that Deep Linking made, and drop those that were deleted."""
    if not context.columns_url:
        return
    Contexts(database).set_listed_at(context, now())
    problem = ""
    try:
        _adopt(database, context, _fetch(services, context))
    except ServiceError as error:
        problem = str(error)
    Contexts(database).set_problem(context, problem)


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
    store = LmsColumns(database)
    with database.transaction():
        known = store.resources(context)
        for url in known.keys() - listed.keys():
            store.remove(context, url)
        for url, resource in listed.items():
            if resource != known.get(url):
                if resource.startswith(RESOURCE_PREFIX):
                    store.assign(context, url, resource.removeprefix(RESOURCE_PREFIX))
                store.set_resource(context, url, resource)
