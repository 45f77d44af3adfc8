"""Adding an environment to a course, and what waits for one."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from generator.errors import UserError
from generator.files import write_whole
from generator.versions import LIBRARIES, numbers, own_versions, series
from grader.course import Course
from grader.course.environments import environment_path, environments_of
from grader.execution.building import Wanted, additions, build
from grader.execution.checkup import check_engine
from grader.execution.environment import Environment
from grader.marking.model import Hold
from grader.pipeline import EngineChoice
from grader.policy import grade_of, grades
from grader.roster.model import Student
from grader.term.totals import handed_out

READY = Path(__file__).parent / "requirements"


def by_name(course: Course, name: str) -> Wanted:
    """The course's own file of that name, or else a ready one."""
    for path in (environment_path(course, name), READY / f"{name}.txt"):
        if path.is_file():
            return Wanted(
                path,
                python=Environment(name, path.read_text("utf-8-sig", "replace")).python_version,
            )
    ready = ", ".join(sorted(path.stem for path in READY.glob("*.txt")))
    raise UserError(f"Say what {name} holds, with -r or --like. Ready ones need neither: {ready}.")


def like(course: Course, student: Student) -> Wanted:
    """The versions in their held work, of packages that the course already has."""
    held = (grade_of(each, student).holds for each in reversed(handed_out(course)))
    theirs = next((h[0].versions for h in held if h and h[0].versions.keys() - {"python"}), None)
    if theirs is None:
        raise UserError(
            f"{student.id} has no held work that names its versions. Ask for them, or try "
            "`fitgrade environments add previous`."
        )
    own = own_versions()
    added = {name for each in environments_of(course) for name in additions(each)}
    lines = [
        f"{name}=={series(theirs[name])}.*"
        for name in LIBRARIES.values()
        if name in theirs and (name in own or name in added)
    ]
    python = max(theirs["python"], own["python"], key=numbers)
    return Wanted(lines=(*lines, *sorted(added)), python=series(python))


def add(course: Course, name: str, wanted: Wanted, using: EngineChoice) -> Environment:
    """Build it and try it. Only then does the course get its file."""
    path = environment_path(course, name)
    built = build(name, wanted)
    with using.open([course.root]) as engine:
        findings = check_engine(engine, built)
    if failed := next((each for each in findings if each.problem), None):
        raise UserError(
            f"{name} was built but not added, since a notebook fails in it. {failed.task}: "
            f"{failed.problem}. Name versions that fit together, or see `fitgrade doctor`."
        )
    write_whole(path, built.pins)
    return built


def waiting(course: Course) -> Iterator[tuple[str, tuple[Hold, ...], list[str]]]:
    """Each assignment's holds that an environment could end, with the ids of their students."""
    for assignment in handed_out(course):
        groups: dict[tuple[str, ...], list[tuple[tuple[Hold, ...], str]]] = defaultdict(list)
        for grade in grades(assignment):
            if holds := tuple(h for h in grade.holds if h.kind in ("versions", "package")):
                groups[tuple(hold.detail for hold in holds)].append((holds, grade.student.id))
        for group in groups.values():
            yield assignment.name, group[0][0], [student for _, student in group]
