"""The options of every command that runs notebooks."""

from collections.abc import Callable
from typing import TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., object])


def engine_options(command: Command) -> Command:
    """Add ``engine``, ``isolation`` and ``jobs``, which are ``open_engine``'s parameters."""
    command = click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 256),
        metavar="N",
        help="How many notebooks run at once.  [default: the cores available]",
    )(command)
    command = click.option(
        "--isolation",
        type=click.Choice(["full", "none"]),
        default="full",
        show_default=True,
        help="With 'none', a notebook can read and change whatever you can.",
    )(command)
    return click.option(
        "--engine",
        type=click.Choice(["fork", "kernel"]),
        help="'fork' is fast; 'kernel' starts a Jupyter kernel for each notebook.  "
        "[default: fork on Linux, kernel elsewhere]",
    )(command)
