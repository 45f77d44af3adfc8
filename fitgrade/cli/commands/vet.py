from typing import Any

import click

from fitgrade.cli.completion import exercise_ids
from fitgrade.cli.console import progress_bar
from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some


@cli.command()
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=exercise_ids)
@click.option(
    "--variants",
    type=click.IntRange(1, 10_000),
    default=50,
    show_default=True,
    metavar="N",
    help="How many variants of each exercise to try.",
)
@engine_options
def vet(ids: tuple[str, ...], variants: int, **engine: Any) -> None:
    """Prove exercises fair, and say what to change where one is not.

    With no ID: this course's own exercises and those that it assigns, or outside a course every
    shipped one. Exits with 1 if any is unfair.
    """
    from grader.authoring.vetting import Watcher, exercises_to_vet, vet_exercises
    from grader.pipeline import EngineChoice

    chosen = list(dict.fromkeys(ids)) or exercises_to_vet()
    if not chosen:
        say("This course has no exercise yet. Start one with `fitgrade new ID`.")
        return
    unfair = []
    watcher = Watcher(progress_bar, lambda note: say(str(note), err=True))
    for report in vet_exercises(
        chosen, variants=variants, using=EngineChoice(**engine), watcher=watcher
    ):
        say(str(report))
        if not report.is_fair:
            unfair.append(report.exercise)
    if unfair:
        say(f"\n{len(unfair)} of {len(chosen)} must change: {some(unfair)}.")
        raise SystemExit(1)
    say(f"\n{counted(len(chosen), 'exercise')} passed every check.")
