"""Grading for a look, with nothing stored."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from grader.course import Assignment, Course
from grader.course.generation import require_handed_out
from grader.course.gradebook import Gradebook


@dataclass(frozen=True, eq=False)
class _TrialCourse(Course):
    scratch: Path

    @property
    def feedback_folder(self) -> Path:
        return self.scratch / "feedback"

    @cached_property
    def gradebook(self) -> Gradebook:
        return Gradebook(self.scratch / "gradebook.sqlite")


@contextmanager
def on_trial(assignment: Assignment) -> Iterator[Assignment]:
    """The assignment on a copy of the gradebook, which lasts as long as the block."""
    require_handed_out(assignment)
    course = assignment.course
    course.students  # noqa: B018 - whatever a changed roster moves must move in the real gradebook
    with tempfile.TemporaryDirectory(prefix="fitgrade-trial-") as folder:
        trial = _TrialCourse(course.root, course.settings, Path(folder))
        course.gradebook.database.execute("VACUUM INTO ?", str(trial.scratch / "gradebook.sqlite"))
        with closing(trial.gradebook.database):
            yield replace(assignment, course=trial)
