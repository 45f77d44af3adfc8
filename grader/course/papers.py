"""Pairing a notebook with what was handed out to its student."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from generator.errors import UserError
from generator.evaluation import Task
from generator.handout import (
    answer_marker,
    handout_cells,
    own_part,
    section_marker,
    without_choice_rules,
)
from generator.kinds.plot import Plot
from generator.language import LANGUAGES, translatable
from generator.nodes import Check
from generator.stamp import Stamp, read_edition, read_stamp
from generator.variant import Variant
from grader.course.assignment import Assignment
from grader.course.data_used import likeliest_data
from grader.course.editions.recognising import likeliest
from grader.course.generation import last_edition, variants_given
from grader.course.gradebook.identities import Identities
from grader.course.gradebook.submissions import Submission
from grader.course.helpers import limited_on
from grader.formats.notebooks import Notebook, UnreadableError, read_notebook
from grader.limits import OverLimitError, exempt
from grader.marking.model import Flag
from grader.marking.own_readings import as_marked
from grader.marking.paper import Paper
from grader.roster.model import Student, id_key

_ADDRESSEE = re.compile(r"^\*\*.*\*\*$", re.MULTILINE)
_OUR_MARK = "<!-- fitgrade: "


@dataclass(frozen=True)
class Pairing:
    paper: Paper
    edition: int
    """That of the handout which the notebook was made from."""
    flags: tuple[Flag, ...]
    """On whose work it is."""
    variants: Mapping[str, Variant]


def pair(
    assignment: Assignment, key: str, notebook: Notebook, stored: Submission | None = None
) -> Pairing:
    """The notebook with this student's tasks. Call it under limits.

    Another assignment's raises `UnreadableError`.
    """
    editions, edition = assignment.editions, _edition_of(assignment, key, notebook)
    data, *others = likeliest_data(assignment, key, edition, notebook, stored)
    paper, flags = Paper(notebook, editions.tasks(edition, data.variants)), []
    stamps = set(filter(None, map(read_stamp, paper.code.values())))
    if _is_for_another_assignment(assignment.name, paper, stamps):
        raise UnreadableError(translatable("This is the notebook of another assignment."))
    # Work done on data that we once gave this student is marked on those data.
    for other in others if others and _holds_other_data(paper) else ():
        fitting = Paper(notebook, editions.tasks(edition, other.variants))
        if not _holds_other_data(fitting):
            paper, data = fitting, other
            break
    if data.is_superseded and not _holds_other_data(paper):
        flags.append(Flag("superseded_data", "done on data that were later replaced"))
    if edition in editions.history.guessed:
        paper = Paper(notebook, paper.tasks, is_edition_known=False)
    if owner := _other_owner(assignment, key, paper, stamps, data.variants):
        flags.append(Flag("not_theirs", f"the notebook was handed out to {owner[:120]}"))
    elif _is_untouched(assignment, paper, edition, data.variants):
        flags.append(Flag("untouched", "the handout, with nothing changed"))
    return Pairing(paper, edition, tuple(flags), data.variants)


def tasks_of(
    assignment: Assignment, student: Student, submission: Submission | None
) -> Sequence[Task]:
    """What a graded submission is marked against; with none that can be read, their last."""
    if submission and submission.student and submission.notebook:
        with suppress(UnreadableError, OverLimitError):
            used = limited_on(assignment, "reading", _handout_used, submission)
            tasks = assignment.editions.tasks(*used)
            result = assignment.course.gradebook.results.get(submission.id)
            return as_marked(tasks, result.assessment.marks if result else ())
    variants = variants_given(assignment, student.key)[0]
    return assignment.editions.tasks(last_edition(assignment, student), variants)


def _handout_used(assignment: Assignment, stored: Submission) -> tuple[int, Mapping[str, Variant]]:
    content = assignment.course.gradebook.submissions.content(stored, stored.notebook or "")
    pairing = pair(assignment, stored.student or "", read_notebook(content), stored)
    return pairing.edition, pairing.variants


def _edition_of(assignment: Assignment, key: str, notebook: Notebook) -> int:
    """The one that the notebook names, or a later one if it holds exercises added since."""
    given = assignment.course.gradebook.handouts.editions(assignment.name, key)
    history = assignment.editions.history
    if len(given) == len(history.handed_out) == 1:
        return given[0]
    text, editions = "\n".join(cell.source for cell in notebook.cells) + "\n", history.editions
    if _OUR_MARK not in text and not read_stamp(text) and assignment.editions.parts():
        known = variants_given(assignment, key)[0].keys()
        fitting = (n for n in history.handed_out if known >= {v.id for v in editions[n].versions})
        return likeliest(
            notebook, {n: assignment.editions.statements(n) for n in (*given, *fitting)}
        )
    ids = {number: {each.id for each in editions[number].versions} for number in given}
    shown = {
        each
        for each in set().union(*ids.values())
        if section_marker(each) in text or f"{answer_marker(each)}\n" in text
    }
    named = written if (written := read_edition(text)) in given else given[0]
    return next((number for number in given if number >= named and shown <= ids[number]), named)


def _holds_other_data(paper: Paper) -> bool:
    return any(map(paper.carried.differs_from, paper.tasks))


def _is_for_another_assignment(name: str, paper: Paper, stamps: set[Stamp]) -> bool:
    if not stamps or any(stamp.assignment == name for stamp in stamps):
        return False
    return _holds_other_data(paper) or not any(paper.sections.owners.values())


def _other_owner(
    assignment: Assignment,
    key: str,
    paper: Paper,
    stamps: set[Stamp],
    variants: Mapping[str, Variant],
) -> str | None:
    """The id on a notebook that is neither this student's nor that of anyone in their team."""
    course, name = assignment.course, assignment.name
    named = {id_key(stamp.student): stamp.student for stamp in stamps if stamp.assignment == name}
    student = course.students_by_key.get(key)
    if not named.keys().isdisjoint(student.keys if student else [key]):
        return _namesake(assignment, key, paper, set(named)) if _holds_other_data(paper) else None
    if not named:
        return None
    handouts = course.gradebook.handouts
    own = handouts.of(name, key)
    theirs = [handout for holder in named for handout in handouts.of(name, holder)]
    if {each.owner for each in own} & {each.owner for each in theirs}:
        return None
    # Their own data under another's id are still theirs, unless both were given the same.
    is_alike = any(handouts.variants(name, handout) == variants for handout in theirs)
    return min(named.values()) if is_alike or _holds_other_data(paper) else None


def _namesake(assignment: Assignment, key: str, paper: Paper, stamped: set[str]) -> str | None:
    """Whoever else has had the id on the notebook, if the data are theirs."""
    gradebook = assignment.course.gradebook
    for other, student in Identities(gradebook.database).all().items():
        if other != key and student.keys & stamped:
            for handout in gradebook.handouts.of(assignment.name, other):
                theirs = gradebook.handouts.variants(assignment.name, handout)
                tasks = (
                    replace(t, variant=theirs.get(t.exercise.id, t.variant)) for t in paper.tasks
                )
                if not any(map(paper.carried.differs_from, tasks)):
                    return student.id
    return None


def _is_untouched(
    assignment: Assignment, paper: Paper, edition: int, variants: Mapping[str, Variant]
) -> bool:
    """Whether every word is as we handed it out, in any language and to anyone."""
    if any(task.exercise.placed for task in paper.tasks):
        return paper.layout.is_untouched
    code = "\n".join(paper.code.values())
    asked = ((truth, answer) for truth in paper.truths.values() for answer in truth.exercise.asked)
    asked = ((truth, answer) for truth, answer in asked if not isinstance(answer, Check))
    changed = [
        (truth, answer.name) for truth, answer in asked if f"{answer.name} = ..." not in code
    ]
    with exempt():
        if any(not isinstance(truth[name], Plot) for truth, name in changed):
            return False  # as for nearly all work, which is spared the cost of making a handout
    given = _words((cell.kind, cell.source) for cell in paper.notebook.cells)
    editions, stamp = assignment.editions, Stamp(assignment.name, "any", edition)
    with suppress(UserError):  # its solution may be the very one that had to be mended
        tasks = editions.handed_tasks(editions.history.editions[edition], variants)
        handouts = (
            handout_cells(tasks, stamp, assignment.title, "any", each) for each in LANGUAGES
        )
        return any(
            given == _words((c["cell_type"], c["source"]) for c in each) for each in handouts
        )
    return False


def _words(cells: Iterable[tuple[str, str]]) -> list[str]:
    """Without the data, the self-check, the addressee and what older handouts lack."""
    text = "\n".join(f"{kind}\n{own}" for kind, s in cells if (own := own_part(s)).strip())
    return _ADDRESSEE.sub("", without_choice_rules(text), count=1).split()
