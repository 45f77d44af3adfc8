"""Adding an environment to a course, and what waits for one."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from generator.errors import UserError
from generator.files import write_whole
from generator.versions import (
    LIBRARIES,
    Versions,
    differing,
    listed,
    names_a_library,
    numbers,
    own_versions,
    series,
)
from grader.course import Course
from grader.course.environments import built_environments, environment_path, environments_of
from grader.execution.building import Wanted, additions
from grader.execution.checkup import check_engine
from grader.execution.environment import Environment
from grader.execution.model import Engine
from grader.marking.model import Assessment
from grader.pipeline import batch_imports
from grader.policy import grade_of, grades
from grader.roster.model import Student
from grader.term.totals import handed_out

READY = Path(__file__).parent / "requirements"


def by_name(course: Course, name: str, file: Path | None, python: str | None) -> Wanted:
    """The course's environment of that name, or else a ready one, with what ``file`` adds."""
    own, ready = environment_path(course, name), READY / f"{name}.txt"
    files = (file,) if file else ()
    if earlier := next((each for each in environments_of(course) if each.name == name), None):
        # Unless its pins may move, they are requirements, among them any that were typed in.
        files = files or (() if python else (own,))
        return Wanted(files, python=python or earlier.python_version, earlier=earlier)
    if not (ready.is_file() or file or python):
        names = ", ".join(sorted(path.stem for path in READY.glob("*.txt")))
        raise UserError(
            f"Say what {name} holds, with -r or --like. Ready ones need neither: {names}."
        )
    return Wanted((ready, *files) if ready.is_file() else files, _added(course), python)


def _added(course: Course) -> tuple[str, ...]:
    """The packages that staff have added. Work may need one of them with any versions."""
    return tuple(sorted({name for each in environments_of(course) for name in additions(each)}))


def like(course: Course, student: Student) -> Wanted:
    """The versions that their work names, of packages that the course already has."""
    own_grades = [grade_of(each, student) for each in handed_out(course)]
    attempts = sorted(
        (a for g in own_grades for a in g.attempts), key=lambda a: (bool(a.holds), a.came_at)
    )
    named = (each.assessment.their_versions or {} for each in reversed(attempts))
    theirs = next(filter(names_a_library, named), None)
    if theirs is None:
        raise UserError(
            f"{student.id} has no held work that names its versions. Ask for them, or try "
            "`fitgrade environments add previous`."
        )
    own, added = own_versions(), _added(course)
    lines = [
        f"{name}=={series(theirs[name])}.*"
        for name in LIBRARIES.values()
        if name in theirs and (name in own or name in added)
    ]
    python = max(theirs["python"], own["python"], key=numbers)
    return Wanted(lines=(*lines, *added), python=series(python))


def likely_imports(course: Course) -> set[str]:
    """What the work that may run in an environment imports."""
    found: set[str] = set()
    for assignment in handed_out(course):
        attempts = (each for grade in grades(assignment) for each in grade.attempts)
        doubted = [a.submission for a in attempts if a.assessment.their_versions is not None]
        found |= batch_imports(assignment, doubted)
    return found


def add(course: Course, built: Environment, engine: Engine) -> None:
    """Try it. Only then does the course get its file."""
    findings = check_engine(engine, built)
    if failed := next((each for each in findings if each.problem), None):
        raise UserError(
            f"{built.name} was built but not added, since a notebook fails in it. {failed.task}: "
            f"{failed.problem.rstrip('.')}. Name versions that fit together, or see "
            "`fitgrade doctor`."
        )
    write_whole(environment_path(course, built.name), built.pins)


def waiting(course: Course) -> dict[tuple[str, str], list[str]]:
    """The ids of the students whom an environment could help, by assignment and what to do."""
    found, built = defaultdict(list), built_environments(course)
    first: dict[tuple[str, str], str] = {}
    for assignment in handed_out(course):
        for grade in grades(assignment):
            if grade.awaited and any(h.kind in ("versions", "package") for h in grade.holds):
                advice = _advice(grade.awaited.assessment, built)
                student = first.setdefault((assignment.name, advice), grade.student.id)
                found[assignment.name, advice.replace("STUDENT", student)].append(grade.student.id)
    return found


def _advice(held: Assessment, built: Sequence[Environment]) -> str:
    add, theirs = "fitgrade environments add", held.their_versions or {}
    absent = [hold.detail for hold in held.holds if hold.kind == "package"]
    if lacking := [name for name in absent if not any(each.has(name) for each in built)]:
        return f"needs {', '.join(lacking)}. List what you trust in a file: {add} NAME -r FILE"
    is_named = names_a_library(theirs)
    for each in built if is_named else ():
        if all(map(each.has, absent)) and _fits(theirs, each):
            return (
                f"fits {each.name}, and did no better there. Look at it with `fitgrade show`, then "
                "`fitgrade mark` or `fitgrade settle`. Only if it was graded on a machine that "
                f"lacks {each.name}: {add} {each.name}"
            )
    if absent and not is_named:
        name = next((each.name for each in built if not all(map(each.has, absent))), None)
        if name:
            return f"may need {', '.join(absent)} with the versions of {name}: {add} {name} -r FILE"
    if is_named:
        return f"used {listed(theirs)}: {add} NAME --like STUDENT"
    pythons = [own_versions()["python"], *(each.python_version or "0.0" for each in built)]
    if "python" in theirs and numbers(theirs["python"]) > max(map(numbers, pythons)):
        return f"used a newer Python: {add} NAME --python {series(theirs['python'])}"
    if not any(each.name == "previous" for each in built):
        return f"names no library's version. Try: {add} previous"
    return f"names no library's version. Ask for them, and list them in a file: {add} NAME -r FILE"


def _fits(theirs: Versions, environment: Environment) -> bool:
    """Whether `like` could build none that is nearer. It takes no Python older than ours."""
    python = max(theirs["python"], own_versions()["python"], key=numbers)
    return not all(
        differing({**theirs, "python": each}, environment.versions)
        for each in (theirs["python"], python)
    )
