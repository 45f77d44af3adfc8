"""What of a batch is new, and storing that once."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Literal

from grader.course import Assignment
from grader.course.gradebook.database import now
from grader.course.gradebook.facts import Assigned, Renamed
from grader.course.gradebook.submissions import (
    Content,
    Submission,
    Upload,
    content_of,
    file_digests,
    oldest_first,
)
from grader.intake.model import Arrival
from grader.roster.model import id_key


def receive(
    assignment: Assignment, arrivals: Iterable[Arrival], by_hand: Collection[str] = ()
) -> list[Submission]:
    """Store the whole batch or none of it, and return what was new.

    ``by_hand`` holds the keys of the students to whom staff have just assigned a file.
    """
    gradebook, received_at = assignment.course.gradebook, now()
    with gradebook.transaction():
        ledger = _Ledger(assignment, by_hand)
        stored = (ledger.enter(arrival, received_at) for arrival in arrivals)
        return [submission for submission in stored if submission]


def store(
    assignment: Assignment, arrival: Arrival, received_at: datetime, upload: Upload | None = None
) -> Submission:
    """Store one attempt, even if the same files came before."""
    if arrival.submitted_at:
        arrival = replace(arrival, submitted_at=assignment.course.zoned(arrival.submitted_at))
    gradebook, owner = assignment.course.gradebook, _owner(assignment, arrival.student)
    return gradebook.submissions.add(
        assignment.name,
        arrival,
        owner,
        received_at,
        upload=upload,
        in_exam=assignment.settings.exam,
    )


def assign(assignment: Assignment, submission: Submission, student: str) -> Submission:
    """Give a stored submission to the student with this key. It then waits to be graded."""
    gradebook, owner = assignment.course.gradebook, _owner(assignment, student)
    with gradebook.transaction():
        gradebook.submissions.assign(submission.id, student, owner)
        fact = Assigned(submission=submission.id, source=submission.source)
        gradebook.journal.record(assignment.name, student, fact)
    return replace(submission, student=student, owner=owner)


class _Ledger:
    """What is stored already, so that grading the same folder again adds nothing."""

    def __init__(self, assignment: Assignment, by_hand: Collection[str]) -> None:
        self.assignment, self.by_hand = assignment, by_hand
        self._by_content: defaultdict[Content, dict[int, Submission]] = defaultdict(dict)
        self._latest: dict[str | None, Submission] = {}
        for submission in assignment.course.gradebook.submissions.all(assignment.name):
            if submission.corrects is None:
                self._note(submission)

    def enter(self, arrival: Arrival, received_at: datetime) -> Submission | None:
        """The submission, if it is new or now has its student."""
        content = content_of(arrival.notebook, file_digests(arrival.files))
        twins = list(self._by_content[content].values())
        if not any(self._repeats(arrival, twin) for twin in twins):
            arrival = self._with_stamp_doubted(arrival)
        if any(self._repeats(arrival, twin) for twin in twins):
            return None
        for twin in twins:
            match self._relation(arrival, twin):
                case "claims it":
                    return self._note(assign(self.assignment, twin, arrival.student or ""))
                case "is stored":
                    return None
        return self._note(store(self.assignment, arrival, received_at))

    def _with_stamp_doubted(self, arrival: Arrival) -> Arrival:
        """A copy carries its victim's stamp, and must not take the place of their work."""
        latest = self._latest.get(arrival.student)
        if not (arrival.by_stamp and latest and latest.source != arrival.source):
            return arrival
        doubt = (
            f"The name matches no student. The notebook was handed out to {arrival.student}, "
            "who has handed in already, so it may be a copy."
        )
        return replace(arrival, student=None, doubt=doubt, by_stamp=False)

    def _repeats(self, arrival: Arrival, twin: Submission) -> bool:
        """Whether the same files from the same student are the attempt that we have."""
        if twin.student != arrival.student:
            return False
        if arrival.student is None:
            return twin.source == arrival.source
        if arrival.submitted_at:
            return twin.submitted_at == self.assignment.course.zoned(arrival.submitted_at)
        if twin.late and twin.serial > 0 and arrival.order and not arrival.late:
            return False  # the LMS had the same files on time, or no longer calls them late
        latest = self._latest[arrival.student]
        if latest.content == twin.content:
            return True
        # Otherwise the student has gone back to an earlier version, or this is an old download.
        is_newer_upload = 0 < latest.serial < next(iter(arrival.order), 0)
        return latest.source != arrival.source and not is_newer_upload

    def _relation(
        self, arrival: Arrival, twin: Submission
    ) -> Literal["claims it", "is stored", "is apart"]:
        """What an arrival is to the same files under another name."""
        same_place = twin.source == arrival.source
        if twin.student == arrival.student:
            return "is apart"
        if arrival.student is None:
            return "is stored" if same_place else "is apart"
        if twin.student is None:
            is_renamed = bool(twin.files) and arrival.submitted_at is None and not arrival.late
            return "claims it" if same_place or is_renamed else "is apart"
        if arrival.student in self.by_hand:
            return "claims it" if same_place else "is apart"
        journal = self.assignment.course.gradebook.journal
        entries = journal.entries(self.assignment.name, twin.student)
        former_ids = (e.fact.former_id for e in entries.of(Renamed) if e.at > twin.received_at)
        if arrival.student in map(id_key, former_ids):
            return "is stored"  # under that id, by the student who had it then
        is_team = twin.owner is not None and twin.owner == _owner(self.assignment, arrival.student)
        was_assigned = entries.of(Assigned, submission=twin.id)
        return "is stored" if same_place and (is_team or was_assigned) else "is apart"

    def _note(self, submission: Submission) -> Submission:
        self._by_content[submission.content][submission.id] = submission
        latest = self._latest.get(submission.student, submission)
        self._latest[submission.student] = oldest_first([latest, submission])[-1]
        return submission


def _owner(assignment: Assignment, student: str | None) -> str | None:
    handout = student and assignment.course.gradebook.handouts.current(assignment.name, student)
    return handout.owner if handout else None
