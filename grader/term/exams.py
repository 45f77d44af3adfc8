"""What could give an exam away."""

from generator.bank import SHIPPED
from grader.course import Assignment
from grader.policy.disclosure import were_solutions_released


def exam_warnings(assignment: Assignment) -> list[str]:
    """Each with its next step. An assignment that is no exam has none."""
    if not assignment.settings.exam:
        return []
    warnings = []
    shipped = {_text(path.read_bytes()): path.stem for path in SHIPPED.glob("solutions/*.py")}
    for exercise in assignment.exercises:
        if public := shipped.get(_text(exercise.source)):
            warnings.append(
                f"The solution of {exercise.id} is public: anyone who installs fitgrade has it, "
                f"and can run it on their own data. Write your own, or start from this one and "
                f"change what it asks: fitgrade new my-{public} --from {public}"
            )
        elif other := _released_in(assignment, exercise.id):
            warnings.append(
                f"The worked solution of {exercise.id} was released with {other}, so students "
                "have it. Change what it asks, or choose another exercise."
            )
    return warnings


def _text(source: bytes) -> tuple[bytes, ...]:
    """The same for a copy that differs only in spacing or in comment lines."""
    lines = (line.strip() for line in source.splitlines())
    return tuple(line for line in lines if line and not line.startswith(b"#"))


def _released_in(assignment: Assignment, exercise_id: str) -> str | None:
    course = assignment.course
    for name in course.assignment_names():
        if name != assignment.name and course.gradebook.handouts.any(name):
            was_released = were_solutions_released(course, name)
            if was_released and exercise_id in course.gradebook.handouts.exercises(name):
                return name
    return None
