"""What the LMS is to be told of a grade. Any post but a final score would erase the one it has."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlsplit

from grader.course import Assignment
from grader.course.gradebook.database import now, to_json
from grader.policy import Grade, Standing

MEDIA_TYPE = "application/vnd.ims.lis.v1.score+json"
_CANVAS_OPTIONS = "https://canvas.instructure.com/lti/submission"


@dataclass(frozen=True)
class Due:
    score: str | None = None
    """The part of the post that follows from the grade, as JSON."""
    why_none: str = ""


def score_due(assignment: Assignment | None, key: str | None) -> Due:
    if assignment is None:
        return Due(why_none="the assignment is gone, or cannot be loaded")
    student = assignment.students_by_key.get(key or "")
    if student is None:
        return Due(why_none="the account is of no student whom the assignment is set for")
    standing = Standing.of(assignment, student)
    grade = standing.grade
    if reason := standing.why_no_lms_score():
        return Due(why_none=reason)
    if not grade.max_score:
        return Due(why_none="the assignment is worth 0 points")
    score: dict[str, object] = {"scoreGiven": grade.score, "scoreMaximum": grade.max_score}
    if moment := _handed_in(assignment, grade):
        score["submission"] = {"submittedAt": _written(moment)}
    return Due(to_json(score))


def score_post(score: str, subject: str, stamp: datetime) -> bytes:
    """With no comment, since Canvas piles them up. The feedback is behind the link."""
    post = {
        "userId": subject,
        **json.loads(score),
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",
        "timestamp": _written(stamp),
        _CANVAS_OPTIONS: {"new_submission": False},
    }
    return to_json(post).encode()


def scores_url(column_url: str) -> str:
    parts = urlsplit(column_url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/scores").geturl()


def _handed_in(assignment: Assignment, grade: Grade) -> datetime | None:
    """No later than the deadline, where we have charged for lateness or forgiven it."""
    if (attempt := grade.counted) is None:
        return None
    moment = attempt.came_at
    if moment > now():  # a time that staff mistyped, which Canvas would refuse
        moment = attempt.original.received_at
    is_settled = assignment.settings.late.per_day or attempt.days_late == 0 or grade.overridden
    return min(moment, assignment.due) if assignment.due and is_settled else moment


def _written(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")
