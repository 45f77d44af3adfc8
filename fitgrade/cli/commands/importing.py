"""``fitgrade import``: nbgrader and otter assignments become ordinary ones."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.console import near
from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import say, some

if TYPE_CHECKING:
    from grader.authoring.importing.session import ImportedAssignment


@cli.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--name", metavar="NAME", help="The assignment's name.  [default: the one it has]")
@click.option("--replace", is_flag=True, help="Overwrite files that you have edited or written.")
@engine_options
def import_(path: Path, name: str | None, replace: bool, **engine: Any) -> None:
    """Turn nbgrader or otter assignments into exercises and assignments of this course.

    PATH is an nbgrader source notebook, assignment folder or whole course, or an otter master
    notebook. Your solution and the blank handout are graded, and whatever is left out is listed.
    Outside a course, one is started. Exits with 1 if any assignment was refused.
    """
    from generator.errors import UserError
    from grader.authoring.importing.finding import find_assignments
    from grader.authoring.importing.nbgrader_class import enrol, read_class
    from grader.authoring.importing.session import ImportSession, course_folder
    from grader.authoring.importing.wording import report
    from grader.pipeline import EngineChoice

    found, root = find_assignments(path), course_folder(Path.cwd())
    if name and len(found.origins) > 1:
        raise click.UsageError(f"--name is for one assignment, and {path} has several.")
    is_new, peer_class = not (root / "course.toml").exists(), read_class(found.config)
    done, refused = [], []
    with EngineChoice(**engine).open([] if is_new else [root]) as opened:
        session = ImportSession(root, found, peer_class, opened, replace)
        for origin in found.origins:
            try:
                done.append(session.bring(origin, name))
            except UserError as error:
                refused.append(origin.title)
                say(f"{origin.title} was not imported. {error}\n", err=True)
            else:
                say("\n".join([*report(done[-1]), ""]))
    if done and (course := session.course):
        for note in (*found.notes, *peer_class.notes):
            say(note)
        if found.is_course and peer_class.students:
            say("\n".join(enrol(course, peer_class.students)))
        if is_new:
            say(f"Started a course in {root}, in the time zone {course.timezone}.")
        _say_next(root, done, needs_roster=all(each.is_invented for each in course.students))
    if refused:
        say(f"Not imported: {some(refused)}.", err=True)
        raise SystemExit(1)


def _say_next(root: Path, done: Sequence["ImportedAssignment"], needs_roster: bool) -> None:
    from grader.authoring.importing.requirements import REQUIREMENTS_FILE

    steps, requirements = [], near(root / REQUIREMENTS_FILE)
    if not Path.cwd().resolve().is_relative_to(root):
        steps.append((f"cd {shlex.quote(near(root))}", ""))
        requirements = str(REQUIREMENTS_FILE)
    if any(each.needs_packages for each in done):
        command = f"fitgrade environments add imported -r {shlex.quote(requirements)}"
        steps.append((command, "check its names first; import again afterwards"))
    if needs_roster:
        steps.append(("fitgrade roster FILE", "your class, in place of the invented one"))
    for each in done:
        if each.is_handed_out and each.has_changed:
            steps.append((f"fitgrade regrade {each.name}", "mark what is out by this edition"))
        steps.append((f"fitgrade generate {each.name}", ""))
    say("Next:")
    for command, why in steps:
        say(f"  {command}    # {why}" if why else f"  {command}")
