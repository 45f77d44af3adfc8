"""Our comments in Canvas. Each ends in a tag, so Canvas itself is the record of what was sent."""

import hashlib
import html
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fitgrade.lms.canvas.api import RemoteAssignment, Submission
from fitgrade.lms.canvas.client import Form

NOTEBOOK = "notebook"
_TAG = re.compile(r"\[fitgrade (\S+) ([0-9a-f]{12})\]")


@dataclass(frozen=True)
class Tag:
    subject: str
    """`NOTEBOOK`, or the grade that came with the comment."""
    digest: str

    @classmethod
    def of(cls, subject: str, text: str, files: Mapping[str, bytes]) -> "Tag":
        parts = [text.encode(), *files.values()]
        digest = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts))
        return cls(subject, digest.hexdigest()[:12])


def last_tag(submission: Submission, students: Collection[int], *, notebook: bool) -> Tag | None:
    """Of the last notebook or the last grade that we sent. What a student wrote does not count."""
    tags = [
        Tag(*found)
        for comment in sorted(submission.submission_comments, key=lambda each: each.id)
        if comment.author_id not in students
        for found in _TAG.findall(comment.comment or "")
    ]
    return next((tag for tag in reversed(tags) if (tag.subject == NOTEBOOK) == notebook), None)


def comment_form(
    remote: RemoteAssignment,
    submission: Submission,
    text: str,
    files: Mapping[str, bytes],
    tag: Tag,
) -> Form:
    """Uploads the files. Nobody sees them until the form is sent."""
    ids = [str(remote.attach(submission.user_id, *file)) for file in files.items()]
    form: dict[str, str | list[str]] = {
        "comment[text_comment]": _as_text(f"{text}\n\n[fitgrade {tag.subject} {tag.digest}]"),
        "comment[file_ids][]": ids,
    }
    return form | ({"comment[attempt]": str(submission.attempt)} if submission.attempt else {})


def _as_text(comment: str) -> str:
    """Canvas parses a comment as HTML, but shows one that has no tag as it was sent."""
    escaped = html.escape(comment, quote=False)
    return comment if escaped == comment else "<p>" + escaped.replace("\n", "<br>\n") + "</p>"
