from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from fitgrade.cli.commands._term import (
    addressee,
    attempt_option,
    changing,
    find_grade,
    read_points,
    say_change,
    why_option,
)
from fitgrade.cli.console import assignment_argument, open_assignment
from fitgrade.cli.engine_options import engine_options
from fitgrade.cli.group import cli
from fitgrade.terminal import say

if TYPE_CHECKING:
    from generator.evaluation import Task
    from grader.course import Assignment
    from grader.feedback.slips import CellNumbers
    from grader.marking.model import Assessment
    from grader.policy import Attempt, Grade

FIRST_ROWS = 12
_notebook = click.Path(exists=True, dir_okay=False, path_type=Path)
_new_file = click.Path(dir_okay=False, path_type=Path)


@cli.command()
@assignment_argument
@click.argument("student", nargs=-1, required=True, metavar="STUDENT")
@click.option("--draft", type=_notebook, help="Run and mark this notebook, and record nothing.")
@attempt_option
@click.option("--all", "in_full", is_flag=True, help="Print every row of the data.")
@click.option("--page", type=_new_file, help="Also write the attempt, plots and all, as HTML.")
@engine_options
def show(
    name: str,
    student: tuple[str, ...],
    draft: Path | None,
    attempt: int | None,
    in_full: bool,
    page: Path | None,
    **engine: Any,
) -> None:
    """Show STUDENT's data, the working, the expected values and the reason for each mark.

    STUDENT is an id, an e-mail, or part of a name. It shows what is not yet released.
    """
    from generator.files import new_file
    from grader.course.papers import tasks_of
    from grader.feedback import feedback_for, feedback_page
    from grader.feedback.slips import stored_numbers
    from grader.pipeline import EngineChoice
    from grader.policy import Disclosure, Standing
    from grader.policy.decisions import find_attempt
    from grader.term import office_hours

    if draft and (attempt or page):
        raise click.UsageError("--draft goes with neither --attempt nor --page.")
    assignment = open_assignment(name)
    grade = find_grade(assignment, " ".join(student), of_anyone=True)
    if draft:
        content = office_hours.read_upload(draft)
        with EngineChoice(**engine).open([assignment.course.root, draft]) as opened:
            tasks, found = office_hours.diagnose(
                assignment, grade.student, draft.name, content, opened
            )
        say(f"{addressee(grade)}: this draft would get {found.score:g} / {found.max_score:g}.")
        if found.holds:
            say(f"Its grade would be held: {', '.join(hold.cause for hold in found.holds)}.")
        job, _ = office_hours.prepare_upload(assignment, grade.student.key, draft.name, content)
        numbers = {position: number for number, position in enumerate(job.cells, start=1)}
        _print_work(tasks, found, numbers, in_full)
        say("\nNothing was recorded.")
        return
    chosen = find_attempt(grade, attempt) if attempt or grade.attempts else None
    _print_standing(assignment, grade, chosen)
    tasks = tasks_of(assignment, grade.student, chosen.graded if chosen else None)
    assessment = chosen.assessment if chosen else None
    _print_work(tasks, assessment, stored_numbers(assignment, chosen), in_full)
    if page:
        feedback = feedback_for(
            Standing.of(assignment, grade.student), chosen, Disclosure(solutions=True)
        )
        with new_file(page) as file:
            file.write(feedback_page(feedback).encode(errors="replace"))
        say(f"\nWrote {page}. It holds the expected values.")


@cli.command()
@assignment_argument
@click.argument("student")
@click.argument("notebook", required=False, type=_notebook)
@click.option("--deduct", default="0", metavar="POINTS", help="Points to take off the new score.")
@click.option(
    "--output",
    "-o",
    type=_new_file,
    help="Where to write their notebook.  [default: in reports/corrections]",
)
@click.option("--undo", is_flag=True, help="Count the original again.")
@attempt_option
@why_option
@engine_options
def correct(
    name: str,
    student: str,
    notebook: Path | None,
    deduct: str,
    output: Path | None,
    undo: bool,
    attempt: int | None,
    why: str,
    **engine: Any,
) -> None:
    """Grade a copy of STUDENT's notebook in which you have mended a slip.

    With no NOTEBOOK, it writes theirs out for you to edit. The original and the difference are
    kept, and the copy takes the original's time and place.
    """
    from grader.pipeline import EngineChoice
    from grader.policy import grade_of
    from grader.policy.decisions import find_attempt
    from grader.term import corrections
    from grader.term.office_hours import read_upload

    deduction = read_points(deduct)
    if sum(map(bool, (notebook, output, undo))) > 1 or (deduction and not notebook):
        raise click.UsageError("Give only one of NOTEBOOK, -o and --undo. --deduct needs NOTEBOOK.")
    if undo:
        with changing(name, student, why) as (decisions, grade):
            corrections.withdraw_correction(decisions, find_attempt(grade, attempt))
        return
    assignment = open_assignment(name)
    grade = find_grade(assignment, student)
    if notebook is None:
        _write_out(assignment, grade, attempt, output)
        return
    chosen, content = find_attempt(grade, attempt), read_upload(notebook)
    with EngineChoice(**engine).open([assignment.course.root, notebook]) as opened:
        corrections.correct(assignment, chosen, notebook.name, content, opened, deduction, why)
    corrected = find_attempt(grade_of(assignment, grade.student), chosen.number)
    say("\n".join(corrections.difference(assignment, corrected)) or "No cell differs.")
    say_change(assignment, grade)
    if corrected.score < chosen.score:
        say(f"That is lower. To take it back: fitgrade correct {name} {grade.student.id} --undo")


def _write_out(
    assignment: "Assignment", grade: "Grade", attempt: int | None, output: Path | None
) -> None:
    from fitgrade.cli.console import near
    from generator.files import new_file
    from grader.policy.decisions import find_attempt
    from grader.term.corrections import notebook_bytes

    name, student = assignment.name, grade.student.id
    content = notebook_bytes(assignment, find_attempt(grade, attempt).submission)
    path = output or assignment.course.root / "reports" / "corrections" / f"{name}-{student}.ipynb"
    with new_file(path) as file:
        file.write(content)
    which = f" --attempt {attempt}" if attempt else ""
    say(f"Wrote {near(path)}. Mend it without running it: it is a student's code. Then:")
    say(f"  fitgrade correct {name} {student} {near(path)}{which} [--deduct POINTS] --why TEXT")


def _print_standing(assignment: "Assignment", grade: "Grade", chosen: "Attempt | None") -> None:
    from grader.policy import is_stale
    from grader.policy.setting_aside import REASONS
    from grader.term.changes import grade_text
    from grader.term.corrections import difference

    by_hand = ", set by hand" if grade.overridden else ""
    say(f"{addressee(grade)}, {assignment.title}: {grade_text(grade)}{by_hand}")
    if grade.due:
        say(f"Due {assignment.course.clock(grade.due)}")
    for each in grade.attempts:
        states = {
            "graded": f"{each.score:g} points",
            "waiting": "not graded yet",
            "failed": f"could not be graded. {each.problem}",
        }
        facts = [
            states.get(each.status, f"{each.status} {each.problem}"),
            each.original.source,
            each.submitted_at and assignment.course.clock(each.submitted_at),
            each.days_late and f"days late: {each.days_late}, −{100 * each.penalty:g}%",
            each.submission.corrects and f"corrected by staff, −{each.submission.deduction:g}",
            each is grade.counted and "counts",
            each.set_aside and f"does not count: it {REASONS[each.set_aside]}",
            each is chosen and len(grade.attempts) > 1 and "shown below",
        ]
        say(f"Attempt {each.number}: {'; '.join(str(fact).strip() for fact in facts if fact)}")
    if any(each.status == "waiting" and not each.set_aside for each in grade.attempts):
        say(f"To grade it, run `fitgrade grade {assignment.name}`.")
    if grade.comment:
        say(f"Comment: {grade.comment}")
    if grade.flags:
        # The student may be looking at this screen, and a flag can name a classmate.
        say(f"There are notes for staff: see `fitgrade report {assignment.name}`.")
    if is_stale(assignment, grade):
        say(f"These marks predate today's solutions: see `fitgrade regrade {assignment.name}`.")
    if chosen and (lines := difference(assignment, chosen)):
        say("\n" + "\n".join(lines))


def _print_work(
    tasks: Sequence["Task"], assessment: "Assessment | None", numbers: "CellNumbers", in_full: bool
) -> None:
    from grader.feedback.slips import shown_slips
    from grader.feedback.values import value_text
    from grader.term.changes import mark_text
    from grader.term.office_hours import working

    marks = {mark.key: mark for mark in assessment.marks} if assessment else {}
    slips = shown_slips(marks.values(), numbers, "en")
    for notice in assessment.notices if assessment else ():
        say(f"! {notice.text}")
    for solved in map(working, tasks):
        say(f"\n== {solved.exercise}")
        for name, text in solved.files.items():
            header, *rows = text.splitlines()
            shown = rows if in_full else rows[:FIRST_ROWS]
            rest = [f"… {len(rows)} rows in all: see --all"] if shown != rows else []
            say(f"  {name}\n" + indent("\n".join([header, *shown, *rest]), "    "))
        for name, text in solved.values.items():
            say(f"  {name} = {text}")
        for name, expected in solved.expected.items():
            if mark := marks.get(f"{solved.exercise}.{name}"):
                given = value_text(mark.submitted)[:2000]
                say(f"  {name}: {mark_text(mark)}; gave {given}; expected {expected}")
                slip = slips[mark.key].lines("en") if mark.key in slips else []
                for note in filter(None, (mark.diagnosis, *slip, mark.comment)):
                    say(indent(note, "      "))
            else:
                say(f"  {name}: expected {expected}")
