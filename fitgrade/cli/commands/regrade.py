import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.commands._term import addressee, why_option
from fitgrade.cli.console import assignment_argument, open_assignment, progress_bar
from fitgrade.cli.engine_options import cluster_options, engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some

if TYPE_CHECKING:
    from grader.term.regrade import Plan

MOST_STUDENTS = 40


@cli.command()
@assignment_argument
@click.option("--yes", "-y", is_flag=True, help="Apply the changes without asking.")
@click.option("--keep-higher", is_flag=True, help="Let no answer lose credit that it had.")
@click.option("--rerun", is_flag=True, help="Run every notebook again, needed or not.")
@click.option("--undo", is_flag=True, help="Put back the marks from before the last regrade.")
@click.option("--shipped", is_flag=True, help="Take shipped exercises from this fitgrade too.")
@click.option("--decline", is_flag=True, help="Leave earlier notebooks as they are marked.")
@click.option("--all", "in_full", is_flag=True, help=f"List more than {MOST_STUDENTS} students.")
@why_option
@engine_options
@cluster_options
def regrade(
    name: str,
    yes: bool,
    keep_higher: bool,
    rerun: bool,
    undo: bool,
    shipped: bool,
    decline: bool,
    in_full: bool,
    why: str,
    **engine: Any,
) -> None:
    """Show what adopting today's solutions and settings would change, then apply it.

    Work is marked again from the values captured when it ran; only notebooks that need it are run
    again. Marks given by hand stay. Exits with 1 if some work could not be marked again.
    """
    from grader.pipeline import EngineChoice
    from grader.term.regrade import apply_regrade, decline_draft, plan_regrade, plan_undo

    if (undo or decline) and sum((undo, decline, rerun, keep_higher, shipped)) > 1:
        raise click.UsageError(
            "--undo and --decline each stand alone: neither goes with --rerun, --keep-higher or "
            "--shipped."
        )
    assignment = open_assignment(name)
    if decline:
        number = decline_draft(assignment, why=why)
        say(f"Edition {number} is for its own notebooks only. Earlier ones are marked as before.")
        say(f"To take it back: fitgrade regrade {assignment.name} --undo")
        return
    if undo:
        plan = plan_undo(assignment, EngineChoice(**engine))
    else:
        with _late_progress_bar() as progress:
            using = EngineChoice(**engine)
            plan = plan_regrade(
                assignment,
                using,
                rerun=rerun,
                keep_higher=keep_higher,
                shipped=shipped,
                progress=progress,
            )
    _preview(plan, None if in_full else MOST_STUDENTS)
    has_effect = plan.has_effect
    if yes or (has_effect and sys.stdin.isatty() and click.confirm("Apply this?")):
        apply_regrade(plan, why=why)
        say("Applied. The feedback is up to date." if has_effect else "The feedback is up to date.")
        if has_effect and not undo:
            say(f"To take it back: fitgrade regrade {assignment.name} --undo")
    elif has_effect:
        say("Nothing was changed. To apply this, add --yes.")
    if plan.faults:
        sys.exit(1)


@contextmanager
def _late_progress_bar() -> Iterator[Callable[[int, int], None]]:
    """The bar's thread starts with the first result, when the marking has forked already."""
    with ExitStack() as stack:
        bar = cache(lambda: stack.enter_context(progress_bar("Marking")))
        yield lambda done, total: bar()(done, total)


def _preview(plan: "Plan", most: int | None) -> None:
    from grader.term.changes import grade_text

    ran = "" if plan.undoes else f", and ran {len(plan.runs)} again"
    say(f"Looked at {counted(plan.examined, 'submission')}{ran}.")
    for change in sorted(plan.changes, key=lambda each: each.share_gain)[:most]:
        scores = f"{grade_text(change.before)} → {grade_text(change.after)}"
        say(f"\n{addressee(change.after)}: {scores} ({change.gain:+g}; {change.share_text})")
        for line in change.answer_lines():
            say(f"    {line}")
    if most and len(plan.changes) > most:
        say(f"\n… and {len(plan.changes) - most} more, who lose less or gain more. See --all.")
    if plan.changes:
        gain, lose = (sum(sign * each.share_gain > 0 for each in plan.changes) for sign in (1, -1))
        answers = Counter(key for each in plan.changes for key in {a.key for a in each.answers})
        say(f"\nBy answer: {some([f'{key} ({n})' for key, n in answers.most_common()], 30)}")
        same = len(plan.changes) - gain - lose
        details = f" For {same}, only details change." if same else ""
        say(f"{gain} would gain and {lose} would lose.{details}")
    elif plan.adopts:
        say("No mark would change. Work that comes in later would be marked by the edit.")
    elif plan.results:
        say("No mark would change. Wording, expected values and the marks' date would be renewed.")
    else:
        say("No mark would change.")
    for reason, numbers in plan.held.items():
        say(f"Stays as it was in edition {some(list(map(str, numbers)))}. {reason}.", err=True)
    for fault, students in list(plan.faults.items())[:MOST_STUDENTS]:
        say(f"Could not be marked again, so their marks stay: {some(students)}. {fault}", err=True)
