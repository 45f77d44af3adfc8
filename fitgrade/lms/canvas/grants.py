"""What teachers have granted single students in Canvas: more time, and excusals."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from fitgrade.lms.canvas.api import Submission
from fitgrade.lms.canvas.notes import last_tag
from fitgrade.lms.canvas.run import Run
from grader.course import Assignment
from grader.course.gradebook.facts import LmsDeadline
from grader.policy.decisions import Decisions
from grader.term.deciding import deciding

EXCUSED = "EX"


def take_on(
    assignment: Assignment, listed: Mapping[str, Submission], run: Run, *, excusals: bool = False
) -> None:
    """Record each student's deadline in Canvas and, if asked, their excusal."""
    users = {each.user_id for each in listed.values()}
    with deciding(assignment, "Canvas") as decisions:
        for key, student in assignment.students_by_key.items():
            if submission := listed.get(key):
                due = _deadline(decisions, key, submission, users)
                decisions.note_lms_deadline(student, due, is_live=True)
                last = last_tag(submission, users, notebook=False)
                if excusals and not (last and last.subject == EXCUSED):
                    decisions.note_lms_excusal(student, bool(submission.excused))
    if decisions.concerned:
        run.notes.append(
            f"Deadlines and excusals taken from Canvas: {len(decisions.concerned)}. "
            f"`fitgrade history {assignment.name}` lists them."
        )


def _deadline(
    decisions: Decisions, key: str, submission: Submission, users: Collection[int]
) -> datetime | None:
    """Their due date there, or the time of work whose lateness a teacher forgave or cut."""
    status, handed_in = submission.late_policy_status, submission.submitted_at
    dates = [submission.cached_due_date]
    if status == "late" and submission.seconds_late:
        dates.append(handed_in and handed_in - timedelta(seconds=submission.seconds_late))
    # `push` itself sets "none", and always with a tagged comment.
    elif status == "extended" or (
        status == "none" and not last_tag(submission, users, notebook=False)
    ):
        dates.append(handed_in)
    else:
        # Canvas forgets the status at the next attempt, and our own comment hides whose it was.
        assignment = decisions.assignment
        known = assignment.course.gradebook.journal.entries(assignment.name, key).last(LmsDeadline)
        times = (each.submitted_at for each in (*submission.submission_history, submission))
        dates += [each for each in times if known and each == known.fact.until]
    return max(filter(None, dates), default=None)
