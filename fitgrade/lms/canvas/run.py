"""What the Canvas commands share: whose a submission is, and an account of what was done."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from fitgrade.lms.canvas.api import Submission
from fitgrade.lms.http import ServiceError
from fitgrade.lms.outbox import LeftOut
from generator.errors import UserError
from grader.course import Assignment
from grader.roster import Student
from grader.roster.search import describe


@dataclass
class Run:
    """Filled in as the work goes on, so that it can be shown even if the connection is lost."""

    dry: bool = False
    done: list[str] = field(default_factory=list)
    unchanged: int = 0
    left_out: LeftOut = field(default_factory=LeftOut)
    notes: list[str] = field(default_factory=list)
    failures: int = 0

    @contextmanager
    def attending(self, student: Student) -> Iterator[None]:
        """A refusal for one student does not stop the others."""
        try:
            yield
        except ServiceError as error:
            self.fail(student, str(error))

    def fail(self, student: Student, reason: str) -> None:
        self.left_out.add(student, reason)
        self.failures += 1


def by_student(
    assignment: Assignment, submissions: Sequence[Submission], run: Run
) -> dict[str, Submission]:
    """By the student's key. Only Canvas's own user id links the two."""
    students: dict[str, Student] = {}
    for student in assignment.course.students:
        user = student.aliases.get("canvas_id")
        if user and students.setdefault(user, student) is not student:
            raise UserError(
                f"roster.csv gives the canvas_id {user} to both "
                f"{describe([students[user], student])}. Mend it there."
            )
    if not students:
        raise UserError("roster.csv has no canvas_id column. Run `fitgrade canvas roster` first.")
    found = {}
    for submission in submissions:
        if known := students.get(str(submission.user_id)):
            found[known.key] = submission
        elif submission.submitted_at:
            reason = "handed in, but not in roster.csv; run `fitgrade canvas roster`"
            run.left_out.add(f"Canvas user {submission.user_id}", reason)
    for student in assignment.students:
        if student.key not in found:
            run.left_out.add(student, "Canvas does not list them for this assignment")
    return found
