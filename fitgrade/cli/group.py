"""The group that every command joins, and how their errors are shown."""

import errno
from typing import Any

import click

from generator.errors import UserError


class Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(
                f"{place}{error.strerror or error}. Put that right and run the command again."
            ) from error


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fitgrade")
def cli() -> None:
    """Give every student their own data, grade their notebooks, and say why an answer is off.

    New here? Try `fitgrade demo`, then `fitgrade init my-course`.
    """
