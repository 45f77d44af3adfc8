"""``fitgrade run``: execute any notebook as the grader would."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import say

if TYPE_CHECKING:
    from grader.execution.model import EngineName, Isolation


@cli.command()
@click.argument(
    "notebooks",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option(
    "--output",
    "-o",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the executed notebooks.",
)
@engine_options
@click.option(
    "--cell-timeout",
    type=click.FloatRange(0.1, 86400),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long one cell may run.",
)
def run(
    notebooks: tuple[Path, ...],
    output: Path,
    engine: "EngineName | None",
    isolation: "Isolation",
    jobs: int | None,
    cell_timeout: float,
) -> None:
    """Execute notebooks as the grader would, and write them with their outputs.

    Each runs with a copy of the files beside it. A failing cell is reported and passed over.
    """
    from grader.execution.files import run_files

    outcomes = run_files(
        notebooks, output, engine=engine, isolation=isolation, jobs=jobs, cell_seconds=cell_timeout
    )
    unwritten = 0
    for outcome in outcomes:
        say(outcome.summary, err=not outcome.written)
        unwritten += not outcome.written
    if unwritten:
        raise click.exceptions.Exit(1)
