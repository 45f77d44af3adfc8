import click

from fitgrade.cli.console import assignment_argument, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some

MOST_STUDENTS = 20


@cli.command()
@assignment_argument
@click.option("--all", "in_full", is_flag=True, help="Name every student.")
def editions(name: str, in_full: bool) -> None:
    """List what an assignment has been, who has which edition, and who needs a new handout."""
    from grader.course.generation import require_handed_out
    from grader.term import edition_status as status

    assignment = open_assignment(name)
    require_handed_out(assignment)
    most = len(assignment.students) if in_full else MOST_STUDENTS
    for row in status.edition_rows(assignment):
        made = assignment.course.clock(row.made_at)
        say(f"Edition {row.number}, {made}, {row.max_score:g} points: {row.state}")
        for difference in row.differences:
            say(f"    {difference}")
        if ids := [each.id for each in row.students]:
            say(f"    Last written for {counted(len(ids), 'student')}: {some(ids, most)}")
    if edit := status.waiting_edit(assignment):
        say(edit)
    if ids := [each.id for each in status.needing_a_handout(assignment)]:
        say(f"In need of a new handout: {some(ids, most)}. Run `fitgrade generate {name}`.")
    if ids := status.earlier_notebooks(assignment):
        say(f"Handed in a notebook of an earlier edition: {some(ids, most)}.")
    if names := status.missing_files(assignment):
        say(f"Gone from the course's folder, so the frozen copy is used: {some(names)}.")
    if ids := status.newer_shipped(assignment):
        say(
            f"This fitgrade ships another version of {some(ids)}. The assignment keeps its own; "
            f"`fitgrade regrade {name} --shipped` shows what the new one would change."
        )
