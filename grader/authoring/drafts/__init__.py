"""Starting an exercise of one's own: from a draft, from another exercise, or from a notebook."""

from grader.authoring.drafts.files import (
    ExerciseDraft,
    blank_draft,
    check_free,
    copied_draft,
    write_draft,
)
from grader.authoring.drafts.notebook import notebook_draft

__all__ = [
    "ExerciseDraft",
    "blank_draft",
    "check_free",
    "copied_draft",
    "notebook_draft",
    "write_draft",
]
