"""Grades as JSON."""

import json
import math
from collections.abc import Iterable

from generator.plain import Plain
from grader.feedback.slips import CellNumbers
from grader.marking.model import Mark
from grader.policy import Grade

_ANSWER_FIELDS = (
    "exercise",
    "name",
    "verdict",
    "points",
    "max_points",
    "submitted",
    "expected",
    "mistake",
    "diagnosis",
    "overridden",
    "comment",
)


def grades_json(assignment: str, grades: Iterable[tuple[Grade, CellNumbers]]) -> bytes:
    records = (_finite(record(*each)) for each in grades)
    students = ",\n".join(json.dumps(each, ensure_ascii=False) for each in records)
    text = f'{{"assignment": {json.dumps(assignment)}, "students": [\n{students}\n]}}\n'
    return text.encode(errors="replace")


def record(grade: Grade, numbers: CellNumbers) -> dict[str, Plain]:
    counted = grade.counted
    return {
        "id": grade.student.id,
        "name": grade.student.name,
        "status": grade.status,
        "score": grade.score,
        "max_score": grade.max_score,
        "score_so_far": grade.score_so_far,
        "attempts": len(grade.attempts),
        "submitted_at": counted.submitted_at.isoformat()
        if counted and counted.submitted_at
        else None,
        "edition": counted.edition if counted and counted.graded else None,
        "late_penalty": counted.penalty if counted else 0,
        "comment": grade.comment,
        "flags": [vars(flag) for flag in grade.flags],
        "answers": [_answer(mark, numbers) for mark in grade.marks],
    }


def _answer(mark: Mark, numbers: CellNumbers) -> dict[str, Plain]:
    slip = mark.slip
    place = slip and {"cell": numbers.get(slip.cell), "line": slip.line, "code": slip.code}
    fields = {name: getattr(mark, name) for name in _ANSWER_FIELDS}
    return fields | {"diagnosis": mark.diagnosis or (slip.hint if slip else ""), "slip": place}


def _finite(plain: Plain) -> Plain:
    """JSON has no NaN or infinity, so they are written as text."""
    if isinstance(plain, float) and not math.isfinite(plain):
        return str(plain)
    if isinstance(plain, dict):
        return {name: _finite(item) for name, item in plain.items()}
    return [_finite(item) for item in plain] if isinstance(plain, list) else plain
