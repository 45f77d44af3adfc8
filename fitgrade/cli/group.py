"""The group that every command joins: its help, and how their errors are shown."""

import errno
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.contents import COMMANDS, SECTIONS

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _ = COMMANDS[cmd_name]
        import_module(f"fitgrade.cli.commands.{module}")
        return self.commands[cmd_name]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = " or ".join(f"`{name}`" for name in get_close_matches(args[0], COMMANDS, n=2))
            ctx.fail(f"There is no command `{args[0]}`." + (close and f" Did you mean {close}?"))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(n.ljust(width), line) for n, (_, line) in section.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        return [
            CompletionItem(name, help=line)
            for name, (_, line) in COMMANDS.items()
            if name.startswith(incomplete)
        ] + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(_explained(error)) from error
        except (click.ClickException, click.exceptions.Exit):
            raise  # help and usage errors do not wait for the import below
        except Exception as error:
            from generator.errors import UserError

            if isinstance(error, UserError):
                raise click.ClickException(str(error)) from error
            raise


def _explained(error: OSError) -> str:
    from grader.execution.temporary import temporary_fault

    place = f"{error.filename}: " if error.filename else ""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if not place and (fault := temporary_fault()):  # temporary files have no name to give
        return f"{error.strerror or error}. {fault}"
    advice = "Free some disk space there" if is_full else "Put that right"
    return f"{place}{error.strerror or error}. {advice} and run the command again."


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fitgrade")
def cli() -> None:
    """Give every student their own data, grade their notebooks, and say why an answer is off.

    New here? Try `fitgrade demo`, then `fitgrade init my-course`. Each command has its own --help.
    """
