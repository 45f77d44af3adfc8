"""New data for one student or team: in place of a bad draw, or for a make-up exam."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from generator.errors import UserError
from grader.course import Assignment
from grader.course.generation import generate
from grader.course.gradebook.facts import Extension, Redraw
from grader.policy import Standing, grade_of
from grader.policy.decisions import Decisions
from grader.policy.disclosure import were_solutions_released
from grader.roster.model import Student
from grader.roster.search import describe
from grader.term.deciding import deciding


@dataclass(frozen=True)
class MakeUp:
    """A second sitting. Once it is handed in, the first no longer counts."""

    until: datetime
    opens: datetime | None = None


def redraw(decisions: Decisions, student: Student, make_up: MakeUp | None = None) -> list[Path]:
    """Returns the new notebooks, one for each member of a team. The old data stay on record."""
    assignment, course = decisions.assignment, decisions.assignment.course
    handouts, owner = course.gradebook.handouts, assignment.owner(student)
    if handouts.current(assignment.name, student.key) is None:
        raise UserError(
            f"{student.id} has no data for {assignment.name} yet. "
            f"Run `fitgrade generate {assignment.name}`."
        )
    until = decisions.deadline(make_up.until) if make_up else None
    opens = decisions.time(make_up.opens) if make_up and make_up.opens else None
    if until and opens and opens >= until:
        raise UserError("The make-up would close before it opens. Check the two times.")
    if not make_up:
        _refuse_while_shown(assignment, [student], "Extend their deadline first")
    team = [each for each in assignment.students if assignment.owner(each) == owner]
    draw = handouts.last_draw(assignment.name, owner) + 1
    was_shown = were_solutions_released(course, assignment.name)
    fact = Redraw(purpose="make-up" if until else "", draw=draw, opens=opens, was_shown=was_shown)
    for member in team:
        decisions.record(member.key, fact)
        if until:
            decisions.record(member.key, Extension(until=until))
    if until and grade_of(assignment, student).status == "excused":
        decisions.excuse(student, False)  # or their make-up would be left out
    return generate(assignment, team, move=False, new_data=True)


def redraw_class(assignment: Assignment, why: str = "") -> list[Path]:
    """New data for everyone who has any. Returns the notebooks."""
    _refuse_while_shown(assignment, assignment.students, "Withdraw the release first")
    notebooks = generate(assignment, new_data=True)
    was_shown = were_solutions_released(assignment.course, assignment.name)
    with deciding(assignment, why=why) as decisions:
        for student in assignment.students:
            handout = assignment.course.gradebook.handouts.current(assignment.name, student.key)
            if handout and handout.draw:
                fact = Redraw(purpose="", draw=handout.draw, opens=None, was_shown=was_shown)
                decisions.record(student.key, fact)
    return notebooks


def _refuse_while_shown(assignment: Assignment, students: Sequence[Student], advice: str) -> None:
    if seeing := [each for each in students if Standing.of(assignment, each).disclosed.solutions]:
        raise UserError(
            f"The solutions are out to {describe(seeing)}, and would show the answers for the new "
            f"data. {advice}."
        )
