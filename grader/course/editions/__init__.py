"""What an assignment was when it was handed out, and what each handout is marked by.

`generate` freezes an edition. A notebook is marked by the edition that it was made from, or by a
later one that a regrade has adopted; and then only on the answers that its author was asked.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from generator.errors import UserError
from generator.evaluation import Task
from generator.exercise import Exercise
from generator.renaming import renamed
from generator.statement import Statement
from generator.variant import Variant
from grader.course.editions.adopting import Terms, adopt, as_handed_out
from grader.course.editions.drafting import Drafter
from grader.course.editions.files import EditionFiles
from grader.course.editions.model import Edition, Version
from grader.course.editions.needs import at_cells, with_only
from grader.course.gradebook.editions import StoredEdition

if TYPE_CHECKING:
    from grader.course.assignment import Assignment

T = TypeVar("T")


@dataclass(frozen=True)
class History:
    """An assignment's editions at one moment, each by its number."""

    editions: Mapping[int, Edition] = field(default_factory=dict)
    made_at: Mapping[int, datetime] = field(default_factory=dict)
    handed_out: tuple[int, ...] = ()
    guessed: tuple[int, ...] = ()
    """Their notebooks went out before editions were kept, and may ask something else."""
    adopted: tuple[int, ...] = ()
    declined: tuple[int, ...] = ()
    """Those that staff have said are not for earlier notebooks."""

    @property
    def in_force(self) -> list[Edition]:
        """Oldest first, without those whose regrade was undone."""
        return [self.editions[n] for n in sorted({*self.handed_out, *self.adopted, *self.declined})]

    def has_declined(self, edition: Edition) -> bool:
        """Whether it was declined, with no other edit handed out or adopted since."""
        last = max((*self.handed_out, *self.adopted, *self.declined))
        return last in self.declined and self.editions[last] == edition


class Editions:
    """One assignment's. It sees at once what another command freezes or adopts."""

    def __init__(self, assignment: "Assignment") -> None:
        self.assignment, self._gradebook = assignment, assignment.course.gradebook
        self.files = EditionFiles(assignment.course.root, self._gradebook.editions)
        self._seen: tuple[object, History, dict[object, Any]] = None, History(), {}

    @property
    def history(self) -> History:
        return self._state()[0]

    @property
    def draft(self) -> Edition:
        """What the course's files would make now. Raises `UserError` if they cannot be used."""
        earlier = self.history.in_force
        found = self._once("draft", lambda: _tried(Drafter(self.assignment, self.files, earlier)))
        if isinstance(found, UserError):
            raise found
        return found

    @property
    def draft_problem(self) -> str:
        """Why the course's files cannot be used, or ""."""
        try:
            self.draft  # noqa: B018
        except UserError as error:
            return str(error)
        return ""

    def draft_in_use(self) -> tuple[Edition, dict[str, bytes]] | None:
        """If marking is by the draft: it and its files, for another process's `use_draft`."""
        is_used = self.assignment.adopts_draft and not self.draft_problem
        return (self.draft, self.files.unstored) if is_used else None

    def use_draft(self, draft: Edition, files: Mapping[str, bytes]) -> None:
        """Take this for the draft, though the course's files may since have been edited."""
        self.files.unstored |= files
        self._once("draft", lambda: draft)

    @property
    def draft_number(self) -> int:
        """The number that the draft has, or would get."""
        history = self.history
        last = max(history.editions, default=0)
        return last if history.editions.get(last) == self.draft else last + 1

    @property
    def awaits_regrade(self) -> bool:
        """Whether the draft would mark any notebook that is out otherwise than it is marked."""
        pairs = ((self.terms(n), self.terms(n, with_draft=True)) for n in self.history.handed_out)
        return any([t.marking for t in now] != [t.marking for t in then] for now, then in pairs)

    def freeze_draft(self) -> int:
        """Store the draft, unless it is the last edition already, and return its number."""
        with self._gradebook.transaction():
            self._store(number := self.draft_number, self.draft)
        return number

    def terms(self, number: int | None = None, *, with_draft: bool = False) -> list[Terms]:
        """How a notebook of this edition, by default the last handed out, is marked.

        ``with_draft`` gives what a regrade would make of that.
        """
        history = self.history
        if not history.handed_out:
            return as_handed_out(self.draft)
        handed = number or history.handed_out[-1]
        with_draft = with_draft or self.assignment.adopts_draft

        def find() -> list[Terms]:
            later = [history.editions[each] for each in history.adopted if each > handed]
            if with_draft and not history.has_declined(self.draft):
                later.append(self.draft)
            terms = as_handed_out(history.editions[handed])
            for edition in later:
                terms = adopt(history.editions[handed], terms, edition, history.in_force)
            return terms

        return self._once(("terms", handed, with_draft), find)

    def max_score(self, number: int | None = None) -> float:
        return round(sum(sum(each.points.values()) for each in self.terms(number)), 6)

    def titles(self, number: int | None, language: str) -> dict[str, str]:
        """By exercise."""
        return {t.handed.id: self._statement(t.marking, language).title for t in self.terms(number)}

    def parts(self) -> list[set[str]]:
        """For each exercise that another grader may have handed out, its lines and cell names."""

        def find() -> list[set[str]]:
            history, found = self.history, dict[str, set[str]]()
            for each in (v for n in history.handed_out for v in history.editions[n].versions):
                if any(question.at for question in each.answers.values()):
                    statement = self._statement(each, "")
                    lines = statement.body.splitlines()
                    found.setdefault(each.id, set()).update(statement.cell_names, lines)
            return list(found.values())

        return self._once("parts", find)

    def statements(self, number: int) -> list[Statement]:
        return [self._statement(each, "") for each in self.history.editions[number].versions]

    def digest(self, number: int | None, language: str, *, with_draft: bool = False) -> str:
        """Changes with anything that could change a mark or its wording."""
        settings = self.assignment.settings

        def find() -> str:
            parts = [
                [v.id, v.digest, v.weights, sorted(t.dropped), self._statement(v, language).texts]
                for t in self.terms(number, with_draft=with_draft)
                for v in [t.marking]
            ]
            limits = [language, settings.cell_timeout, settings.memory_mb]
            return hashlib.sha256(json.dumps([parts, limits], sort_keys=True).encode()).hexdigest()

        return self._once(("digest", number, language, with_draft), find)

    def load(self, version: Version) -> Exercise:
        """The exercise, with the assignment's own points and dropped answers."""
        exercise = self.files.exercise(version.id, version.files)
        return replace(exercise, weights=version.weights, dropped=frozenset(version.dropped))

    def exercises(self, number: int | None = None) -> list[Exercise]:
        """As a notebook of this edition is marked."""
        return self._once(("exercises", number), lambda: list(map(self._asked, self.terms(number))))

    def in_use(self) -> tuple[Exercise, ...]:
        """The exercises of every handout, newest first, with each answer asked for only once."""

        def find() -> tuple[Exercise, ...]:
            found: list[Exercise] = []
            for number in self.history.handed_out[::-1] or [None]:
                for each in self.exercises(number):
                    seen = {a.name for other in found if other.id == each.id for a in other.asked}
                    rest = replace(each, dropped=each.dropped | seen) if seen else each
                    found += [rest] if rest.asked or not seen else []
            return tuple(found)

        return self._once("in use", find)

    def tasks(self, number: int, variants: Mapping[str, Variant]) -> list[Task]:
        """What a notebook of this edition is marked against."""
        handed = self.history.editions[number]
        return self._with_data(self.exercises(number), handed, variants)

    def handed_tasks(self, edition: Edition, variants: Mapping[str, Variant]) -> list[Task]:
        """What a notebook of this edition says, whatever has been adopted since."""
        key = "handed", id(edition)
        return self._with_data(
            self._once(key, lambda: list(map(self.load, edition.versions))), edition, variants
        )

    def _with_data(
        self, exercises: list[Exercise], handed: Edition, variants: Mapping[str, Variant]
    ) -> list[Task]:
        """A variant gathers the draws of all editions. Each notebook knows only its own."""
        if lacking := [each.id for each in exercises if each.id not in variants]:
            raise UserError(
                f"No data were handed out to this student for {', '.join(lacking)}. "
                f"Run `fitgrade generate {self.assignment.name}`, and give them their notebook."
            )
        editions, tasks = self.history.editions.values(), []
        for exercise in exercises:
            own = handed.version(exercise.id)
            versions = filter(None, (each.version(exercise.id) for each in editions))
            others = {name for each in versions for name in each.shown_draws}
            unknown = others.difference(own.draws if own else ())
            tasks.append(Task(exercise, variants[exercise.id].without(unknown)))
        return tasks

    def _asked(self, terms: Terms) -> Exercise:
        """The marking solution, under the handout's names and with the handout's questions."""
        # Values are marked on the files that their author had. Tests run with the mended ones.
        files = {**terms.marking.files, **terms.handed.attachments}
        if all(each.at for each in terms.handed.answers.values()):
            files |= terms.marking.attachments
        exercise = self.load(terms.marking.model_copy(update={"files": files}))
        if terms.marking == terms.handed:
            return exercise
        exercise = renamed(exercise, terms.names) if terms.names else exercise
        exercise = with_only(exercise, terms.handed.draws)
        texts = {language: each.texts for language, each in exercise.statements.items()}
        statements = self.files.statements(terms.handed.id, terms.handed.files)
        names = {answer.name for answer in exercise.answers}.union(terms.handed.answers)
        unplaced = frozenset(n for n, each in terms.marking.answers.items() if not each.at)
        unplaced |= {each.name for each in exercise.answers if not each.at}
        later = replace(exercise, dropped=unplaced) if exercise.placed else None
        cells = {name: each.at for name, each in terms.handed.answers.items()}
        exercise = at_cells(exercise, cells, self._statement(terms.handed, "").cell_names)
        return replace(
            exercise,
            statements={k: replace(each, texts=texts.get(k, {})) for k, each in statements.items()},
            dropped=frozenset(names.difference(terms.points)),
            later=later,
        )

    def _statement(self, version: Version, language: str) -> Statement:
        statements = self.files.statements(version.id, version.files)
        return statements.get(language) or next(iter(statements.values()))

    def _once(self, key: object, find: Callable[[], T]) -> T:
        """What ``find`` gives, kept until the history changes."""
        kept = self._state()[1]
        if key not in kept:
            kept[key] = find()
        found: T = kept[key]
        return found

    def _state(self) -> tuple[History, dict[object, Any]]:
        version = self._gradebook.editions.version(self.assignment.name)
        if version != self._seen[0]:
            self._seen = version, self._read(), {}
        return self._seen[1:]

    def _read(self) -> History:
        gradebook, name = self._gradebook, self.assignment.name
        stored = gradebook.editions.of(name)
        if not (stored or gradebook.handouts.any(name)):
            return History()
        stored = stored or self._first_edition()
        regrades = [each.fact for each in gradebook.journal.regrades(name)]
        regrades = regrades[:-1] if self.assignment.undoes_regrade else regrades
        return History(
            editions={each.number: Edition.model_validate_json(each.exercises) for each in stored},
            made_at={each.number: each.made_at for each in stored},
            handed_out=tuple(each.number for each in stored if each.is_handed_out),
            guessed=tuple(each.number for each in stored if each.is_guessed),
            adopted=tuple(f.edition for f in regrades if f.edition and not f.is_declined),
            declined=tuple(f.edition for f in regrades if f.edition and f.is_declined),
        )

    def _first_edition(self) -> list[StoredEdition]:
        """Migrate an assignment that was handed out before editions: freeze it as it now is."""
        gradebook, name = self._gradebook, self.assignment.name
        draft = Drafter(self.assignment, self.files, []).draft()
        drawn = gradebook.handouts.exercises(name)
        versions = [each for each in draft.versions if each.id in drawn] or draft.versions
        # Its marks were stored under a digest of the solution alone.
        first = (each.model_copy(update={"digest": each.files[each.solution]}) for each in versions)
        with gradebook.transaction():
            self._store(1, Edition(versions=tuple(first)))
            gradebook.editions.hand_out(name, 1, is_guessed=True)
        return gradebook.editions.of(name)

    def _store(self, number: int, edition: Edition) -> None:
        digests = {digest for each in edition.versions for digest in each.files.values()}
        files = {digest: self.files.content(digest) for digest in digests}
        self._gradebook.editions.add(self.assignment.name, number, edition.model_dump_json(), files)


def _tried(drafter: Drafter) -> Edition | UserError:
    try:
        return drafter.draft()
    except UserError as error:
        return error
