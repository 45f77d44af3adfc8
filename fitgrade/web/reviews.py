"""Looking for copies among the uploads. It reads the whole class, so it waits for a lull."""

import math
import time
from datetime import timedelta

from fitgrade.web.site import Site
from grader import copying
from grader.course.gradebook.database import now

LULL = timedelta(minutes=5)
LOOK_EVERY_SECONDS = 60


class Reviews:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._looked = -math.inf
        self._reviewed: dict[str, int] = {}
        """How many of each assignment's uploads were graded by then."""

    def step(self) -> None:
        if time.monotonic() - self._looked < LOOK_EVERY_SECONDS:  # every upload wakes the workers
            return
        self._looked = time.monotonic()
        quiet = self._site.course.gradebook.submissions.graded_uploads(now() - LULL)
        for name, graded in quiet.items():
            if self._reviewed.get(name) != graded and (assignment := self._site.assignment(name)):
                self._reviewed[name] = graded
                copying.review(assignment)
