"""Grades and feedback into Canvas.

A grade and its tagged comment go in one request. So after any interruption, the last tag says
what we gave, and a grade that differs from it is a teacher's.
"""

from collections.abc import Collection
from dataclasses import dataclass

from fitgrade.lms.canvas.api import CanvasAssignment, RemoteAssignment, Submission
from fitgrade.lms.canvas.client import Form
from fitgrade.lms.canvas.grants import EXCUSED, take_on
from fitgrade.lms.canvas.notes import Tag, comment_form, last_tag
from fitgrade.lms.canvas.run import Run, by_student
from fitgrade.lms.comments import comment_lines
from fitgrade.lms.scores import scaled, score_text
from fitgrade.lms.student_files import feedback_files
from generator.errors import UserError
from grader.course import Assignment
from grader.course.generation import require_handed_out
from grader.policy import Grade, Standing, standings
from grader.policy.disclosure import require_feedback_released

_ROUNDING = 0.0051
"""Canvas may keep only two decimals."""


def push(
    assignment: Assignment, remote: RemoteAssignment, run: Run, overwrite: Collection[str] = ()
) -> None:
    """``overwrite`` holds the keys of students whose grade in Canvas is to yield to ours."""
    require_handed_out(assignment)
    require_feedback_released(assignment)
    maximum = _maximum(remote.facts)
    submissions = remote.submissions()
    listed = by_student(assignment, submissions, run)
    take_on(assignment, listed, run)
    pusher = _Pusher(assignment, remote, run, {each.user_id for each in submissions}, overwrite)
    for standing in standings(assignment):
        submission, grade = listed.get(standing.student.key), standing.grade
        if submission and not pusher.is_barred(standing, submission):
            value = EXCUSED if grade.status == "excused" else score_text(scaled(grade, maximum))
            with run.attending(standing.student):
                pusher.send(standing, value, submission)


@dataclass(frozen=True)
class _Pusher:
    assignment: Assignment
    remote: RemoteAssignment
    run: Run
    users: Collection[int]
    overwrite: Collection[str]

    def is_barred(self, standing: Standing, submission: Submission) -> bool:
        """Whether the rulebook has no grade for Canvas now. The run is told why."""
        reason = standing.why_no_lms_score(submission.submitted_at, takes_excusals=True)
        if reason:
            kept = "" if (held := _entered(submission)) is None else f"; Canvas keeps {held}"
            self.run.left_out.add(standing.student, reason + kept)
        return bool(reason)

    def send(self, standing: Standing, value: str, submission: Submission) -> None:
        grade, text = standing.grade, "\n".join(comment_lines(standing))
        files = feedback_files(standing) if value != EXCUSED else {}
        # By the pages' names only: their bytes differ between machines that say the same.
        tag = Tag.of(value, "\n".join([text, *files]), {})
        if not self._is_wanted(grade, tag, submission):
            return
        if not self.run.dry:
            # The list may be minutes old by now, and a teacher at work in Canvas.
            submission = self.remote.submission(submission.user_id)
            if self.is_barred(standing, submission) or not self._is_wanted(grade, tag, submission):
                return
            form = self._grade_form(value, submission)
            if self._last(submission) != tag:
                form = {**form, **comment_form(self.remote, submission, text, files, tag)}
            self._check(grade, value, self.remote.update(submission.user_id, form))
        held = _entered(submission)
        was = "" if held is None or _same(held, value) else f"{held} → "
        self.run.done.append(f"{grade.student.id} ({was}{value})")

    @property
    def _is_lateness_ours(self) -> bool:
        settings = self.assignment.settings
        return bool(settings.due and settings.late.per_day)

    def _last(self, submission: Submission) -> Tag | None:
        return last_tag(submission, self.users, notebook=False)

    def _is_wanted(self, grade: Grade, tag: Tag, submission: Submission) -> bool:
        """Whether Canvas lacks this grade and has no teacher's. The run is told if it has."""
        student, held, last = grade.student, _entered(submission), self._last(submission)
        if _same(held, tag.subject):
            is_doubled = bool(self._is_lateness_ours and submission.points_deducted)
            is_wanted = last != tag or (is_doubled and tag.subject != EXCUSED)
            self.run.unchanged += not is_wanted
            return is_wanted
        is_ours = _same(held, last.subject if last else None)
        is_for_missing = submission.grader_id is None and held not in (None, EXCUSED)
        if is_ours or is_for_missing or student.key in self.overwrite:
            return True
        self.run.left_out.add(
            f"{student.id} (Canvas {held or 'blank'}, ours {tag.subject})",
            "their grade was set in Canvas. To replace it, pass --overwrite STUDENT",
        )
        return False

    def _grade_form(self, value: str, submission: Submission) -> Form:
        if value == EXCUSED:
            return {"submission[excuse]": "true"}
        form = {"submission[posted_grade]": value}
        if self._is_lateness_ours and (submission.late or submission.points_deducted):
            form["submission[late_policy_status]"] = "none"
        return form

    def _check(self, grade: Grade, value: str, result: Submission) -> None:
        who, held = grade.student.id, _entered(result)
        if not _same(held, value):
            self.run.failures += 1
            self.run.notes.append(f"{who}: we sent {value}, but Canvas has {held}. Check it there.")
        elif result.points_deducted and value != EXCUSED:
            again = " on top of our penalty. Turn its late policy off" * self._is_lateness_ours
            self.run.failures += self._is_lateness_ours
            self.run.notes.append(
                f"{who}: Canvas took off {result.points_deducted:g} for lateness{again}."
            )


def _maximum(facts: CanvasAssignment) -> float:
    if not facts.points_possible or facts.grading_type in ("pass_fail", "not_graded"):
        raise UserError(f"{facts.name!r} is not marked in points in Canvas. Give it some there.")
    if facts.group_category_id and not facts.grade_group_students_individually:
        raise UserError(
            f"In {facts.name!r}, one student's grade would replace their whole group's. In Canvas, "
            'tick "Assign Grades to Each Student Individually".'
        )
    return facts.points_possible


def _entered(submission: Submission) -> str | None:
    """The grade as it was given, before Canvas's own late policy."""
    if submission.excused:
        return EXCUSED
    if submission.score is None:
        return None
    return score_text(submission.score + (submission.points_deducted or 0))


def _same(one: str | None, other: str | None) -> bool:
    try:
        return abs(float(one or "") - float(other or "")) < _ROUNDING
    except ValueError:
        return one == other
