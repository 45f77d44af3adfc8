"""Which edition each student has, and what waits on the instructor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from grader.course import Assignment
from grader.course.drawing import Drawing, kept_data
from grader.course.editions.lineage import earlier_names
from grader.course.editions.model import Edition
from grader.policy import grades
from grader.roster.model import Student


@dataclass(frozen=True)
class EditionRow:
    number: int
    made_at: datetime
    state: str
    max_score: float
    differences: list[str]
    """From the edition before it."""
    students: list[Student]
    """Those whose last notebook it is."""


def edition_rows(assignment: Assignment) -> list[EditionRow]:
    history, rows = assignment.editions.history, []
    given = [(each, _edition_of(assignment, each)) for each in assignment.students]
    states = {
        "handed out": history.handed_out,
        "adopted by a regrade": history.adopted,
        "not for earlier notebooks": history.declined,
    }
    for number, edition in history.editions.items():
        state = ", ".join(word for word, numbers in states.items() if number in numbers)
        before = history.editions.get(number - 1)
        rows.append(
            EditionRow(
                number,
                history.made_at[number],
                state or "undone",
                edition.max_score,
                list(differences(before, edition)) if before else [],
                [student for student, theirs in given if theirs == number],
            )
        )
    return rows


def needing_a_handout(assignment: Assignment) -> list[Student]:
    """Those who have no notebook, or one that reads differently from what today's files make."""
    editions = assignment.editions
    if not editions.history.handed_out:
        return list(assignment.students)
    last = editions.history.editions[editions.history.handed_out[-1]]
    today = last if editions.draft_problem else editions.draft
    current = {n for n, each in editions.history.editions.items() if each.reads_as(today)}
    return [each for each in assignment.students if _edition_of(assignment, each) not in current]


def earlier_notebooks(assignment: Assignment) -> list[str]:
    """The ids of those whose counted work was done on an edition before their last."""
    return [
        each.student.id
        for each in grades(assignment)
        if each.counted and each.counted.status == "graded"
        if each.counted.edition < (_edition_of(assignment, each.student) or 0)
    ]


def waiting_edit(assignment: Assignment) -> str:
    """What to say if work is not marked by the course's files as they are now, or ""."""
    editions, name = assignment.editions, assignment.name
    if not editions.history.handed_out:
        return ""
    if problem := editions.draft_problem:
        return f"{name} is marked as it was handed out, since its files cannot be used. {problem}"
    if not editions.awaits_regrade:
        return ""
    return (
        f"{name} was edited after notebooks went out, and those are still marked as before. "
        f"`fitgrade regrade {name}` shows what adopting the edit would change."
    )


def notes_on_handing_out(assignment: Assignment, before: Sequence[int]) -> Iterator[str]:
    """What to say after notebooks were written. ``before`` are the editions out until then."""
    history, handouts = assignment.editions.history, assignment.course.gradebook.handouts
    if before and (last := history.handed_out[-1]) != before[-1]:
        edits = ", ".join(differences(history.editions[before[-1]], history.editions[last]))
        yield f"This is edition {last}: {edits or 'the exercises are in another order'}."
        current = filter(
            None, (handouts.current(assignment.name, s.key) for s in assignment.students)
        )
        given = (handouts.editions_with(assignment.name, each) for each in current)
        drawn_by = {each[0] for each in given if each[-1] == last}
        drawing = Drawing(assignment, history.editions[last])
        if changed := sorted({name for n in drawn_by for name in drawing.changed_recipes(n)}):
            yield kept_data(assignment, changed)
    if edit := waiting_edit(assignment):
        yield edit


def missing_files(assignment: Assignment) -> list[str]:
    """The course's own files that are gone from its folder, so that only an edition has them."""
    if assignment.editions.draft_problem:
        return []
    own = (
        name
        for v in assignment.editions.draft.versions
        for name in v.files
        if name not in v.shipped
    )
    return [name for name in own if not (assignment.course.root / name).is_file()]


def newer_shipped(assignment: Assignment) -> list[str]:
    """The shipped exercises that this fitgrade has in another form than the assignment."""
    upgraded = replace(assignment, takes_shipped=True).editions
    if assignment.editions.draft_problem or upgraded.draft_problem:
        return []
    pairs = zip(assignment.editions.draft.versions, upgraded.draft.versions, strict=True)
    return [kept.id for kept, new in pairs if kept.files != new.files]


def differences(before: Edition, after: Edition) -> Iterator[str]:
    """Each file or setting that was edited, and each exercise or answer that came or went."""
    for old in before.versions:
        if not after.version(old.id):
            yield f"{old.id} removed"
    for new in after.versions:
        if not (earlier := before.version(new.id)):
            yield f"{new.id} added"
            continue
        for name, digest in new.files.items():
            if earlier.files.get(name) != digest:
                yield f"{name} {'edited' if name in earlier.files else 'added'}"
        renamed = {old: name for name, old in earlier_names(new, earlier, [before]).items()}
        yield from (f"{new.id}.{old} renamed {name}" for old, name in renamed.items())
        points = {renamed.get(name, name): each for name, each in earlier.points.items()}
        for name in points | dict(new.points):
            was, now = points.get(name), new.points.get(name)
            if was is None or now is None:
                yield f"{new.id}.{name} {'added' if was is None else 'removed'}"
            elif was != now:
                yield f"{new.id}.{name}: {was:g} → {now:g} points"


def _edition_of(assignment: Assignment, student: Student) -> int | None:
    return assignment.course.gradebook.handouts.edition(assignment.name, student.key)
