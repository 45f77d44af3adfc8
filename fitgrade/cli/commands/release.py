import click

from fitgrade.cli.commands._term import why_option
from fitgrade.cli.console import assignment_argument, near, open_assignment
from fitgrade.cli.group import cli
from fitgrade.terminal import counted, say, some


@cli.command()
@assignment_argument
@click.option("--feedback-only", is_flag=True, help="An exam's marks, but no expected values.")
@click.option("--anyway", is_flag=True, help="Even though some students can still hand in.")
@click.option("--undo", is_flag=True, help="Take back all that was released.")
@why_option
def release(name: str, feedback_only: bool, anyway: bool, undo: bool, why: str) -> None:
    """Show students the expected values and their worked solution, and an exam's feedback.

    It refuses while anyone's deadline or extension is still open, or if there is no deadline and
    no work is in.
    """
    from fitgrade.summary import stale_warning
    from grader.feedback import feedback_path
    from grader.policy import standings
    from grader.policy.overview import overview
    from grader.term.deciding import deciding

    assignment = open_assignment(name)
    with deciding(assignment, why=why) as decisions:
        if undo:
            decisions.withdraw_release(feedback_only=feedback_only)
        else:
            decisions.release(feedback_only=feedback_only, anyway=anyway)
    folder = near(feedback_path(assignment, "any").parent)
    if undo:
        from fitgrade.lms.withdrawal import withdraw_packed

        notes = withdraw_packed(assignment)
        say(f"Withdrawn from {folder} and from `fitgrade serve`.")
        say("\n".join(notes))
        return
    what = "The feedback is" if feedback_only else "Expected values and worked solutions are"
    say(f"{what} released, in {folder}.")
    say(
        "`fitgrade serve` shows that at once. Elsewhere, send the feedback again, as with "
        f"`fitgrade handout {assignment.name} --to … --feedback` or `fitgrade canvas push`."
    )
    tells_something = assignment.settings.exam or not feedback_only
    if tells_something and (
        working := [s.student.id for s in standings(assignment) if s.open_until]
    ):
        say(
            f"{counted(len(working), 'student')} can still hand in, and get none of it yet: "
            f"{some(working)}. Release again when their time is up."
        )
    seen = overview(assignment)
    if pending := seen.statuses.get("pending"):
        say(f"Still waiting for a person: {some(pending)}.")
    if held := seen.statuses.get("held"):
        say(f"Still held: {some(held)}. See `fitgrade settle {name}`.")
    if seen.stale:
        say(stale_warning(assignment.name, seen.stale))
