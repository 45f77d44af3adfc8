from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.commands._term import addressee, find_grade, say_change, why_option
from fitgrade.cli.console import assignment_argument, near, open_assignment, progress_bar
from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some

if TYPE_CHECKING:
    from grader.course import Assignment
    from grader.execution.model import Engine


@cli.command()
@assignment_argument
@click.argument("cause", required=False)
@click.option("--student", "students", multiple=True, help="Only this one. May be repeated.")
@click.option("--undo", is_flag=True, help="Hold those grades again.")
@why_option
def settle(name: str, cause: str | None, students: tuple[str, ...], undo: bool, why: str) -> None:
    """Let the marks stand of all work that is held for CAUSE.

    With no CAUSE, list the causes, and the way to remove each. That is the better course: settling
    gives no points back.
    """
    from grader.policy import grades
    from grader.term.deciding import deciding

    assignment = open_assignment(name)
    if cause is None:
        _list_causes(assignment)
        return
    with deciding(assignment, why=why) as decisions:
        before = list(grades(assignment))
        decisions.settle(
            [find_grade(assignment, each) for each in students] or before, cause, not undo
        )
    for grade in before:
        if any(each.original.student in decisions.concerned for each in grade.attempts):
            say_change(assignment, grade)


def _list_causes(assignment: "Assignment") -> None:
    from grader.policy import grades
    from grader.policy.holding import advice_on

    causes = defaultdict(list)
    for grade in grades(assignment):
        for hold in grade.holds:
            doubted = f"{addressee(grade)}: {some(hold.answers)}"
            causes[hold.cause, advice_on(hold, assignment.name)].append(doubted)
    for (cause, advice), lines in sorted(causes.items()):
        say(f"{cause} ({counted(len(lines), 'student')}): {advice}")
        for line in lines:
            say(f"    {line}")
    if not causes:
        say(f"No grade in {assignment.name} is held.")


@cli.group(invoke_without_command=True)
@click.pass_context
def environments(context: click.Context) -> None:
    """List the course's environments, and the held work that waits for one."""
    if context.invoked_subcommand:
        return
    from generator.versions import listed, own_versions
    from grader.course import open_course
    from grader.course.environments import environments_of
    from grader.execution.building import additions
    from grader.term.environments import waiting

    course = open_course()
    say(f"The grader's own: {listed(own_versions())}")
    for each in environments_of(course):
        unbuilt = f"not built here. Run `fitgrade environments add {each.name}`"
        extra = f"; also {some(added)}" if (added := additions(each)) else ""
        say(f"{each.name}: {listed(each.versions) + extra if each.is_built else unbuilt}")
    for (name, advice), students in waiting(course).items():
        say(f"\n{name}: {counted(len(students), 'student')} ({some(students)})\n    {advice}")


@environments.command()
@click.argument("name")
@click.option(
    "-r",
    "--requirements",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The packages to have, or their versions. The usual libraries come too.",
)
@click.option("--like", metavar="STUDENT", help="Take the versions from their held work.")
@click.option("--python", metavar="VERSION", help="Such as 3.12, or the path of one.")
@engine_options
def add(
    name: str, requirements: Path | None, like: str | None, python: str | None, **engine: Any
) -> None:
    """Build the environment NAME, and run the held work that it could help.

    `previous` is ready, with NumPy 2.0 and pandas 2.2. If the course has NAME already, it is built
    again, with whatever -r adds.
    """
    from dataclasses import replace

    from generator.versions import listed
    from grader.course import open_course
    from grader.course.environments import environment_path
    from grader.execution.building import build
    from grader.pipeline import EngineChoice
    from grader.roster import find_student
    from grader.term import environments as adding
    from grader.term.totals import handed_out

    if requirements and like:
        raise click.UsageError("Give either -r or --like.")
    course, using = open_course(), EngineChoice(**engine)
    path = environment_path(course, name)
    if like:
        wanted = adding.like(course, find_student(course.students, like))
        say(f"Asking for {', '.join(wanted.lines)}, on Python {python or wanted.python}.")
    else:
        wanted = adding.by_name(course, name, requirements, python)
    say(f"Building {name}. This can take a few minutes.", err=True)
    built = build(name, replace(wanted, python=python or wanted.python))
    with using.open([course.root], adding.likely_imports(course)) as opened:
        adding.add(course, built, opened)
        say(f"Wrote {near(path)}: {listed(built.versions)}.")
        for assignment in handed_out(course):
            _run_held(assignment, opened, f"environment {name}")


def _run_held(assignment: "Assignment", engine: "Engine", why: str) -> None:
    from grader.policy import grades
    from grader.term.changes import grade_text
    from grader.term.regrade import apply_regrade, plan_held

    with progress_bar("Running held work") as progress:
        plan = plan_held(assignment, engine, progress)
    if plan.has_effect:
        apply_regrade(plan, why=why)
    for change in plan.changes:
        scores = f"{grade_text(change.before)} → {grade_text(change.after)}"
        say(f"{assignment.name}: {addressee(change.after)}: {scores}")
        for line in change.answer_lines() if not change.gain else ():
            say(f"    {line}")
    for fault, students in plan.faults.items():
        say(f"{assignment.name}: not run again: {some(students)}. {fault}", err=True)
    held = [each.student.id for each in grades(assignment) if each.holds]
    if held:
        say(f"Still held: {some(held)}. See `fitgrade settle {assignment.name}`.")
