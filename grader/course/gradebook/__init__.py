"""The course's one SQLite file. It holds facts; grades follow from them and today's policy."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from grader.course.gradebook.database import Database
from grader.course.gradebook.handouts import Handouts
from grader.course.gradebook.journal import Journal
from grader.course.gradebook.replaced import Replaced
from grader.course.gradebook.results import Results
from grader.course.gradebook.submissions import Submissions


class Gradebook:
    """The file is made when first used."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self.transaction = self.database.transaction
        self.handouts = Handouts(self.database)
        self.submissions = Submissions(self.database)
        self.results = Results(self.database)
        self.replaced = Replaced(self.database)
        self.journal = Journal(self.database)

    def set_lms_times(self, assignment: str, times: Mapping[str, datetime]) -> None:
        """When each student last handed in, from an LMS whose download does not say."""
        with self.transaction():
            for student, moment in times.items():
                if self.journal.value(assignment, student, "lms_time") != moment.isoformat():
                    self.journal.record(assignment, student, "lms_time", moment.isoformat())
