import click

from fitgrade.cli.commands._term import say_change
from fitgrade.cli.console import assignment_argument, near, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some


@cli.command()
@assignment_argument
@click.option("--student", "wanted", multiple=True, metavar="ID", help="Only for this student.")
@click.option("--new-data", is_flag=True, help="Draw everyone's data again. The old are kept.")
def generate(name: str, wanted: tuple[str, ...], new_data: bool) -> None:
    """Write each student's own notebook to release/ASSIGNMENT/ID/.

    The exercises are frozen as an edition, and a student's data are drawn once. Run this again
    after an edit or after adding students: nobody's data change, and a notebook that is already
    out is still marked on what it asks.
    """
    from grader.course import generation
    from grader.course.earlier_readings import without_readings
    from grader.feedback import refresh_pages
    from grader.policy import grade_of
    from grader.roster import find_student
    from grader.term.edition_status import notes_on_handing_out
    from grader.term.exams import exam_warnings
    from grader.term.redraw import redraw_class

    if new_data and wanted:
        raise click.UsageError("--new-data is for the whole class. For one, use `fitgrade redraw`.")
    assignment = open_assignment(name)
    students = [find_student(assignment.students, each) for each in wanted] or None
    before = assignment.editions.history.handed_out
    movers = [
        each for each in students or () if assignment.owner(each) != assignment.listed_owner(each)
    ]
    grades_before = [grade_of(assignment, each) for each in movers]
    notebooks = redraw_class(assignment) if new_data else generation.generate(assignment, students)
    folder = near(generation.release_folder(assignment))
    say(f"Wrote {counted(len(notebooks), 'notebook')} to {folder}.")
    for version in assignment.editions.draft.versions:
        if names := [name.split("/", 2)[2] for name in version.attachments]:
            say(f"With them goes all that is in exercises/{version.id}/: {some(names)}.")
    if lacking := [
        each.id for each in without_readings(assignment, students or assignment.students)
    ]:
        say(f"Drawn data, for want of accepted readings that fit: {some(lacking)}.")
    if movers:
        refresh_pages(assignment)
    for grade in grades_before:
        say_change(assignment, grade)
    for note in notes_on_handing_out(assignment, before):
        say(note)
    say(
        f"Give each student their own, as with `fitgrade handout {assignment.name} --to moodle`, "
        "`--to site`, `fitgrade canvas handout` or `fitgrade serve`."
    )
    say(f"Then: fitgrade grade {assignment.name} FOLDER-OR-ZIP")
    for warning in exam_warnings(assignment):
        say(f"Warning: {warning}", err=True)
