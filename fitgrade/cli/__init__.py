"""The ``fitgrade`` command. Commands import what they need when run, so that help is instant."""

import atexit
import gc

import click

from fitgrade.cli.contents import COMMANDS
from fitgrade.cli.group import cli


def load_commands() -> click.Group:
    """The group with every command imported, for code that walks through them."""
    for name in COMMANDS:
        cli.get_command(click.Context(cli), name)
    return cli


def main() -> None:
    # Modules and a class's marks are many small objects that stay: scanning them is wasted time.
    gc.set_threshold(50_000, 10, 10)
    atexit.register(gc.freeze)  # which spares the last scan, as Python ends
    cli(prog_name="fitgrade", terminal_width=78)  # asking the terminal would import shutil
