"""`fitgrade bundle`, and `fitgrade ci`, whose jobs grade from it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.console import (
    assignment_argument,
    near,
    open_assignment,
    progress_bar,
    say_environments_stay,
)
from fitgrade.cli.engine_options import Command, engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say

if TYPE_CHECKING:
    from fitgrade.lms.ci.setup import Written

HOSTS = click.Choice(["github", "gitlab"], case_sensitive=False)


def _repositories(*, required: bool) -> Callable[[Command], Command]:
    return click.option(
        "--repositories",
        "pattern",
        envvar="FITGRADE_REPOSITORIES",
        show_envvar=True,
        required=required,
        metavar="ADDRESS",
        help="Such as 'https://github.com/ORG/{assignment}-{github}.git'.",
    )


@cli.command()
@assignment_argument
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: ci/bundles/ASSIGNMENT.zip]",
)
def bundle(name: str, output: Path | None) -> None:
    """Pack an assignment's frozen data and solutions, for CI to grade from.

    It holds no secret, submission or mark, but is for staff only. Write it again after a change
    of the roster, a solution, a setting, an extension or a release.
    """
    from fitgrade.lms.ci.setup import BUNDLES
    from generator.files import write_whole
    from grader.term.bundle import bundle_bytes
    from grader.term.edition_status import waiting_edit

    assignment = open_assignment(name)
    output = output or assignment.course.root / BUNDLES / f"{assignment.name}.zip"
    write_whole(output, bundle_bytes(assignment))
    students = counted(len(assignment.students), "student")
    say(f"Wrote {near(output)}, for {students}. Commit it only where no student can read it.")
    say_environments_stay(assignment, "CI", "It gets its marks when you grade it here.")
    if edit := waiting_edit(assignment):
        say(edit, err=True)


@cli.group()
def ci() -> None:
    """Teach with GitHub or GitLab: workflows, and students' repositories."""


@ci.command()
@click.argument("host", type=HOSTS)
def add(host: str) -> None:
    """Give this course a workflow that vets and grades, or bring ci/ up to this version."""
    from fitgrade.lms.ci.setup import add_staff_workflow
    from grader.course import open_course

    announce_staff_workflow(add_staff_workflow(open_course(), host))


@ci.command()
@click.argument("host", type=HOSTS)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def practice(host: str, folder: Path) -> None:
    """Give the repository that students start from a workflow that marks practice notebooks."""
    from fitgrade.lms.ci.setup import add_practice_workflow

    _announce(add_practice_workflow(folder, host))
    say("It marks practice/*.ipynb. It holds nothing of your course, but like every copy of")
    say("fitgrade it has the solutions of the shipped exercises.")


@ci.command()
@assignment_argument
@_repositories(required=True)
@click.option("--feedback", is_flag=True, help="Push feedback pages, to the branch `feedback`.")
def send(name: str, pattern: str, feedback: bool) -> None:
    """Push each student's own notebook to their repository. Their files are never replaced."""
    from fitgrade.lms.ci.sending import send_feedback, send_notebooks

    sent = (send_feedback if feedback else send_notebooks)(open_assignment(name), pattern)
    say(f"Repositories changed: {sent.changed}.")
    _fail_on(sent.problems, "Not sent")


@ci.command()
@assignment_argument
@_repositories(required=True)
@engine_options
def pull(name: str, pattern: str, **engine: Any) -> None:
    """Take the students' repositories into this course's gradebook, and grade them here."""
    import tempfile

    from fitgrade.cli.commands.grade import print_summary
    from fitgrade.lms.ci import backdating, fetching
    from grader import pipeline
    from grader.policy import receiving

    assignment = open_assignment(name)
    with tempfile.TemporaryDirectory() as folder:
        fetched = fetching.fetch(assignment, pattern, Path(folder))
        received = receiving.receive(assignment, fetching.arrivals(assignment, Path(folder)))
    backdating.flag_backdated(assignment)
    with progress_bar("Grading") as progress:
        pipeline.grade(assignment, using=pipeline.EngineChoice(**engine), progress=progress)
    say(f"Took in {counted(len(received), 'new submission')}.")
    print_summary(assignment)
    _fail_on(fetched.problems, "Not fetched")


@ci.command()
@_repositories(required=False)
def fetch(pattern: str | None) -> None:
    """In a job: copy the students' repositories to fetched/, for each bundle. Nothing is run."""
    from fitgrade.lms.ci import fetching
    from fitgrade.lms.ci.setup import FETCHED
    from generator.files import write_whole
    from grader.term.bundle import open_bundle

    if not pattern:
        say("FITGRADE_REPOSITORIES is not set, so only handed-in/ will be graded.")
        return
    root, bundles = _bundles()
    write_whole(root / FETCHED / ".gitignore", "*\n")
    for path in bundles:
        with open_bundle(path) as assignment:
            fetched = fetching.fetch(assignment, pattern, root / FETCHED / assignment.name)
            attempts = counted(len(fetched.attempts), "attempt")
            say(f"{assignment.name}: {attempts}. Not fetched: {len(fetched.problems)}.")


@ci.command()
@click.option(
    "--summary",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a summary in Markdown to this file.",
)
@engine_options
def grade(summary: Path | None, **engine: Any) -> None:
    """In a job: grade fetched/ and handed-in/ from each bundle, into reports/ci/.

    Exits with 1 if a repository was not fetched, a file has no owner, or the grader failed.
    """
    from fitgrade.lms.ci.grading import grade_bundle
    from fitgrade.lms.ci.summary import within_limit
    from generator.files import write_whole
    from grader.pipeline import EngineChoice

    root, bundles = _bundles()
    graded = [grade_bundle(root, path, EngineChoice(**engine)) for path in bundles]
    # A runner obeys commands in the log, so no student's text goes there.
    for each in graded:
        say(each.headline)
    if summary:
        text = within_limit(line for each in graded for line in each.summary)
        write_whole(summary, text, "usual")
    if faults := sum(each.faults for each in graded):
        raise click.ClickException(f"{counted(faults, 'submission')} not graded: see the summary.")


def announce_staff_workflow(written: "Written") -> None:
    _announce(written)
    say("Keep the repository private, and commit `fitgrade bundle ASSIGNMENT` after handing out.")


def _announce(written: "Written") -> None:
    if written.proposal:
        say(f"{near(written.workflow)} differs and was kept. Merge {near(written.proposal)} in.")
    else:
        say(f"Wrote {near(written.workflow)}, and a copy of this fitgrade for it to install.")


def _bundles() -> tuple[Path, list[Path]]:
    from fitgrade.lms.ci.setup import BUNDLES
    from grader.course.folder import open_material

    root = open_material().root
    bundles = sorted((root / BUNDLES).glob("*.zip"))
    if not bundles:
        say(f"{BUNDLES} is empty. After handing out, commit `fitgrade bundle ASSIGNMENT`.")
    return root, bundles


def _fail_on(problems: Mapping[str, str], what: str) -> None:
    for student, problem in problems.items():
        say(f"{what}: {student}: {problem}", err=True)
    if problems:
        raise click.ClickException("Put that right and run the command again. Nothing is repeated.")
