"""Storing what arrives, once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from grader.course import Assignment
from grader.course.gradebook.database import now
from grader.course.gradebook.submissions import Submission, file_digests, oldest_first
from grader.intake.model import Arrival

LEFT_OUT = "Links, or files with unsafe names, were left out: "
Content = tuple[tuple[str, str], ...]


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


def store(assignment: Assignment, arrival: Arrival, received_at: datetime) -> Submission:
    """Store one attempt, even if the same files came before."""
    if arrival.submitted_at:
        arrival = replace(arrival, submitted_at=assignment.course.zoned(arrival.submitted_at))
    if arrival.left_out and not arrival.problem:
        arrival = replace(arrival, problem=f"{LEFT_OUT}{', '.join(arrival.left_out[:10])}")
    owner = _owner(assignment, arrival.student)
    return assignment.course.gradebook.submissions.add(assignment.name, arrival, owner, received_at)


def assign(
    assignment: Assignment, submission: Submission, student: str, why: str = ""
) -> Submission:
    """Give a stored submission to the student with this key. It then waits to be graded."""
    gradebook, owner = assignment.course.gradebook, _owner(assignment, student)
    with gradebook.transaction():
        gradebook.submissions.assign(submission.id, student, owner)
        gradebook.journal.record(
            assignment.name,
            student,
            "assignment",
            submission.source,
            subject=str(submission.id),
            why=why,
        )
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
        content = _content(arrival.notebook, file_digests(arrival.files))
        twins = list(self._by_content[content].values())
        if any(self._repeats(arrival, twin) for twin in twins):
            return None
        latest = self._latest.get(arrival.student)
        if arrival.by_stamp and latest and latest.source != arrival.source:
            # A copy carries its victim's stamp, and must not take the place of their work.
            doubt = (
                f"The name matches no student. The notebook was handed out to {arrival.student}, "
                "who has handed in already, so it may be a copy."
            )
            doubted = replace(arrival, student=None, doubt=doubt, by_stamp=False)
            return self.enter(doubted, received_at)
        for twin in twins:
            same_place = twin.source == arrival.source
            is_moved = (
                same_place and arrival.student in self.by_hand and twin.student != arrival.student
            )
            is_renamed = bool(content) and arrival.submitted_at is None and not arrival.late
            is_claimed = twin.student is None and (same_place or is_renamed)
            if arrival.student and (is_moved or is_claimed):
                return self._note(assign(self.assignment, twin, arrival.student))
            if same_place and twin.student != arrival.student and self._is_settled(twin, arrival):
                return None
        return self._note(store(self.assignment, arrival, received_at))

    def _repeats(self, arrival: Arrival, twin: Submission) -> bool:
        if twin.student != arrival.student:
            return False
        if arrival.student is None:
            return twin.source == arrival.source
        if arrival.submitted_at:
            return twin.submitted_at == self.assignment.course.zoned(arrival.submitted_at)
        # The file that we last read has changed back to an earlier version: a new attempt.
        latest = self._latest[arrival.student]
        is_latest = _content(latest.notebook, latest.files) == _content(twin.notebook, twin.files)
        is_newer_upload = 0 < latest.serial < next(iter(arrival.order), 0)
        return is_latest or (latest.source != arrival.source and not is_newer_upload)

    def _is_settled(self, twin: Submission, arrival: Arrival) -> bool:
        """Whether this very file is rightly stored under another name: a teammate's, or by hand."""
        if arrival.student is None or twin.student is None:
            return arrival.student is None
        journal = self.assignment.course.gradebook.journal
        by_hand = journal.value(self.assignment.name, twin.student, "assignment", str(twin.id))
        is_team = twin.owner is not None and twin.owner == _owner(self.assignment, arrival.student)
        return is_team or by_hand is not None

    def _note(self, submission: Submission) -> Submission:
        self._by_content[_content(submission.notebook, submission.files)][submission.id] = (
            submission
        )
        latest = self._latest.get(submission.student, submission)
        self._latest[submission.student] = oldest_first([latest, submission])[-1]
        return submission


def _content(notebook: str | None, digests: Mapping[str, str]) -> Content:
    """The files, whatever the notebook is called."""
    return tuple(sorted(("" if name == notebook else name, each) for name, each in digests.items()))


def _owner(assignment: Assignment, student: str | None) -> str | None:
    handout = student and assignment.course.gradebook.handouts.current(assignment.name, student)
    return handout.owner if handout else None
