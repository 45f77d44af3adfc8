"""What the students of an assignment may see so far. Every route to them asks here."""

from dataclasses import dataclass

from grader.course import Assignment
from grader.course.gradebook.journal import EVERYONE
from grader.policy import Grade


@dataclass(frozen=True)
class Disclosure:
    feedback: bool = True
    """Scores, verdicts and diagnoses."""
    solutions: bool = False
    """Expected values and the worked solution."""

    def to(self, assignment: Assignment, grade: Grade) -> "Disclosure":
        """A release reaches a student only when their own time is up."""
        return Disclosure(not assignment.settings.exam) if grade.open_until else self


def disclosure(assignment: Assignment) -> Disclosure:
    def is_released(subject: str) -> bool:
        journal = assignment.course.gradebook.journal
        return bool(journal.value(assignment.name, EVERYONE, "release", subject))

    solutions = is_released("solutions")
    feedback = not assignment.settings.exam or solutions or is_released("feedback")
    return Disclosure(feedback, solutions)
