"""Students whose own measurements are the same, though they are not lab partners."""

from collections import defaultdict
from collections.abc import Iterator

from generator.plain import numbers_in
from grader.copying.data_cells import DISTINCTIVE
from grader.copying.model import Finding
from grader.copying.sheets import Classroom
from grader.marking.model import READINGS

_FEWEST_DIFFERENT = 4
_MOST_NAMED = 5


def shared_readings(classroom: Classroom) -> Iterator[Finding]:
    """For both sides, since nothing says who measured them."""
    assignment, roster = classroom.assignment, classroom.assignment.course.students_by_key
    if not any(each.measured for each in assignment.exercises):
        return
    holders: dict[tuple[str, tuple[float, ...]], dict[str, int]] = defaultdict(dict)
    for submission, student, _, plain in assignment.course.gradebook.results.graded(
        assignment.name
    ):
        # All of an exercise's together: the lengths that a manual prescribes are everyone's.
        readings: dict[str, list[float]] = defaultdict(list)
        for mark in (each for each in plain["marks"] if each["kind"] == READINGS):
            readings[mark["exercise"]] += numbers_in(mark["expected"])
        for exercise, numbers in readings.items():
            if len(numbers) >= DISTINCTIVE and len(set(numbers)) >= _FEWEST_DIFFERENT:
                rounded = sorted(float(f"{each:.9g}") for each in numbers)
                holders[exercise, tuple(rounded)][student] = submission
    teams = {key: student.team.casefold() or (key,) for key, student in roster.items()}
    for (exercise, same), submissions in holders.items():
        for student, submission in submissions.items():
            others = [o for o in submissions if teams.get(o, o) != teams.get(student, student)]
            for other in map(classroom.roster_id, others[:_MOST_NAMED]):
                detail = f"the same {len(same)} readings as {other} for {exercise}"
                yield Finding(submission, classroom.roster_id(student), other, detail)
