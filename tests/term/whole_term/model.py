"""The manual's rules, written again with no code of the product's: what each student should get.

Where the manual leaves a choice, the model allows each of the outcomes.
"""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import combinations
from zoneinfo import ZoneInfo

from tests.term.whole_term.editing import Editions

DUE = datetime(2027, 3, 14, 17, tzinfo=ZoneInfo("Europe/Istanbul"))
DAY = timedelta(days=1)
FULL = 10
REAL = {"right": FULL, "slip": 8, "poor": 4}
LESSER = {"no values": 0, "unreadable": 0, "another's": 5, "blank": 0}
"""With no real work, the first of these kinds counts."""
POINTS = REAL | LESSER
USES_AN_ATTEMPT = {*REAL, "no values"}
TEAMS = {"ada": "red", "bora": "red", "cem": "blue", "dora": "green"}
"""Invented students. Dora joins later, if at all."""
PENDING, MISSING, UNREADABLE, EXCUSED = "pending", "missing", "unreadable", "excused"
"""An outcome is one of these, or a final score."""


@dataclass(frozen=True)
class Settings:
    exam: bool = False
    counts: str = "last"
    per_day: float | None = None
    teams: bool = False
    has_due: bool = True
    attempts: int | None = None

    @property
    def most_attempts(self):
        return self.attempts or (math.inf if self.exam else 3)


@dataclass(frozen=True)
class Work:
    sender: str
    kind: str
    route: str
    made: datetime
    """When it was saved and handed in. No two are made at once."""
    content: bytes = field(repr=False)
    handout: bytes = field(repr=False)
    taken_in: datetime | None = None
    is_timed: bool = True
    place: str | None = None
    """Files of one place are surely in order: at one path, or numbered by one LMS."""
    is_marked_late: bool = False
    was_warned: bool = False
    """The site said that it was late, and would count only if it scored more."""
    is_optional: bool = False
    """The gradebook may leave it out."""

    @property
    def came(self):
        return self.made if self.is_timed else self.taken_in

    def is_surely_after(self, other):
        """The allowed answers. Moodle's files have their times only from a worksheet."""
        is_same_place = self.place is not None and self.place == other.place
        is_sure = is_same_place or self.made > other.taken_in
        if self.is_timed and other.is_timed and "moodle" not in (self.route, other.route):
            return {True}
        return {is_sure, is_sure or other.is_timed}  # an LMS took that one in at its time


@dataclass
class Model:
    """What the course knows. A backup is a copy of it."""

    settings: Settings
    ids: dict = field(default_factory=dict)
    left: set = field(default_factory=set)
    handouts: dict = field(default_factory=dict)
    """Each student's notebooks, oldest first."""
    works: list = field(default_factory=list)
    passed_over: set = field(default_factory=set)
    """Works in whose place staff chose another."""
    chosen_among: set = field(default_factory=set)
    withdrawn: dict = field(default_factory=dict)
    """For each handout, when a redraw after a release last ended work on its data."""
    were_solutions_out: bool = False
    extensions: dict = field(default_factory=dict)
    lms_dates: dict = field(default_factory=dict)
    excused: set = field(default_factory=set)
    released: set = field(default_factory=set)
    release_changes: list = field(default_factory=list)
    """The times of the first release, its withdrawal, the next release, and so on."""
    editions: Editions = field(default_factory=Editions)

    @property
    def students(self):
        return [name for name in self.ids if name not in self.left]

    def team(self, name):
        if not self.settings.teams:
            return [name]
        return [each for each in self.ids if TEAMS[each] == TEAMS[name]]

    def works_of(self, name):
        return [each for each in self.works if each.sender in self.team(name)]

    def has(self, work):
        return any((each.made, each.sender) == (work.made, work.sender) for each in self.works)

    def take_in(self, work, now, **how):
        if not self.has(work):
            is_repeat = any(each.content == work.content for each in self.works_of(work.sender))
            was_warned = work.route == "site" and self.penalty(work) > 0
            how = {"is_optional": is_repeat, "was_warned": was_warned, **how}
            self.works.append(replace(work, **how, taken_in=now))

    def learn_dates(self, dates):
        for name in dates.keys() & self.students:
            self.lms_dates[name] = max(dates[name], self.lms_dates.get(name, DUE))

    # Time, and what may be seen

    def deadline(self, name):
        own = (self.extensions, self.lms_dates)
        dates = [each.get(member, DUE) for member in self.team(name) for each in own]
        return max(DUE, *dates) if self.settings.has_due else None

    def has_time(self, name, moment):
        return self.settings.has_due and moment <= self.deadline(name)

    def sees_solutions(self, name, now):
        return "solutions" in self.released and not self.has_time(name, now)

    def sees_score(self, name, now):
        return not self.settings.exam or bool(self.released and not self.has_time(name, now))

    def were_results_out(self, name, moment):
        is_released = sum(each < moment for each in self.release_changes) % 2
        return bool(is_released) and not self.has_time(name, moment)

    def may_release(self, now):
        """The allowed answers to whether `release` goes through without --anyway."""
        if self.settings.has_due:
            return {not any(self.has_time(n, now) for n in self.students if n not in self.excused)}
        has_real = any(w.kind in REAL and w.sender in self.students for w in self.works)
        return {True} if has_real else {False, bool(self.works or self.released)}

    def is_on_withdrawn_data(self, work):
        is_own = work.kind not in ("another's", "unreadable")
        return is_own and work.handout in self.withdrawn

    def site_takes(self, work):
        """The allowed answers to whether the site accepts this upload."""
        name, earlier = work.sender, self.works_of(work.sender)
        if work.kind in ("blank", "another's") or self.is_on_withdrawn_data(work):
            return {False}
        used = {w.content for w in earlier if w.route == "site" and w.kind in USES_AN_ATTEMPT}
        is_closed = (
            self.were_results_out(name, work.made)
            or (self.days_late(work) and self.settings.per_day is None)
            or len(used) >= self.settings.most_attempts
        )
        is_repeat = any(each.content == work.content for each in earlier)
        return {not is_closed, not is_closed or is_repeat}

    # Scores

    def days_late(self, work):
        due = self.deadline(work.sender)
        return max(0, math.ceil((work.made - due) / DAY)) if due and work.is_timed else 0

    def penalty(self, work):
        return min(1, (self.settings.per_day or 0) * self.days_late(work))

    def score(self, work):
        return round(self.editions.points(work) * (1 - self.penalty(work)), 4)

    def is_late_by_unknown_time(self, work):
        has_time = self.has_time(work.sender, work.taken_in)
        return bool(work.is_marked_late and self.settings.per_day and not has_time)

    def is_after_release(self, work):
        is_spoilt = self.is_on_withdrawn_data(work) and work.came > self.withdrawn[work.handout]
        return is_spoilt or self.were_results_out(work.sender, work.came)

    def displaces(self, work, score):
        """Whether real work takes the place of older work with this score."""
        is_free = self.settings.counts == "last" and not (self.penalty(work) or work.was_warned)
        return is_free or self.score(work) > score

    def outcomes(self, name):
        if name in self.excused:
            return {EXCUSED}
        works = [each for each in self.works_of(name) if each not in self.passed_over]
        # Work older than some that staff had before them is passed over too, if its time shows so.
        seen = [each.came for each in self.works_of(name) if each in self.chosen_among]
        older = [w for w in works if seen and w not in self.chosen_among and w.made < max(seen)]
        optional = [each for each in works if each.is_optional or each in older]
        return {
            outcome
            for count in range(len(optional) + 1)
            for dropped in combinations(optional, count)
            for outcome in self._of([each for each in works if each not in dropped])
        }

    def _of(self, works):
        real = sorted((each for each in works if each.kind in REAL), key=lambda each: each.made)
        if not real:
            return self._of_no_real_work(works)
        fair = [each for each in real if not self.is_after_release(each)]
        if not fair:
            return {PENDING}
        outcomes, first = self._of_fair_work(fair), min(each.came for each in fair)
        held = [self.score(each) for each in real if each.came < first]
        if any(score < each for score in outcomes - {PENDING} for each in held):
            outcomes.add(PENDING)  # staff could still accept what came before the withdrawal
        return outcomes

    def _of_fair_work(self, works):
        unsure = [each for each in works if self.is_late_by_unknown_time(each)]
        counted = None
        for work in works:
            if work not in unsure and (not counted or self.displaces(work, self.score(counted))):
                counted = work
        if not counted:
            return {PENDING}
        # It is final if each work that scores more was surely followed by one that displaces it.
        free = [each for each in works if each not in unsure and self.displaces(each, FULL)]
        answers = [
            [later.is_surely_after(work) for later in free if later.made > work.made]
            for work in works
            if self.score(work) > self.score(counted)
        ]
        may_be_final = all(any(True in each for each in row) for row in answers)
        may_wait = any(all(False in each for each in row) for row in answers)
        return set([self.score(counted)] * may_be_final + [PENDING] * may_wait)

    def _of_no_real_work(self, works):
        if not works:
            return {MISSING}
        kind = next(kind for kind in LESSER if any(each.kind == kind for each in works))
        if kind == "unreadable":
            return {UNREADABLE}
        ranked = [each for each in works if each.kind == kind]
        held = [w for w in ranked if self.is_after_release(w) or self.is_late_by_unknown_time(w)]
        scores = {self.score(each) for each in ranked if not (each in held and POINTS[each.kind])}
        return scores | {PENDING for _ in held}
