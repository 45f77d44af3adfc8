"""Wrong answers that fit a classmate's data too well for chance. docs/copying.md has the rules."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from generator.evaluation import Task
from generator.exercise import Exercise
from grader.copying.chance import Ranked, Spread
from grader.copying.dependence import follows_from_earlier
from grader.copying.digits import half_unit
from grader.copying.model import Finding, Match
from grader.copying.sheets import (
    PRACTICE_DRAWS,
    Classroom,
    Floats,
    Sheet,
    drawn_count,
    practice_values,
    solved,
)
from grader.marking.typed import figures

FALSE_ALARMS = 0.02
"""How many accidents as striking as a flagged one are to be expected in a whole class."""
FEWEST_PAIRS = 2000
"""A small class is held to the standard of one with this many pairs of students."""
FEWEST_MATCHES = 2
LEAST_CHANCE = 1e-5
"""No single answer counts for more, however many digits agree."""
MOST_CHANCE = 0.1
"""A match that is likelier than this is not one of the `FEWEST_MATCHES`."""
LEAST_FREEDOM = 0.03
CHANCE_PER_DATUM = 0.01
"""Two students' data coincide no more rarely than this for each value in them."""
MOST_CANDIDATES = 20


@dataclass(frozen=True)
class _Case:
    """The evidence, within one exercise, that a student copied from one classmate."""

    matches: tuple[Match, ...]
    chance: float
    independent: tuple[int, ...]
    """The significant figures of each wrong answer that counts."""
    on_their_data: int


def copied_answers(
    classroom: Classroom, explained: Collection[int] = (), directed: bool = True
) -> Iterator[Finding]:
    """Find submissions whose wrong answers match a classmate's values beyond chance.

    ``explained`` holds the submissions whose source is known already. Unless ``directed``, a
    classmate's wrong answer matches even if their data do not explain it.
    """
    suspects = [
        sheet
        for sheet in classroom.sheets
        if sheet.submission not in explained and len(_wrong(sheet)) >= FEWEST_MATCHES
    ]
    if suspects:
        search = _Search(classroom, suspects, directed)
        for sheet in suspects:
            yield from search.findings(sheet)


def _wrong(sheet: Sheet) -> list[int]:
    return [column for column in _astray(sheet) if sheet.verdicts[column] == "wrong"]


def _astray(sheet: Sheet) -> list[int]:
    return [
        column
        for column, verdict in enumerate(sheet.verdicts)
        if verdict in ("wrong", "mistake", "carried") and abs(sheet.submitted[column]) > 0
    ]


class _Search:
    def __init__(self, classroom: Classroom, suspects: Sequence[Sheet], directed: bool) -> None:
        self.directed = directed
        self._follows = cache(self._follows_from_earlier)
        self.classroom, self.owners = classroom, list(classroom.holders)
        exercises = classroom.assignment.exercises
        self.answers = [(each, answer) for each in exercises for answer in each.asked]
        self.columns = {
            each: [at for at, (exercise, _) in enumerate(self.answers) if exercise is each]
            for each in exercises
        }
        self.rows = {owner: row for row, owner in enumerate(self.owners)}
        self.sheets_of = defaultdict(list)
        for sheet in classroom.sheets:
            self.sheets_of[self.rows[sheet.owner]].append(sheet)
        self.concerned = {self.answers[at][0] for sheet in suspects for at in _wrong(sheet)}
        self.spread = Spread(self._expected())
        self.precision = np.full((len(suspects), len(self.answers)), 99, dtype=np.int8)
        """For each suspect, the significant figures of their wrong answers, fewest first."""
        for row, sheet in enumerate(suspects):
            given = sorted(figures(sheet.submitted[column]) for column in _wrong(sheet))
            self.precision[row, : len(given)] = given

    def findings(self, sheet: Sheet) -> Iterator[Finding]:
        """A finding for the likeliest source, and then for the likeliest in the exercises left."""
        cases = {row: self._cases(sheet, row) for row in self._candidates(sheet)}
        while convincing := [row for row, found in cases.items() if self._convinces(found)]:
            # Two who copied from one source share its values too, but only its data fit them.
            row = max(convincing, key=lambda each: _merit(cases[each].values()))
            taken = cases.pop(row)
            yield self._finding(sheet, row, taken)
            cases = {r: {e: c for e, c in cases[r].items() if e not in taken} for r in cases}

    def _expected(self) -> Floats:
        """The expected answers, with a row for each owner of data.

        A small class gets more rows, from practice data that belong to nobody.
        """
        expected = np.full((len(self.owners), len(self.answers)), np.nan)
        for row, owner in enumerate(self.owners):
            if row in self.sheets_of:
                expected[row] = self.sheets_of[row][-1].expected
                continue
            variants = self.classroom.variants(self.classroom.holders[owner])
            for each in self.concerned:
                if each.id in variants:
                    expected[row, self.columns[each]] = solved(Task(each, variants[each.id]))
        if len(expected) >= PRACTICE_DRAWS:
            return expected
        practice = np.full((PRACTICE_DRAWS, len(self.answers)), np.nan)
        for each in self.concerned:
            practice[:, self.columns[each]] = practice_values(each)
        return np.vstack([expected, practice])

    @cached_property
    def _handed_in(self) -> list[Ranked]:
        """By answer, the values that differ from their author's expected one, by owner's row."""
        sheets = self.classroom.sheets
        submitted = np.array([sheet.submitted for sheet in sheets])
        expected = np.array([sheet.expected for sheet in sheets])
        submitted[np.isclose(submitted, expected, rtol=1e-7, atol=0)] = np.nan
        rows = np.array([self.rows[sheet.owner] for sheet in sheets])
        return [Ranked(each.values, rows[each.rows]) for each in map(Ranked.of, submitted.T)]

    def _candidates(self, sheet: Sheet) -> list[int]:
        """The owners who match several wrong answers, those with the rarest matches first."""
        hits, weights = np.zeros((2, len(self.spread.expected)))
        for column in _wrong(sheet):
            value = float(sheet.submitted[column])
            width = half_unit(value)
            theirs = self.spread.columns[column].near(value, width)
            rows = np.concatenate([theirs, self._handed_in[column].near(value, width)])
            weight = math.log(len(hits) / max(1, len(rows)))
            hits[rows] += 1
            weights[rows] += weight
            weights[theirs] += 1e-3
        rows = np.flatnonzero(hits[: len(self.owners)] >= FEWEST_MATCHES)
        best = rows[np.argsort(-weights[rows], kind="stable")[:MOST_CANDIDATES]].tolist()
        return [row for row in best if not self.classroom.work_together(sheet, self.owners[row])]

    def _cases(self, sheet: Sheet, row: int) -> dict[Exercise, _Case]:
        cases, astray = {}, _astray(sheet)
        for exercise, columns in self.columns.items():
            tried = [column for column in astray if column in columns]
            if tried and (matches := self._matches(sheet, row, tried, columns)):
                case = self._weigh(sheet, row, exercise, matches, tried)
                if case.chance < 1:
                    cases[exercise] = case
        return cases

    def _matches(
        self, sheet: Sheet, row: int, tried: Sequence[int], columns: Sequence[int]
    ) -> dict[int, Match]:
        found: dict[int, Match] = {}
        sources = [
            s
            for s in self.sheets_of.get(row, ())
            if not self.directed or _is_source(s, sheet, columns)
        ]
        for column in tried:
            value, own = float(sheet.submitted[column]), float(sheet.expected[column])
            right, width = float(self.spread.expected[row, column]), half_unit(value)
            if math.isclose(own, right):  # with the same data, the same slip gives the same value
                continue
            offers = [right, *(float(source.submitted[column]) for source in sources)]
            if near := [theirs for theirs in offers if abs(theirs - value) <= width]:
                key = self.classroom.keys[column]
                found[column] = Match(key, value, own, near[0], near[0] != right)
        return found

    def _follows_from_earlier(self, column: int) -> bool:
        exercise, answer = self.answers[column]
        tasks = self.classroom.sample(exercise)
        return not tasks or follows_from_earlier(answer, tasks)

    def _weigh(
        self,
        sheet: Sheet,
        row: int,
        exercise: Exercise,
        matches: Mapping[int, Match],
        tried: Sequence[int],
    ) -> _Case:
        """Weigh one exercise's matches: how likely they are to be an accident.

        Each match counts for what the ones before it have left open.
        """
        names = {self.answers[column][1].name for column in matches}

        def is_free(column: int) -> bool:
            if sheet.verdicts[column] == "carried" or self.spread.is_coarse(column):
                return False
            earlier = exercise.upstream[self.answers[column][1].name]
            return not (earlier & names and self._follows(column))

        alone = {at: self._chance(at, row, matches[at]) for at in filter(is_free, matches)}
        weighed: dict[int, float] = {}
        for column in sorted(alone, key=lambda at: (sheet.verdicts[at] != "wrong", alone[at])):
            freedom = self.spread.freedom(column, list(weighed))
            if freedom >= LEAST_FREEDOM and alone[column] < freedom:
                weighed[column] = max(LEAST_CHANCE, alone[column] / freedom)
        counting = [at for at, chance in weighed.items() if chance <= MOST_CHANCE]
        # Any of the student's wrong answers might have been the ones that matched.
        ways = math.comb(sum(map(is_free, tried)), len(alone))
        return _Case(
            matches=tuple(replace(each, counts=at in counting) for at, each in matches.items()),
            chance=max(ways * math.prod(weighed.values()), self._coincidence[exercise.id]),
            independent=tuple(
                figures(matches[at].submitted) for at in counting if sheet.verdicts[at] == "wrong"
            ),
            on_their_data=sum(not each.is_their_answer for each in matches.values()),
        )

    def _chance(self, column: int, row: int, match: Match) -> float:
        width = half_unit(match.submitted)
        chance = self.spread.chance(column, match.submitted, width)
        if not match.is_their_answer:
            return chance
        # A mistake moves the values elsewhere, but leaves them about as crowded.
        right = float(self.spread.expected[row, column])
        crowded = self.spread.chance(column, right, width * abs(right / match.submitted) or width)
        others = set(self._handed_in[column].near(match.submitted, width).tolist())
        return max(chance, crowded, (len(others) - 5) / len(self.owners))

    @cached_property
    def _coincidence(self) -> Mapping[str, float]:
        variants = self.classroom.variants(self.classroom.sheets[-1].student)
        chances = {name: CHANCE_PER_DATUM ** drawn_count(each) for name, each in variants.items()}
        return defaultdict(float, chances)

    def _convinces(self, cases: Mapping[Exercise, _Case]) -> bool:
        """Whether these matches are too unlikely to be an accident anywhere in the class.

        Accidents are counted among those with as many wrong answers, rounded as much.
        """
        given = sorted(each for case in cases.values() for each in case.independent)
        if len(given) < FEWEST_MATCHES:
            return False
        rivals = np.count_nonzero(self.precision[:, len(given) - 1] <= given[-1])
        pairs = max(FEWEST_PAIRS, int(rivals) * len(self.owners))
        return pairs * math.prod(case.chance for case in cases.values()) <= FALSE_ALARMS

    def _finding(self, sheet: Sheet, row: int, cases: Mapping[Exercise, _Case]) -> Finding:
        matches = tuple(match for case in cases.values() for match in case.matches)
        other = self.classroom.roster_id(self.classroom.holders[self.owners[row]])
        what = "data and answers" if any(each.is_their_answer for each in matches) else "data"
        detail = (
            f"{len(matches)} answers in {', '.join(each.id for each in cases)} fit the {what} of "
            f"{other}, {sum(each.counts for each in matches)} of them independently"
        )
        student = self.classroom.roster_id(sheet.student)
        return Finding(sheet.submission, student, other, detail, matches)


def _is_source(other: Sheet, sheet: Sheet, columns: Sequence[int]) -> bool:
    """Whether the values that the two share in an exercise came from the other's data.

    One value may pass by luck, so it takes two, or one that is right to four figures or more.
    """

    def support(each: Sheet, column: int) -> int:
        value, expected = each.submitted[column], each.expected[column]
        is_exact = figures(value) >= 4 and abs(value - expected) <= half_unit(value)
        return 2 if is_exact else int(each.verdicts[column] != "wrong")

    shared = [
        column
        for column in columns
        if math.isfinite(value := float(sheet.submitted[column]))
        and abs(other.submitted[column] - value) <= half_unit(value)
    ]
    return sum(support(other, column) - support(sheet, column) for column in shared) >= 2


def _merit(cases: Collection[_Case]) -> tuple[int, float]:
    return sum(case.on_their_data for case in cases), -math.prod(case.chance for case in cases)
