"""The ``fitgrade`` command. Commands import what they need when run, so that help is instant."""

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
    gc.freeze()  # what is imported stays, so the scan as Python ends can pass it over
    cli(prog_name="fitgrade", terminal_width=78)  # asking the terminal would import shutil
