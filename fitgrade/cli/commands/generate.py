import click

from fitgrade.cli.console import assignment_argument, near, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say


@cli.command()
@assignment_argument
@click.option("--student", "wanted", multiple=True, metavar="ID", help="Only for this student.")
def generate(name: str, wanted: tuple[str, ...]) -> None:
    """Write each student's own notebook to release/ASSIGNMENT/ID/.

    A student's data are drawn once and then frozen. Run this again after mending a statement or
    adding students: nobody's data change.
    """
    from grader.course import generation
    from grader.roster import find_student
    from grader.term.exams import exam_warnings

    assignment = open_assignment(name)
    students = [find_student(assignment.students, each) for each in wanted] or None
    notebooks = generation.generate(assignment, students)
    folder = near(generation.release_folder(assignment))
    say(f"Wrote {counted(len(notebooks), 'notebook')} to {folder}.")
    say(
        f"Give each student their own, as with `fitgrade handout {assignment.name} --to moodle`, "
        "`--to site`, `fitgrade canvas handout` or `fitgrade serve`."
    )
    say(f"Then: fitgrade grade {assignment.name} FOLDER-OR-ZIP")
    for warning in exam_warnings(assignment):
        say(f"Warning: {warning}", err=True)
