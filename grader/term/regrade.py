"""Marking stored work again: first a plan to look at, then all of it at once, and the way back."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from generator.errors import UserError
from grader.copying import review
from grader.course import Assignment
from grader.course.environments import built_environments
from grader.course.generation import require_handed_out
from grader.course.gradebook.facts import Regrade
from grader.course.gradebook.journal import EVERYONE
from grader.course.gradebook.results import Result, Run
from grader.course.gradebook.submissions import Submission
from grader.execution.model import Engine
from grader.feedback import feedback_path
from grader.marking.model import Mark
from grader.pipeline import EngineChoice, Progress
from grader.pipeline.environments import nearest
from grader.pipeline.running import Outcome
from grader.policy.decisions import Decisions
from grader.term.changes import Change, changes_between
from grader.term.deciding import deciding
from grader.term.remarking import fresh_outcomes, missing_packages, run_where_needed


@dataclass(frozen=True)
class Plan:
    assignment: Assignment
    changes: tuple[Change, ...]
    """The students whose marks would change."""
    results: Mapping[int, Result] = field(repr=False)
    """What would be stored, by submission. Wording and expected values can change alone."""
    runs: Mapping[int, Run] = field(repr=False)
    basis: Mapping[int, int] = field(repr=False)
    """The fingerprints of the results that it was worked out from."""
    journal_id: int
    faults: Mapping[str, list[str]] = field(default_factory=dict)
    """Each reason why work could not be marked again, with its students. Their marks stay."""
    examined: int = 0
    undoes: int | None = None
    adopts: bool = False
    """The course's files differ from what some notebooks are marked by."""
    held: Mapping[str, list[int]] = field(default_factory=dict)
    """Each reason why an exercise stays as it was, with the editions concerned."""

    @property
    def has_effect(self) -> bool:
        return bool(self.results or self.undoes or self.adopts)

    @property
    def token(self) -> str:
        """Equal for two plans that show the same changes: a form can say which one was seen."""
        shown = [(each.after.student.key, each.as_plain()) for each in self.changes]
        shown += (
            [("edition", self.assignment.editions.draft.model_dump_json())] if self.adopts else []
        )
        return hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]


def plan_regrade(
    assignment: Assignment,
    using: Engine | EngineChoice | None = None,
    *,
    rerun: bool = False,
    keep_higher: bool = False,
    shipped: bool = False,
    progress: Progress | None = None,
) -> Plan:
    """What today's solutions and settings give. It changes nothing.

    ``rerun`` runs every notebook again. With ``keep_higher``, no answer loses credit. With
    ``shipped``, the shipped exercises are those of this fitgrade, not those that were handed out.
    """
    assignment = replace(assignment, adopts_draft=True, takes_shipped=shipped)
    assignment.exercises  # noqa: B018 - a solution that cannot load is one message, not one each
    mark = partial(fresh_outcomes, assignment, using=using or EngineChoice(), rerun=rerun)
    plan = _plan(assignment, mark, keep_higher=keep_higher, progress=progress)
    held: dict[str, list[int]] = {}
    for number in assignment.editions.history.handed_out:
        for terms in (each for each in assignment.editions.terms(number) if each.held):
            held.setdefault(f"{terms.handed.id}: {terms.held}", []).append(number)
    adopts = replace(assignment, adopts_draft=False).editions.awaits_regrade
    return replace(plan, adopts=adopts, held=held)


def _plan(
    assignment: Assignment,
    mark: Callable[[Sequence[Submission]], Iterable[Outcome]],
    is_concerned: Callable[[Result], object] = lambda _: True,
    keep_higher: bool = False,
    progress: Progress | None = None,
) -> Plan:
    """What would change if the stored work that is concerned were marked in this way."""
    gradebook = assignment.course.gradebook
    journal_id = gradebook.journal.last_id(assignment.name)
    basis = gradebook.results.fingerprints(assignment.name)
    found = ((each, gradebook.results.get(each)) for each in basis)
    stored = {each: result for each, result in found if result and is_concerned(result)}
    submissions = [s for s in gradebook.submissions.all(assignment.name) if s.id in stored]
    outcomes = mark(submissions) if submissions else ()
    results, runs, faults = _compared(assignment, outcomes, stored, keep_higher, progress)
    changes = changes_between(assignment, stored, results)
    return Plan(assignment, changes, results, runs, basis, journal_id, faults, len(submissions))


def _compared(
    assignment: Assignment,
    outcomes: Iterable[Outcome],
    stored: Mapping[int, Result],
    keep_higher: bool = False,
    progress: Progress | None = None,
) -> tuple[dict[int, Result], dict[int, Run], dict[str, list[str]]]:
    """The results and runs that should replace those stored, and why others should not."""
    results, runs = {}, {}
    faults: dict[str, list[str]] = {}
    for done, outcome in enumerate(outcomes, start=1):
        submission, old = outcome.submission, stored[outcome.submission.id]
        if fault := _fault(assignment, old, outcome):
            student = assignment.course.students_by_key.get(submission.student or "")
            who = student.id if student else submission.source
            faults[fault] = list(dict.fromkeys([*faults.get(fault, ()), who]))
        elif (new := _with_kept_marks(old, outcome.result, keep_higher)) != old or outcome.run:
            results[submission.id] = new
            if outcome.run:
                runs[submission.id] = outcome.run
        if progress:
            progress(done, len(stored))
    return results, runs, faults


def plan_held(assignment: Assignment, engine: Engine, progress: Progress | None = None) -> Plan:
    """What the course's environments give where they could help. No edit is adopted."""
    built = built_environments(assignment.course)
    mark = partial(run_where_needed, assignment, using=engine)
    return _plan(assignment, mark, lambda each: nearest(each.assessment, built), progress=progress)


def decline_draft(assignment: Assignment, who: str | None = None, why: str = "") -> int:
    """Say that today's files are for later notebooks only, and return their edition's number."""
    require_handed_out(assignment)
    assignment.editions.draft  # noqa: B018 - says why, if the files cannot be used
    if not assignment.editions.awaits_regrade:
        raise UserError(f"{assignment.name} has no edit that waits for a regrade.")
    with deciding(assignment, who, why) as decisions:
        number = assignment.editions.freeze_draft()
        decisions.record(EVERYONE, Regrade(way="", edition=number, is_declined=True))
    return number


def plan_undo(assignment: Assignment, using: Engine | EngineChoice | None = None) -> Plan:
    """What putting back the marks from before the last regrade would change.

    Work that came since has no earlier marks, so it is marked again without that regrade's edit.
    """
    gradebook = assignment.course.gradebook
    journal_id = gradebook.journal.last_id(assignment.name)
    basis = gradebook.results.fingerprints(assignment.name)
    regrades = gradebook.journal.regrades(assignment.name)
    if not regrades:
        raise UserError(f"{assignment.name} has no regrade to undo.")
    earlier = gradebook.replaced.of(regrade := regrades[-1].id)
    undone = replace(assignment, undoes_regrade=True)
    since = {
        each: result
        for each in basis.keys() - earlier.keys()
        if (result := gradebook.results.get(each)) and result.status == "graded"
        if undone.editions.terms(result.edition) != assignment.editions.terms(result.edition)
    }
    submissions = [each for each in gradebook.submissions.all(assignment.name) if each.id in since]
    outcomes = fresh_outcomes(undone, submissions, using or EngineChoice())
    results, runs, faults = _compared(assignment, outcomes, since)
    results |= {each: result for each, (result, _) in earlier.items()}
    runs |= {each: run for each, (_, run) in earlier.items() if run}
    changes = changes_between(assignment, {}, results)
    examined = len(earlier) + len(since)
    return Plan(assignment, changes, results, runs, basis, journal_id, faults, examined, regrade)


def apply_regrade(plan: Plan, who: str | None = None, why: str = "") -> None:
    """Store all of a plan or none of it, record each change, and bring the pages up to date."""
    assignment, gradebook = plan.assignment, plan.assignment.course.gradebook
    with deciding(assignment, who, why) as decisions:
        decisions.concerned.add(EVERYONE)
        if plan.has_effect:
            _store(plan, decisions)
        # A page is rewritten when its marks change; a new run can change the outputs alone.
        for submission in filter(None, map(gradebook.submissions.get, plan.runs)):
            for key in gradebook.handouts.team(assignment.name, submission.student or ""):
                if student := assignment.course.students_by_key.get(key):
                    feedback_path(assignment, student.id).unlink(missing_ok=True)
    review(assignment)


def _store(plan: Plan, decisions: Decisions) -> None:
    name, gradebook = plan.assignment.name, plan.assignment.course.gradebook
    current = gradebook.results.fingerprints(name)
    if any(current.get(each) != plan.basis.get(each) for each in plan.results):
        raise UserError(
            f"The marks of {name} changed while you looked at this regrade, so nothing was "
            "applied. Start the regrade again."
        )
    is_current = current == plan.basis and gradebook.journal.last_id(name) == plan.journal_id
    changes = plan.changes if is_current else changes_between(plan.assignment, {}, plan.results)
    edition = plan.assignment.editions.freeze_draft() if plan.adopts else None
    summary = Regrade(way="undo" if plan.undoes else "", students=len(changes), edition=edition)
    decisions.record(EVERYONE, summary)
    regrade = gradebook.journal.last_id(name)
    for submission, result in plan.results.items():
        if not plan.undoes:
            gradebook.replaced.keep(regrade, submission, with_run=submission in plan.runs)
        gradebook.results.store(submission, result, plan.runs.get(submission))
    if plan.undoes:
        gradebook.replaced.forget(plan.undoes)
    for change in changes:
        decisions.record(change.after.student.key, Regrade(way=summary.way, **change.as_plain()))


def _is_worse_placed(assignment: Assignment, outcome: Outcome) -> bool:
    """Whether a new run is held, or lacked the environment that the stored one had."""
    if outcome.run is None:
        return False
    earlier = assignment.course.gradebook.results.capture(outcome.submission.id)
    is_elsewhere = earlier and earlier.environment and not outcome.run.capture.environment
    return bool(outcome.result.assessment.holds or is_elsewhere)


def _fault(assignment: Assignment, old: Result, outcome: Outcome) -> str | None:
    """Why the new result is no fit replacement. None of these is the student's doing."""
    new = outcome.result
    if new.status == "failed":
        return new.problem
    if old.status != "graded":
        return None
    if new.status != "graded":
        return f"It was marked before, but cannot be read now. {new.problem}"
    if gone := missing_packages(new) - missing_packages(old):
        return f"It imports {', '.join(sorted(gone))}, which is no longer installed."
    if new.assessment.score < old.assessment.score and _is_worse_placed(assignment, outcome):
        return "It ran better before, with other versions or limits. See `fitgrade environments`."
    return None


def _with_kept_marks(old: Result, new: Result, keep_higher: bool) -> Result:
    """A stored mark that says ``overridden`` was kept by an earlier regrade, and is kept again."""
    floors = {
        mark.key: mark.points / mark.max_points
        for mark in old.assessment.marks
        if mark.points and (keep_higher or mark.overridden)
    }

    def kept(mark: Mark) -> Mark:
        floor = round(floors.get(mark.key, 0) * mark.max_points, 6)
        is_lower = mark.points is not None and mark.points < floor - 1e-5
        return replace(mark, points=floor, overridden=True) if is_lower else mark

    if not floors:
        return new
    marks = tuple(map(kept, new.assessment.marks))
    return replace(new, assessment=replace(new.assessment, marks=marks))
