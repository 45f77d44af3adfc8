"""The parts of Canvas's API that we use."""

import mimetypes
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel, ValidationError

from fitgrade.lms.canvas.client import TOKEN_VARIABLE, Client, Form
from fitgrade.lms.http import ServiceError
from fitgrade.lms.titles import is_called
from generator.errors import UserError
from grader.course import Assignment, Course


class User(BaseModel):
    id: int
    name: str
    sis_user_id: str | None = None
    login_id: str | None = None
    email: str | None = None


class CanvasAssignment(BaseModel):
    id: int
    name: str
    points_possible: float | None = None
    grading_type: str = "points"
    published: bool = True
    post_manually: bool = False
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = None


class Attachment(BaseModel):
    display_name: str
    size: int | None = None
    url: str = ""


class Comment(BaseModel):
    id: int
    author_id: int | None = None
    comment: str | None = None


class Version(BaseModel):
    attempt: int | None = None
    submitted_at: AwareDatetime | None = None
    late: bool = False
    attachments: list[Attachment] = []


class Submission(Version):
    user_id: int
    cached_due_date: AwareDatetime | None = None
    """This student's own."""
    late_policy_status: str | None = None
    seconds_late: float = 0
    grader_id: int | None = 0
    """``None`` for a score that Canvas's policy on missing work wrote."""
    score: float | None = None
    points_deducted: float | None = None
    excused: bool | None = None
    submission_history: list[Version] = []
    submission_comments: list[Comment] = []


class _Slot(BaseModel):
    upload_url: str
    upload_params: dict[str, str | int | bool | None] = {}


class _File(BaseModel):
    id: int


M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class RemoteAssignment:
    client: Client
    path: str
    facts: CanvasAssignment

    def submissions(self) -> list[Submission]:
        """One for each student, with those who sent nothing, and with every attempt and comment."""
        query = "include[]=submission_history&include[]=submission_comments"
        items = self.client.pages(f"{self.path}/submissions?{query}")
        return list({s.user_id: s for s in (_read(Submission, item) for item in items)}.values())

    def submission(self, user: int) -> Submission:
        path = f"{self.path}/submissions/{user}?include[]=submission_comments"
        return _read(Submission, self.client.get(path))

    def update(self, user: int, form: Form) -> Submission:
        return _read(Submission, self.client.send("PUT", f"{self.path}/submissions/{user}", form))

    def download(self, attachment: Attachment) -> bytes:
        content = self.client.download(attachment.url) if attachment.url else None
        # A sign-in page in place of the file must not be taken for the student's work.
        if content is None or attachment.size not in (None, len(content)):
            raise ServiceError("Canvas did not send the whole of their file; pull again")
        return content

    def attach(self, user: int, name: str, content: bytes) -> int:
        """Upload a file for a comment to this student, and return its id."""
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        form = {"name": name, "size": str(len(content)), "content_type": kind}
        path = f"{self.path}/submissions/{user}/comments/files"
        slot = _read(_Slot, self.client.send("POST", path, form))
        given = {
            key: "" if value is None else str(value) for key, value in slot.upload_params.items()
        }
        return _read(_File, self.client.upload(slot.upload_url, given, name, content)).id


@dataclass(frozen=True)
class RemoteCourse:
    client: Client
    path: str

    def students(self) -> list[User]:
        items = self.client.pages(f"{self.path}/users?enrollment_type[]=student&include[]=email")
        return list({user.id: user for user in (_read(User, item) for item in items)}.values())

    def assignment(self, ours: Assignment) -> RemoteAssignment:
        listed = [_read(CanvasAssignment, a) for a in self.client.pages(f"{self.path}/assignments")]
        number, names = ours.settings.canvas_id, [ours.name, ours.title]
        found = [a for a in listed if (a.id == number if number else is_called(a.name, names))]
        if len(found) != 1:
            choices = "; ".join(f"{each.id} ({each.name})" for each in found or listed) or "none"
            raise UserError(
                f"Canvas has {'several assignments' if found else 'no assignment'} called "
                f"{number or ours.title!r}. Set `canvas_id` in {ours.path} to one of: {choices}"
            )
        if not found[0].published:
            raise UserError(f"{found[0].name!r} is not published in Canvas. Publish it first.")
        return RemoteAssignment(self.client, f"{self.path}/assignments/{found[0].id}", found[0])


@contextmanager
def connect(course: Course) -> Iterator[RemoteCourse]:
    url = course.settings.canvas_url.strip()
    found = re.fullmatch(r"(https?://[\w.:\[\]-]+)/courses/(\d+)([/?#].*)?", url, re.IGNORECASE)
    if not found:
        raise UserError(
            f"{course.root / 'course.toml'} does not say where the course is in Canvas. Copy its "
            'address from your browser, as canvas_url = "https://canvas.example.edu/courses/123".'
        )
    try:
        with closing(Client(found[1], os.environ.get(TOKEN_VARIABLE, "").strip())) as client:
            yield RemoteCourse(client, f"/api/v1/courses/{found[2]}")
    except ServiceError as error:
        raise UserError(
            f"{error}. Check `canvas_url` in course.toml, and that the token is a teacher's in "
            "that course."
        ) from None


def _read(model: type[M], plain: Any) -> M:
    try:
        return model.model_validate(plain)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "the whole"
        raise UserError(
            f"Canvas sent a {model.__name__} that fitgrade cannot read (at {field}). Check "
            "`canvas_url` in course.toml, or use Canvas's files instead."
        ) from None
