"""`fitgrade doctor`: whether submissions can be run safely here."""

import click

from fitgrade.cli.group import cli


@cli.command()
@click.option(
    "--isolation",
    type=click.Choice(["full", "container"]),
    default="full",
    show_default=True,
    help="The standard to judge by. `container` is for a machine that holds one submission only.",
)
def doctor(isolation: str) -> None:
    """Check that submissions can be run safely on this machine.

    Shows the sandbox's mechanisms and runs its self-test, which uses only files, sockets and
    processes of its own making. Exits with 1 if `fitgrade grade` would refuse to run.
    """
    from generator.errors import UserError
    from grader.execution.sandbox.planning import examine
    from grader.execution.sandbox.report import describe

    examination = examine("container" if isolation == "container" else "full")
    click.echo(describe(examination))
    if refusal := examination.refusal():
        raise UserError(refusal)
    click.echo("Submissions can be graded here.")
