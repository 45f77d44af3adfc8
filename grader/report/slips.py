"""The class's slips in groups, each with the mistakes that would give it a name."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from generator.errors import UserError
from generator.exercise import Exercise
from generator.language import translatable, translate
from generator.nodes import Answer
from grader.course import Assignment
from grader.course.helpers import limited_on
from grader.feedback.slips import one_line
from grader.limits import OverLimitError
from grader.marking.slips.hints import HINTS
from grader.report.candidates import Candidate, names_in_use, skeleton
from grader.report.model import Offer, SlipGroup
from grader.report.offers import explanations
from grader.report.patterns import patterns
from grader.report.responses import Response, Responses

MOST_TRIED = 30
"""Of a group's students, so that a large class costs no more than a small one."""
_UNWORDED = translatable("Check how you worked this out.")

_Found = list[tuple[Candidate, tuple[str, ...]]]
_kept: WeakKeyDictionary[Assignment, dict[tuple[str, str], tuple[str, _Found]]] = (
    WeakKeyDictionary()
)
"""By answer and kind, what was last searched for and found: the site asks at every visit."""


def slip_groups(
    assignment: Assignment, exercise: Exercise, responses: Responses
) -> Iterator[SlipGroup]:
    """By answer and kind of change. A slip counts once, under the first answer that it spoils."""
    taken = names_in_use(exercise)
    for answer in exercise.asked:
        key = f"{exercise.id}.{answer.name}"
        kinds: defaultdict[str, dict[str, Response]] = defaultdict(dict)
        for student, response in responses[key].items():
            if response.slipped:
                kinds[response.slipped.slip.kind][student] = response
        offered: dict[str, str] = {}
        for kind, group in kinds.items():
            slips = [each.slipped.slip for each in group.values() if each.slipped]
            changes = Counter((one_line(each.code), one_line(each.mended)) for each in slips)
            # Marking looks for no mistake in a value of the wrong form.
            unnamed = {s: each for s, each in group.items() if each.verdict == "wrong"}
            tried = dict(itertools.islice(unnamed.items(), MOST_TRIED))
            found = _search(assignment, exercise, key, kind, tried, responses) if tried else []
            explained = {student for _, students in found for student in students}
            rest = tuple(each for each in tried if each not in explained)
            offers = [_offer(exercise, answer, kind, *each, taken) for each in found]
            # Two groups may need one mistake, and a solution must not have it twice.
            for at, (candidate, _) in enumerate(found):
                offers[at] = replace(
                    offers[at], code=offered.setdefault(candidate.body, offers[at].code)
                )
            if rest:
                offers.append(_offer(exercise, answer, kind, None, rest, taken))
            yield SlipGroup(
                key,
                kind,
                tuple(group),
                *changes.most_common(1)[0][0],
                named=Counter(each.mistake for each in group.values() if each.mistake),
                offers=tuple(offers),
                untried=len(unnamed) - len(tried),
            )


def _search(
    assignment: Assignment,
    exercise: Exercise,
    key: str,
    kind: str,
    tried: Mapping[str, Response],
    responses: Responses,
) -> _Found:
    members = [each.slipped for each in tried.values() if each.slipped]
    basis = ascii(
        [exercise.digest, [(m.student.id, m.submission.id, m.submitted) for m in members]]
    )
    kept = _kept.setdefault(assignment, {})
    if (last := kept.get((key, kind))) and last[0] == basis:
        return last[1]
    siblings = [f"{exercise.id}.{each.name}" for each in exercise.asked]
    siblings.remove(key)
    fitted = list(patterns(key, siblings, {**responses, key: dict(tried)}))
    try:
        found = limited_on(assignment, "marking", explanations, key, kind, members, fitted)
    except (OverLimitError, UserError):  # the report is also where a faulty solution is noticed
        found = []
    kept[key, kind] = basis, found
    return found


def _offer(
    exercise: Exercise,
    answer: Answer,
    kind: str,
    candidate: Candidate | None,
    students: Sequence[str],
    taken: set[str],
) -> Offer:
    """The text to paste, under a name that is then ``taken``. With no candidate, a skeleton."""
    kinds = (kind, candidate.kind if candidate else "")
    kind = next((each for each in kinds if each in HINTS and each != "line"), "")
    stem = "_".join(filter(None, (answer.written_name, kind, "slip")))
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    taken.add(name := next(each for each in names if each not in taken))
    # Docstrings are in English, unless there is no English statement.
    first, *others = sorted(exercise.statements, key=lambda language: language != "en")
    diagnosis = HINTS.get(kind, _UNWORDED)
    return Offer(
        code=(candidate or skeleton(answer)).text(exercise, name, translate(diagnosis, first)),
        students=tuple(students),
        is_skeleton=candidate is None,
        translations={each: f'{name} = "{translate(diagnosis, each)}"' for each in others},
    )
