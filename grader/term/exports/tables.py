"""Grades as the rows of a spreadsheet."""

from collections.abc import Iterable

from grader.formats.spreadsheets import Value
from grader.policy import Grade


def grade_rows(grades: Iterable[Grade]) -> list[list[Value]]:
    """A header, then a row for each student. A score that is not final is left empty."""
    fixed: list[list[Value]] = []
    points = []
    for grade in grades:
        student, counted = grade.student, grade.counted
        penalty = counted.penalty if counted else None
        flags = "; ".join(dict.fromkeys(flag.kind for flag in grade.flags))
        standing: list[Value] = [grade.status, grade.score, grade.max_score, penalty, flags]
        fixed.append([student.id, student.name, student.email, *standing])
        points.append({mark.key: mark.points for mark in grade.marks})
    keys = list(dict.fromkeys(key for each in points for key in each))
    header: list[Value] = [
        "id",
        "name",
        "email",
        "status",
        "score",
        "max_score",
        "late_penalty",
        "flags",
    ]
    rows = ([*row, *map(each.get, keys)] for row, each in zip(fixed, points, strict=True))
    return [[*header, *keys], *rows]
