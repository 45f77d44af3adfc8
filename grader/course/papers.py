"""Pairing a notebook with what was handed out to its student."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from generator.data_cell import is_only_data
from generator.evaluation import Task
from generator.handout import handout_cells
from generator.kinds.plot import Plot
from generator.language import LANGUAGES, translatable
from generator.stamp import Stamp, read_stamp
from grader.course.assignment import Assignment
from grader.course.generation import current_tasks, frozen_tasks
from grader.course.gradebook.submissions import Submission
from grader.formats.notebooks import Notebook, UnreadableError
from grader.marking.model import Flag
from grader.marking.paper import Paper
from grader.roster.model import Student, id_key

_ADDRESSEE = re.compile(r"^\*\*.*\*\*$", re.MULTILINE)


def paper_of(assignment: Assignment, key: str, notebook: Notebook) -> tuple[Paper, list[Flag]]:
    """The notebook with this student's tasks, and flags on whose work it is.

    Raises `UnreadableError` if it is another assignment's.
    """
    handouts = assignment.course.gradebook.handouts
    given = handouts.of(assignment.name, key)
    paper, flags = Paper(notebook, frozen_tasks(assignment, next(iter(given), None))), []
    stamps = set(filter(None, map(read_stamp, paper.code.values())))
    if _is_for_another_assignment(assignment.name, paper, stamps):
        raise UnreadableError(translatable("This is the notebook of another assignment."))
    # Work done on data that we once gave this student is marked on those data.
    for handout in given[1:] if len(given) > 1 and _holds_other_data(paper) else ():
        variants = handouts.variants(assignment.name, handout)
        tasks = [replace(t, variant=variants.get(t.exercise.id, t.variant)) for t in paper.tasks]
        if not _holds_other_data(old := Paper(notebook, tasks)):
            paper = old
            flags.append(Flag("superseded_data", "done on data that were later replaced"))
            break
    if owner := _other_owner(assignment, key, paper, stamps):
        flags.append(Flag("not_theirs", f"the notebook was handed out to {owner[:120]}"))
    elif _is_untouched(assignment, paper):
        flags.append(Flag("untouched", "the handout, with nothing changed"))
    return paper, flags


def tasks_of(
    assignment: Assignment, student: Student, submission: Submission | None
) -> Sequence[Task]:
    """The data that a graded submission is marked on; with none, the student's current data."""
    notebook = submission and assignment.course.gradebook.submissions.notebook(submission)
    if not (submission and submission.student and notebook):
        return current_tasks(assignment, student)
    return paper_of(assignment, submission.student, notebook)[0].tasks


def _holds_other_data(paper: Paper) -> bool:
    return any(map(paper.carried.differs_from, paper.tasks))


def _is_for_another_assignment(name: str, paper: Paper, stamps: set[Stamp]) -> bool:
    if not stamps or any(stamp.assignment == name for stamp in stamps):
        return False
    return _holds_other_data(paper) or not any(paper.sections.owners.values())


def _other_owner(assignment: Assignment, key: str, paper: Paper, stamps: set[Stamp]) -> str | None:
    """The id on a notebook that is neither this student's nor that of anyone in their team."""
    course, name = assignment.course, assignment.name
    named = {id_key(stamp.student): stamp.student for stamp in stamps if stamp.assignment == name}
    student = course.students_by_key.get(key)
    if not named or not named.keys().isdisjoint(student.keys if student else [key]):
        return None
    handouts = course.gradebook.handouts
    own = handouts.of(name, key)
    theirs = [handout for holder in named for handout in handouts.of(name, holder)]
    if {each.owner for each in own} & {each.owner for each in theirs}:
        return None
    # Their own data under another's id are still theirs, unless both were given the same.
    data = {task.exercise.id: task.variant for task in paper.tasks}
    is_alike = any(handouts.variants(name, handout) == data for handout in theirs)
    return min(named.values()) if is_alike or _holds_other_data(paper) else None


def _is_untouched(assignment: Assignment, paper: Paper) -> bool:
    """Whether every word is as we handed it out, in any language and to anyone."""
    code = "\n".join(paper.code.values())
    asked = ((truth, answer) for truth in paper.truths.values() for answer in truth.exercise.asked)
    if any(f"{a.name} = ..." not in code and not isinstance(t[a.name], Plot) for t, a in asked):
        return False  # as for nearly all work, which is spared the cost of making a handout
    given = _words((cell.kind, cell.source) for cell in paper.notebook.cells)
    stamp = Stamp(assignment.name, "any")
    handouts = (
        handout_cells(paper.tasks, stamp, assignment.title, "any", each) for each in LANGUAGES
    )
    return any(
        given == _words((cell["cell_type"], cell["source"]) for cell in cells) for cells in handouts
    )


def _words(cells: Iterable[tuple[str, str]]) -> list[str]:
    """Without the data and the addressee."""
    text = "\n".join(f"{kind}\n{s}" for kind, s in cells if s.strip() and not is_only_data(s))
    return _ADDRESSEE.sub("", text, count=1).split()
