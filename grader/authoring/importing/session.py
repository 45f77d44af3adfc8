"""One `fitgrade import`: each assignment is read, tried, and only then written."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from generator.errors import UserError
from grader.authoring.importing.exercises import (
    assignment_name,
    exercise_files,
    exercise_ids,
    graded_masters,
)
from grader.authoring.importing.finding import Found, Origin
from grader.authoring.importing.model import Master, PeerAssignment
from grader.authoring.importing.nbgrader import read_nbgrader
from grader.authoring.importing.nbgrader_class import NbgraderClass
from grader.authoring.importing.otter import read_otter
from grader.authoring.importing.placing import Placement
from grader.authoring.importing.renumbering import keep_names
from grader.authoring.importing.requirements import add_requirements, distributions
from grader.authoring.importing.running import Runner
from grader.authoring.importing.solution import name_answers
from grader.authoring.importing.trial import TrialMarks, rehearse, try_exercise
from grader.course import Assignment, Course, find_course, open_course
from grader.course.creation import init_course
from grader.course.environments import built_environment, built_environments
from grader.course.settings import AssignmentSettings, CourseSettings
from grader.execution.model import Engine, EngineError

NEW_COURSE = "fitgrade-course"
_OLDER_VERSIONS = (
    "If it was written for older libraries, run `fitgrade environments add previous`, and import "
    "again."
)


@dataclass(frozen=True)
class ImportedAssignment:
    name: str
    trials: list[tuple[Master, TrialMarks]]
    notes: list[str]
    has_changed: bool
    is_handed_out: bool
    needs_packages: bool


@dataclass(frozen=True)
class _Attempt:
    """An assignment as it came out in one environment."""

    peer: PeerAssignment
    runner: Runner
    written: dict[str, bytes] = field(default_factory=dict)
    tried: list[tuple[Master, TrialMarks]] = field(default_factory=list)

    @property
    def failures(self) -> int:
        return sum(1 for _, trial in self.tried for _ in trial.failures)


def course_folder(here: Path) -> Path:
    """The course that ``here`` is in, or the place for a new one.

    A folder that holds anything may be nbgrader's, which has a ``release/`` of its own.
    """
    return find_course(here) or (here / NEW_COURSE if any(here.iterdir()) else here).resolve()


@dataclass
class ImportSession:
    root: Path
    found: Found
    peer_class: NbgraderClass
    engine: Engine
    replaces: bool = False
    _names: set[str] = field(default_factory=set)

    @property
    def course(self) -> Course | None:
        return open_course(self.root) if (self.root / "course.toml").exists() else None

    def bring(self, origin: Origin, name: str | None = None) -> ImportedAssignment:
        """Import one assignment. If it raises `UserError`, nothing of it was written."""
        try:
            return self._bring(origin, name)
        except EngineError as error:
            raise UserError(f"It could not be run: {error}. Try `fitgrade doctor`.") from None
        except OSError as error:
            raise UserError(f"{error.filename}: {error.strerror}. Check that file.") from None

    def _bring(self, origin: Origin, name: str | None) -> ImportedAssignment:
        title = (read_otter(origin.notebooks[0]) if origin.tool == "otter" else origin).title
        place = self._place(name or assignment_name(title))
        best = self._attempt(origin, place, self._runner(place))
        # A solution that fails may have been written for the versions of an environment.
        for each in best.runner.environments:
            if best.failures and each != best.runner.environment:
                other = self._attempt(origin, place, replace(self._runner(place), environment=each))
                best = min(best, other, key=lambda attempt: attempt.failures)
        runner, written, tried = best.runner, best.written, best.tried
        peer = replace(best.peer, environment=runner.environment.name if runner.environment else "")
        if not self.replaces:
            place.refuse_losses(written, peer)
        course = self.course or _new_course(self.root)
        notes = [*peer.notes, *place.kept_settings(course, peer)]
        has_changed = place.write(course, written, [trial.exercise for _, trial in tried], peer)
        if runner.environment:
            notes.append(f"Your solution was run in the environment {peer.environment}.")
        elif best.failures:
            notes.append(_OLDER_VERSIONS)
        if absent := distributions(runner.missing - _own_modules(peer)):
            notes.append(f"These packages are not installed: {', '.join(absent)}.")
        is_new = add_requirements(self.root, [*peer.requirements, *absent], notes)
        is_out = course.gradebook.handouts.any(place.name)
        return ImportedAssignment(
            place.name, tried, notes, has_changed, is_out, is_new or bool(absent)
        )

    def _attempt(self, origin: Origin, place: Placement, runner: Runner) -> _Attempt:
        is_otter = origin.tool == "otter"
        peer = read_otter(origin.notebooks[0]) if is_otter else self._read_nbgrader(origin, runner)
        masters, found = graded_masters(peer), _Attempt(peer, runner)
        for exercise_id, master in zip(exercise_ids(place.name, masters), masters, strict=True):
            name_answers(master)
            keep_names(master, place.solution(exercise_id), self._names_used(place, exercise_id))
            rehearsal = rehearse(master, peer.files, runner)
            found.written.update(own := exercise_files(exercise_id, master, peer.files))
            trial = try_exercise(exercise_id, own, peer.files, rehearsal, runner)
            found.tried.append((master, trial))
        return found

    def _names_used(self, place: Placement, exercise_id: str) -> set[str]:
        if not (place.settings and (course := self.course)):
            return set()
        editions = course.assignment(place.name).editions.history.editions.values()
        versions = filter(None, (each.version(exercise_id) for each in editions))
        return {name for each in versions for name in each.answers}

    def _place(self, name: str) -> Placement:
        if not re.fullmatch(r"\w[\w.-]{0,99}", name):
            raise UserError(f"`{name}` cannot name an assignment. Use letters, digits and `-`.")
        if name.casefold() in self._names:
            raise UserError(f"Two assignments would be called {name}. Import this one with --name.")
        self._names.add(name.casefold())
        return Placement(self.root, name)

    def _runner(self, place: Placement) -> Runner:
        timeout = self.found.config["timeout"]
        settings = place.settings or AssignmentSettings(exercises=("",), cell_timeout=timeout)
        course = self.course or Course(self.root, CourseSettings())
        limits = Assignment(course, place.name, place.settings_path, settings).limits
        named = built_environment(course, settings.environment)
        return Runner(self.engine, built_environments(course), limits, named)

    def _read_nbgrader(self, origin: Origin, runner: Runner) -> PeerAssignment:
        config = self.found.config
        peer = read_nbgrader(origin, config, runner)
        timeout = config.values.get("Execute.timeout")
        return replace(peer, cell_timeout=timeout, due=self.peer_class.due.get(origin.title))


def _new_course(root: Path) -> Course:
    """As `fitgrade init` makes it, without the sample assignment."""
    sample = root / "assignments" / "hw1.toml"
    is_theirs = sample.exists()
    course = init_course(root)
    if not is_theirs:
        sample.unlink()
    return course


def _own_modules(peer: PeerAssignment) -> set[str]:
    """Names of the instructor's own files. A package of such a name would be a stranger's."""
    names = [*peer.files.beside_solution, *peer.files.for_grading, *peer.files.withheld]
    names += [path.name for path in peer.masters[0].path.parent.iterdir()]
    return {PurePosixPath(part).stem for name in names for part in name.split("/")}
