"""The one way in which a front door changes a grade."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.course import Assignment
from grader.course.gradebook.journal import EVERYONE
from grader.feedback import refresh_pages
from grader.policy.decisions import Decisions


@contextmanager
def deciding(assignment: Assignment, who: str | None = None, why: str = "") -> Iterator[Decisions]:
    """Check and record the block's decisions, all or none, then refresh the pages they concern."""
    assignment.exercises  # noqa: B018 - nothing is recorded under a solution that cannot load
    decisions = Decisions(assignment, who, why)
    with assignment.course.gradebook.transaction():
        yield decisions
    refresh_pages(assignment, None if EVERYONE in decisions.concerned else decisions.concerned)
