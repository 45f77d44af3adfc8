"""Answers on which the class disagrees with the solution.

Verdicts are counted, not points or patterns: follow-through and named mistakes give points to
the victims of a wrong solution, and the error may be of any shape.
"""

import math
from collections.abc import Iterator, Sequence

from generator.exercise import Exercise
from grader.report.model import Doubt, Example, NamedMistake, Pattern
from grader.report.responses import Responses

MOST = 0.5
MANY = 0.3
"""Enough if they look alike: an error may touch only some data, as a forgotten ``abs`` does."""
EXAMPLES = 3


def doubts(
    exercise: Exercise,
    responses: Responses,
    mistakes: Sequence[NamedMistake],
    patterns: Sequence[Pattern],
) -> Iterator[Doubt]:
    keys = {answer.name: f"{exercise.id}.{answer.name}" for answer in exercise.asked}
    for name, key in keys.items():
        before = [keys[each] for each in keys if each in exercise.upstream[name]]
        after = [keys[each] for each in keys if name in exercise.upstream[each]]
        beside = set(keys.values()) - {key, *after}
        tried = _tried(key, before, responses)
        missed = [student for student in tried if responses[key][student].verdict != "correct"]
        half = len(missed) / 2
        mistake = next((m for m in mistakes if m.key == key and len(m.students) > half), None)
        pattern = next((p for p in patterns if p.key == key and len(p.members) > half), None)
        otherwise_right = sum(
            all(_verdict(responses, each, student) in ("correct", "manual") for each in beside)
            for student in missed
        )
        if not _is_alarming(
            len(missed), len(tried), bool(mistake or pattern or otherwise_right > half)
        ):
            continue
        shown = mistake.students if mistake else missed
        examples = [
            Example(s, responses[key][s].submitted, responses[key][s].expected) for s in shown
        ]
        numeric = [each for each in examples if math.isfinite(each.submitted)]
        yield Doubt(
            key=key,
            tried=len(tried),
            missed=len(missed),
            mistake=mistake,
            pattern=pattern,
            examples=tuple((pattern.members if pattern else numeric)[:EXAMPLES]),
            downstream=tuple(
                each
                for each in after
                if sum(_verdict(responses, each, s) == "carried" for s in missed) > half
            ),
        )


def _verdict(responses: Responses, key: str, student: str) -> str:
    response = responses[key].get(student)
    return response.verdict if response else "missing"


def _tried(key: str, before: Sequence[str], responses: Responses) -> list[str]:
    """The students who gave this answer and had none wrong ``before`` it.

    Leaving out the others shows an error where it starts.
    """
    return [
        student
        for student, response in responses[key].items()
        if response.verdict not in ("missing", "manual")
        and all(_verdict(responses, each, student) in ("correct", "missing") for each in before)
    ]


def _is_alarming(missed: int, tried: int, look_alike: bool) -> bool:
    return (
        missed == tried >= 2
        or missed >= max(3, MOST * tried)
        or (look_alike and missed >= max(4, MANY * tried))
    )
