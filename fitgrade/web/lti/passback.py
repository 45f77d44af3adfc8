"""Keeping the outbox moving: behind the site, or once from the command line."""

import math
import time
from functools import cache

from fitgrade.web.lti.columns import is_listing_due, list_columns
from fitgrade.web.lti.outbox import Outbox
from fitgrade.web.lti.services import Services
from fitgrade.web.site import Site
from grader.course import Assignment, Course
from grader.course.gradebook.lti.contexts import Contexts
from grader.course.gradebook.lti.scores import LmsScores

FILL_EVERY_SECONDS = 60
"""Grades also change with the course's files, and when a student's time is up."""
REST_PER_SECOND_OF_WORK = 20
"""Comparing every grade takes a while, and at a deadline the uploads come first."""


class Passback:
    def __init__(self, site: Site, services: Services) -> None:
        self._site, self._services = site, services
        self._version: int | None = None
        self._filled = self._rests_until = -math.inf

    def step(self) -> bool:
        """Whether there may be more to send at once."""
        database = self._site.database
        contexts = Contexts(database).bound()
        if not contexts:
            return False
        outbox = Outbox(database, self._services, self._site.assignment)
        if (start := time.monotonic()) >= self._rests_until:
            for context in filter(is_listing_due, contexts):
                list_columns(database, self._services, context)
                self._version = None
            version = LmsScores(database).gradebook_version()
            if version != self._version or start - self._filled > FILL_EVERY_SECONDS:
                self._version, self._filled, before = version, start, time.thread_time()
                outbox.fill()
                self._rests_until = start + REST_PER_SECOND_OF_WORK * (time.thread_time() - before)
        return outbox.send_next()


def send_now(course: Course, *, again: bool) -> None:
    """Try each score that is due. The site may be running meanwhile."""

    @cache
    def assignment(name: str) -> Assignment | None:
        return course.assignment(name) if name in course.assignment_names() else None

    database, services = course.gradebook.database, Services(course.root)
    LmsScores(database).hurry(again=again)
    for context in Contexts(database).bound():
        list_columns(database, services, context)
    outbox = Outbox(database, services, assignment)
    outbox.fill()
    # Bounded, since a slow failure can outlast the wait that it sets for the others.
    for _ in range(LmsScores(database).count()):
        if not outbox.send_next():
            break
