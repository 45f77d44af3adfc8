"""The ``fitgrade`` command. Commands import what they need when run, so that help is instant."""

import pkgutil
from importlib import import_module

import click

from fitgrade.cli import commands
from fitgrade.cli.group import cli


def load_commands() -> click.Group:
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    return cli


def main() -> None:
    load_commands()(prog_name="fitgrade")
