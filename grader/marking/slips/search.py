"""The search for the edits that put an exercise's answers right.

A notebook can see which trials are run, and signal that by its timing. So no job depends on a
trial that only came near: it could be one of a list of guesses.
"""

from collections.abc import Generator
from dataclasses import replace

from generator.plain import numbers_in
from grader.execution.model import Execution, Job
from grader.limits import optional
from grader.marking.evidence import Mend, Request
from grader.marking.slips.by_hand import linked, miscopied_data
from grader.marking.slips.elimination import with_those_left
from grader.marking.slips.hits import Hits
from grader.marking.slips.trials import Trial, outcomes, ran_out_of_time, trials_in, trials_job
from grader.marking.slips.workings import Workings

WAVES = (80, 420, 2500)
"""How many edits are tried in each job. The last are not tried on the twin."""
_MOST_NUMBERS, _MOST_CHARACTERS = 300_000, 1_000_000
"""In the results of one job, and in its edited statements."""
_CLEARED = 2.5
"""Added to the rarity of an edit in a statement that is not in doubt."""
_RIVAL = 4
"""The rarity below which an edit may still beat one that was found."""


def search(workings: Workings, first: Job) -> Generator[Request, Execution, list[Mend]]:
    """Yields each job that it needs, and returns the lines that it found.

    ``first`` is the job of the notebook's first run.
    """
    task = workings.judged.task
    if _has_retyped(workings):
        job = trials_job(workings, first, task, ())
        workings = _linked(workings, (yield Request(f"variables of {task.exercise.id}", job)))
    if miscopied := _miscopied(workings):
        return miscopied
    hits = Hits(workings)
    tried: set[object] = set()
    for number, most in enumerate(WAVES):
        is_last = number == len(WAVES) - 1
        if not (wave := _likeliest(workings, hits, tried, most, is_last)):
            break
        tried.update((statement, edit[:3]) for statement, edit in wave)
        label = f"edits {number} of {task.exercise.id}"
        run = yield Request(label, trials_job(workings, first, task, wave))
        if not hits.note(wave, run):
            break
        if hits.unsettled() and not is_last and not ran_out_of_time(run):
            twin = trials_job(workings, first, workings.paper.twin(task.exercise.id), wave)
            hits.prove(wave, (yield Request(f"{label} on the twin", twin)))
        if ran_out_of_time(run):
            break
    return _mends(workings, hits)


@optional("search", instead=lambda *_: False)
def _has_retyped(workings: Workings) -> bool:
    return any(workings.was_shown(each, each.cell) for each in workings.statements)


@optional("search", instead=lambda workings, _: workings)
def _linked(workings: Workings, run: Execution) -> Workings:
    unedited = outcomes(workings, run)[0]
    return replace(workings, notebook=linked(workings, unedited))


@optional("search", instead=lambda *_: [])
def _miscopied(workings: Workings) -> list[Mend]:
    return list(miscopied_data(workings))


@optional("search", instead=lambda *_: [])
def _likeliest(
    workings: Workings, hits: Hits, tried: set[object], most: int, is_last: bool
) -> list[Trial]:
    """The edits to try next."""
    names = hits.unsettled() if is_last or hits.is_one_slip() else workings.sought
    behind = dict.fromkeys(each for name in names for each in workings.editable(name))
    rivals = set() if is_last else hits.rivals()
    doubted = rivals.union(*map(workings.suspects, names))

    def rarity(trial: Trial) -> float:
        # A value is sound in any order and with any signs.
        share = 0.3 if trial.edit.kind in ("sign", "order") else 1
        return trial.rarity(workings) + share * _CLEARED * (trial.statement not in doubted)

    others = (each for each in workings.statements if each in rivals and each not in behind)
    trials = trials_in(workings, behind)
    trials += (each for each in trials_in(workings, others) if each.edit.rarity < _RIVAL)
    trials = sorted((t for t in trials if (t.statement, t.edit[:3]) not in tried), key=rarity)
    numbers = sum(
        1 for name in workings.sought for _ in numbers_in(workings.judged.submitted[name])
    )
    longest = max((len(each.statement.source) for each in trials[:most]), default=1)
    return trials[: min(most, _MOST_NUMBERS // (1 + numbers), _MOST_CHARACTERS // longest)]


@optional("search", instead=lambda *_: [])
def _mends(workings: Workings, hits: Hits) -> list[Mend]:
    return with_those_left(workings, list(hits.fewest_mends()))
