"""Answers on which the class disagrees with the solution.

Verdicts are counted, not points or patterns: follow-through and named mistakes give points to
the victims of a wrong solution, and the error may be of any shape.
"""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from generator.exercise import Exercise
from grader.report.model import Doubt, Example, NamedMistake, Pattern
from grader.report.responses import Responses

OF_THE_CLASS = 0.5
OF_THE_STRONGEST = 0.3
"""Catches an error that touches only some data, such as a forgotten ``abs``."""
FEWEST = 3
EXAMPLES = 3


def doubts(
    exercises: Sequence[Exercise],
    responses: Responses,
    mistakes: Sequence[NamedMistake],
    patterns: Sequence[Pattern],
) -> Iterator[Doubt]:
    credited = Counter(
        student
        for by_student in responses.values()
        for student, each in by_student.items()
        if each.verdict == "correct"
    )
    for exercise in exercises:
        keys = {answer.name: f"{exercise.id}.{answer.name}" for answer in exercise.asked}
        for name, key in keys.items():
            before = [keys[each] for each in keys if each in exercise.upstream[name]]
            after = [keys[each] for each in keys if name in exercise.upstream[each]]
            tried = _tried(key, before, responses)
            missed = [student for student in tried if responses[key][student].verdict != "correct"]
            # Strength is judged on the answers that an error here could not have touched.
            strength = {
                student: credited[student]
                - sum(_verdict(responses, each, student) == "correct" for each in (key, *after))
                for student in tried
            }
            if not _is_alarming(missed, strength):
                continue
            given = [(student, responses[key][student]) for student in missed]
            examples = [Example(student, each.submitted, each.expected) for student, each in given]
            many = len(missed) / 2
            yield Doubt(
                key=key,
                tried=len(tried),
                missed=len(missed),
                mistake=next(
                    (m for m in mistakes if m.key == key and len(m.students) > many), None
                ),
                pattern=next((p for p in patterns if p.key == key and len(p.members) > many), None),
                examples=tuple(e for e in examples if math.isfinite(e.submitted))[:EXAMPLES],
                downstream=tuple(
                    each
                    for each in after
                    if sum(_verdict(responses, each, s) == "carried" for s in missed) > many
                ),
            )


def _verdict(responses: Responses, key: str, student: str) -> str:
    response = responses[key].get(student)
    return response.verdict if response else "missing"


def _tried(key: str, before: Sequence[str], responses: Responses) -> list[str]:
    """Those who were astray already are left out, so that the error is shown where it starts."""
    return [
        student
        for student, each in responses[key].items()
        if each.verdict not in ("missing", "manual")
        and all(_verdict(responses, key, student) in ("correct", "missing") for key in before)
    ]


def _is_alarming(missed: Sequence[str], strength: Mapping[str, int]) -> bool:
    if len(missed) < FEWEST:
        return len(missed) == len(strength) == 2 and min(strength.values()) > 0
    middle = statistics.median(strength.values())
    strongest = {student for student, right in strength.items() if right >= middle}
    among_them = len(strongest.intersection(missed))
    is_common = len(missed) >= OF_THE_CLASS * len(strength)
    return is_common or among_them >= max(FEWEST + 1, OF_THE_STRONGEST * len(strongest))
