"""What an entry of the journal can say. A value of ``None`` withdraws the earlier entry."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from generator.plain import Plain


class Fact(BaseModel):
    """Stored as its ``kind``, its subject, and its other fields as JSON (a single one bare)."""

    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_inf_nan="constants")
    kind: ClassVar[str]
    subject_field: ClassVar[str] = ""

    def stored(self) -> tuple[str, Plain]:
        """The subject and the value."""
        fields = self.model_dump(mode="json")
        subject = str(fields.pop(self.subject_field, ""))
        return subject, fields if len(fields) > 1 else next(iter(fields.values()))

    @staticmethod
    def read(kind: str, subject: str, value: Plain) -> "Fact":
        cls = _KINDS[kind]
        names = [name for name in cls.model_fields if name != cls.subject_field]
        fields = value if isinstance(value, dict) else {names[0]: value}
        return cls.model_validate({**fields, cls.subject_field: subject})


class Marked(Fact):
    """One answer of one submission was marked by hand."""

    kind, subject_field = "mark", "answer"
    answer: str
    submission: int
    points: float | None
    max_points: float
    before: float | None = None


class Total(Fact):
    """The whole score was set by hand."""

    kind = "total"
    score: float | None
    out_of: float | None = None


class Comment(Fact):
    """For the student to read, on one answer or, with none, on the whole."""

    kind, subject_field = "comment", "answer"
    answer: str
    text: str | None


class Extension(Fact):
    kind = "extension"
    until: datetime | None


class LmsDeadline(Fact):
    """The deadline that an LMS shows this student."""

    kind = "lms_deadline"
    until: datetime | None


class Excusal(Fact):
    kind = "excusal"
    excused: bool | None


class HandedIn(Fact):
    """When, by the staff's word, a submission was handed in."""

    kind, subject_field = "handed_in", "submission"
    submission: int
    moment: datetime | None


class LmsTime(Fact):
    """When, by an LMS whose download has no times, the student last handed in."""

    kind = "lms_time"
    moment: datetime


class Guess(BaseModel):
    """A choice or yes/no that was marked."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    answer: str
    question: str
    choice: str
    credit: float = Field(ge=0, le=1)
    is_true: bool


class LmsGuess(Fact):
    """An LMS that runs the grader itself had shown the student this mark by then."""

    kind = "lms_guess"
    guess: Guess
    shown_by: datetime


class Chosen(Fact):
    """This submission counts in place of all that have come so far."""

    kind = "chosen"
    submission: int | None


class SetAside(Fact):
    """This submission is kept, but is not graded and does not count."""

    kind, subject_field = "set_aside", "submission"
    submission: int
    is_aside: bool


class Settled(Fact):
    """This submission's marks stand, although they were held for this cause."""

    kind, subject_field = "settled", "cause"
    cause: str
    submission: int
    is_settled: bool


class Granted(Fact):
    """More attempts. Grants add up."""

    kind = "attempts"
    count: int


class Release(Fact):
    """For the whole class."""

    kind, subject_field = "release", "what"
    what: Literal["feedback", "solutions"]
    is_out: bool | None
    was_due: bool = False
    """The class's time was up, so a later `due` cannot take it back."""


class Redraw(Fact):
    """New data, and for a make-up perhaps an opening time of its own."""

    kind, subject_field = "redraw", "purpose"
    purpose: Literal["", "make-up"]
    draw: int
    opens: datetime | None
    was_shown: bool = False
    """The solution to their earlier data had been released."""


class Regrade(Fact):
    """For the class, how many students changed; for each of them, how."""

    kind, subject_field = "regrade", "way"
    way: Literal["", "undo"]
    students: int = 0
    edition: int | None = None
    """The one that was adopted for all notebooks, or with ``is_declined`` for later ones only."""
    is_declined: bool = False
    before: str = ""
    after: str = ""
    answers: tuple[str, ...] = ()


class Correction(Fact):
    """The staff's copy, ``submission``, is graded in place of the ``original``."""

    kind, subject_field = "correction", "original"
    original: int
    submission: int | None = None
    deduction: float = 0


class Assigned(Fact):
    """A submission was given to this student by hand."""

    kind, subject_field = "assignment", "submission"
    submission: int
    source: str


class Renamed(Fact):
    kind = "renamed"
    former_id: str


class Moved(Fact):
    """To another team, or with none to working alone, after the hand-out."""

    kind = "moved"
    team: str


_KINDS = {cls.kind: cls for cls in Fact.__subclasses__()}
