"""Drawing what an edition needs and is not frozen yet. Data that are out never change."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, reduce

from generator.drawing import (
    PUBLIC_SECRET,
    Key,
    complete_variant,
    draw_variant,
    fair_draw,
    recipe_sample,
)
from generator.errors import AuthorError, UserError
from generator.evaluation import Task
from generator.unmarkable import why_unmarkable
from generator.variant import Variant
from grader.course import Assignment
from grader.course.earlier_readings import variant_on_readings
from grader.course.editions.adopting import replaced_draws, reused_name
from grader.course.editions.lineage import earlier_names
from grader.course.editions.model import Edition, Version
from grader.course.gradebook.handouts import Handout


class Drawing:
    def __init__(self, assignment: Assignment, edition: Edition) -> None:
        self._assignment, self._edition = assignment, edition
        self._history = assignment.editions.history
        self._handouts = assignment.course.gradebook.handouts
        self._exercises = list(map(assignment.editions.load, edition.versions))
        self._names, self._check = cache(self._find_names), cache(self._refuse_changes)

    def of(self, owner: str, *, new_data: bool = False) -> tuple[Handout, dict[str, Variant]]:
        """What is frozen for this student or team, and a draw of whatever is not."""
        course, name = self._assignment.course, self._assignment.name
        last = Handout(owner, self._handouts.last_draw(name, owner))
        is_redrawn = new_data and self._handouts.editions_with(name, last)
        handout = Handout(owner, last.draw + 1) if is_redrawn else last
        self._check(tuple(self._handouts.editions_with(name, handout)))
        variants = self._handouts.variants(name, handout)
        for version, exercise in zip(self._edition.versions, self._exercises, strict=True):
            kept = variants.get(exercise.id)
            is_whole = kept and kept.names.issuperset(each.name for each in exercise.drawn)
            if not is_whole or exercise.simulated:
                key = Key(course.secret, name, course.draw_name(owner), handout.draw)
                names = [self._names(exercise.id, each) for each in self._history.handed_out]
                kept = kept and reduce(Variant.also_as, names, kept)
                if kept is None and any(each.readings for each in exercise.draws):
                    kept = variant_on_readings(self._assignment, version, exercise, key, owner)
                new = complete_variant(exercise, key, kept) if kept else draw_variant(exercise, key)
                # Under the earlier names too, so that an earlier notebook is seen to differ.
                backwards = ({old: name for name, old in each.items()} for each in names)
                variants[exercise.id] = reduce(Variant.also_as, backwards, new)
        return handout, variants

    @property
    def is_slow(self) -> bool:
        return any(each.simulated for each in self._exercises)

    def refuse_unmarkable(self) -> None:
        """In an exercise of the course's own that is about to go out for the first time."""
        given = self._handouts.exercises(self._assignment.name)
        for version, exercise in zip(self._edition.versions, self._exercises, strict=True):
            if exercise.id not in given and version.solution not in version.shipped:
                variant = fair_draw(exercise, Key(PUBLIC_SECRET, "practice", "1"))
                if found := why_unmarkable(Task(exercise, variant)):
                    raise AuthorError(f"{found[0].place}: {found[1]}")

    def changed_recipes(self, number: int) -> list[str]:
        """The data and givens that are now drawn otherwise than in that edition."""
        changed = []
        for version, exercise in zip(self._edition.versions, self._exercises, strict=True):
            earlier = self._history.editions[number].version(version.id)
            if earlier and earlier.digest != version.digest:
                then, now = map(recipe_sample, (self._assignment.editions.load(earlier), exercise))
                both = sorted(then.keys() & now.keys())
                changed += [f"{version.id}.{name}" for name in both if then[name] != now[name]]
        return changed

    @contextmanager
    def explaining(self, handout: Handout) -> Iterator[None]:
        """A solution that fails on data from an earlier recipe may well be right."""
        try:
            yield
        except AuthorError as error:
            given = self._handouts.editions_with(self._assignment.name, handout)
            if changed := given and self.changed_recipes(given[0]):
                raise UserError(f"{error}\n{kept_data(self._assignment, changed)}") from None
            raise

    def _find_names(self, exercise_id: str, number: int) -> dict[str, str]:
        version = self._edition.version(exercise_id)
        earlier = self._history.editions[number].version(exercise_id)
        return (
            earlier_names(version, earlier, self._history.in_force) if version and earlier else {}
        )

    def _refuse_changes(self, given: tuple[int, ...]) -> None:
        """``given`` are the editions that went out with one set of data."""
        for version in self._edition.versions:
            if change := next(filter(None, self._changes(version, given)), ""):
                raise UserError(
                    f"Nothing was written, since students' data would change. In {version.solution}"
                    f", {change}. Or give everyone new data: `fitgrade generate "
                    f"{self._assignment.name} --new-data`."
                )

    def _changes(self, version: Version, given: tuple[int, ...]) -> Iterator[str]:
        editions = {number: self._history.editions[number] for number in given}
        earlier = {n: found for n, each in editions.items() if (found := each.version(version.id))}
        for number, each in earlier.items():
            yield reused_name(each, version, self._names(version.id, number))
        if earlier:
            last = max(earlier)
            yield replaced_draws(earlier[last], version, self._names(version.id, last))
        elif given and version.shown_draws:
            for old in editions[given[-1]].versions:
                if old.shown_draws == version.shown_draws and not self._edition.version(old.id):
                    yield (
                        f"the data are named as in {old.id}, which is gone. An exercise that is "
                        f"out keeps its id, so make your edit in {old.solution} and its statement"
                    )


def kept_data(assignment: Assignment, changed: list[str]) -> str:
    return (
        f"{', '.join(changed)}: now drawn differently, but students who have a notebook keep their "
        "data. If the questions no longer fit those, give everyone new data: "
        f"`fitgrade generate {assignment.name} --new-data`."
    )
