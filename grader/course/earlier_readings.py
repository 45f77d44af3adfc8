"""A student's accepted readings from an earlier assignment, as the data of a later one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from generator.drawing import Key, complete_variant, draw_once
from generator.errors import AuthorError, UserError
from generator.evaluation import Task
from generator.exercise import Exercise
from generator.nodes import Draw
from generator.plain import Plain
from generator.screening import is_usable
from generator.variant import Variant, labelled_from
from grader.course import Assignment
from grader.course.editions.model import Version
from grader.course.helpers import limited_on
from grader.limits import OverLimitError
from grader.marking.own_readings import taken_readings
from grader.roster.model import Student


def variant_on_readings(
    assignment: Assignment, version: Version, exercise: Exercise, key: Key, owner: str
) -> Variant | None:
    """For a student or a team. ``None`` if they have none that the exercise can use."""
    students = [each.key for each in assignment.students if assignment.owner(each) == owner]
    wanted = [each for each in exercise.draws if each.readings]
    found = {each.name: _latest(assignment, each, students) for each in wanted}
    if not wanted or None in found.values():
        return None
    with suppress(OverLimitError):
        return limited_on(assignment, "marking", _completed, version, key, found)
    return None


def without_readings(assignment: Assignment, students: Sequence[Student]) -> list[Student]:
    """Those who would get drawn data. Raises `UserError` if that is everyone."""
    lacking: set[str] = set()
    for version in assignment.editions.draft.versions:
        exercise = assignment.editions.load(version)
        wanted = [each for each in exercise.draws if each.readings]
        for draw in wanted:
            if all(_latest(assignment, draw, [s.key]) is None for s in assignment.students):
                raise UserError(
                    f"{draw.place}: {draw.name} takes the readings `{draw.readings}`, and nobody's "
                    "have been accepted yet. Grade that assignment first, or check the name."
                )
        for student in students if wanted else ():
            course, owner = assignment.course, assignment.owner(student)
            key = Key(course.secret, assignment.name, course.draw_name(owner))
            if variant_on_readings(assignment, version, exercise, key, owner) is None:
                lacking.add(student.key)
    return [each for each in students if each.key in lacking]


def _latest(assignment: Assignment, draw: Draw, students: Sequence[str]) -> Plain:
    course, (exercise_id, _, name) = assignment.course, draw.readings.rpartition(".")
    gradebook, found = course.gradebook, []
    for earlier in gradebook.handouts.assignments_with(exercise_id):
        for key in {each for one in students for each in gradebook.handouts.team(earlier, one)}:
            for submission in gradebook.submissions.of(earlier, key):
                result = gradebook.results.get(submission.id)
                if result and not (
                    gradebook.submissions.is_set_aside(submission.id)
                    or result.assessment.has("not_theirs")
                ):
                    plain = taken_readings(result.assessment.marks, exercise_id).get(name)
                    found += (
                        [] if plain is None else [(submission.received_at, submission.id, plain)]
                    )
    return max(found)[2] if found else None


def _completed(
    assignment: Assignment, version: Version, key: Key, readings: dict[str, Plain]
) -> Variant | None:
    exercise = assignment.editions.load(version)
    like, kept = draw_once(exercise, key, 0, Variant())[1], Variant()
    for draw in (each for each in exercise.draws if each.readings):
        kept = kept.with_values_of(_as_data(draw, readings[draw.name], like))
    with suppress(AuthorError):
        if is_usable(Task(exercise, variant := complete_variant(exercise, key, kept))):
            return variant
    return None


def _as_data(draw: Draw, plain: Plain, like: Variant) -> Variant:
    """In the form that the function draws."""
    if draw.name in like.binary:
        return Variant.of(draw, np.atleast_1d(plain))
    columns = list(like.data[draw.name])
    if isinstance(plain, dict):
        table = Variant.of(draw, labelled_from(plain)).data[draw.name]
    else:
        table = {columns[0]: np.ravel(plain).tolist()}
    if set(columns) - set(table):
        raise UserError(
            f"{draw.place}: {draw.name} draws the columns {', '.join(columns)}, but the readings "
            f"`{draw.readings}` have {', '.join(table) if isinstance(plain, dict) else 'one'}."
        )
    own = Variant(data={draw.name: {name: table[name] for name in columns}})
    return replace(own, frames={draw.name: True} if draw.name in like.frames else {})
