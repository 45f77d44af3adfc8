"""`fitgrade doctor`: whether submissions can be run safely here."""

from contextlib import suppress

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
    """Check that submissions can be run safely and correctly on this machine.

    Shows the sandbox's mechanisms and runs its self-test, which uses only files, sockets and
    processes of its own making. Then runs a notebook of ordinary tasks on each engine, and in
    each of a course's environments. Exits with 1 if `fitgrade grade` would refuse to run, if a
    task fails on the default engine, or if `ulimit` allows less than an assignment promises.
    """
    from generator.errors import UserError
    from grader.course import open_course
    from grader.course.environments import environments_of
    from grader.execution.checkup import STACK, check_engine, check_limits
    from grader.execution.engine import open_engine
    from grader.execution.installations import can_fork
    from grader.execution.model import EngineName, Isolation, Limits
    from grader.execution.sandbox.planning import examine
    from grader.execution.sandbox.report import describe, describe_findings

    standard: Isolation = "container" if isolation == "container" else "full"
    environments, promised = [], []
    with suppress(UserError):  # it needs no course
        course = open_course()
        for assignment in course.assignment_names():
            with suppress(UserError):
                promised.append(course.assignment(assignment).limits)
        environments = environments_of(course)
    # First, since a low limit can break any of the other checks.
    if too_low := check_limits(promised or [Limits()]):
        click.echo(describe_findings("A notebook under this shell's limits", too_low))
    examination = examine(standard)
    click.echo(describe(examination))
    if refusal := examination.refusal():
        raise UserError(refusal)
    engines: list[EngineName] = ["fork", "kernel"] if can_fork() else ["kernel"]
    failing = []
    for name in engines:
        with open_engine(name, isolation=standard, jobs=1, preload=STACK) as engine:
            is_default = name == engines[0]
            for environment in (None, *environments) if is_default else (None,):
                findings = check_engine(engine, environment)
                heading = f"A notebook on the {name} engine{' (the default)' * is_default}"
                place = f", in the environment {environment.name}" if environment else ""
                click.echo(describe_findings(heading + place, findings))
                if any(finding.problem for finding in findings):
                    failing.append(name)
    if too_low or engines[0] in failing:
        raise UserError(
            "Do not grade here yet: right work could fail. Put right what FAILS above, and run "
            "`fitgrade doctor` again."
        )
    if failing:
        click.echo(
            "Submissions can be graded here, but not with --engine kernel. That engine also runs "
            "any notebook that comes with a file named like a package, such as lmfit.py."
        )
    else:
        click.echo("Submissions can be graded here.")
