"""An invented class, marked by the real `assess` from values that are put straight in."""

import json
import random
from dataclasses import dataclass, field

import numpy as np

from generator.bank import Bank
from generator.cells import notebook_json
from generator.errors import AuthorError
from generator.evaluation import Task
from generator.variant import Variant
from grader.course.creation import FIRST_EXERCISES
from grader.course.generation import current_notebook, current_tasks, generate
from grader.course.gradebook.database import now
from grader.course.gradebook.results import Result, Run
from grader.execution.model import CellRun, Execution
from grader.intake.model import Arrival
from grader.marking.assessment import assess
from grader.marking.capture import Capture
from grader.pipeline.running import prepare
from grader.policy import grade_of
from grader.policy.receiving import store
from tests.support import filled, make_course

RIGHT = {name: Bank().load(name) for name in FIRST_EXERCISES}
"""Students work from these, whatever the course's own solutions say."""
FITS = ("rocket-drag", "keeling-co2")


def make_class(folder, size, exercises=FIRST_EXERCISES, seed=0, settings=""):
    ids = [f"S{number:04}" for number in range(size)]
    assignment = make_course(folder, ids, f"exercises = {json.dumps(exercises)}\n{settings}")
    (folder / "secret.key").write_text(f"the secret of seed {seed}", encoding="utf-8")
    return assignment


def hand_out(assignment):
    generate(assignment)
    return assignment.students


def solve(assignment, student, slip=lambda task: task.solve()):
    """By exercise and answer. `slip` turns a task into the student's working of it."""
    work = {}
    for task in current_tasks(assignment, student):
        right = Task(RIGHT[task.exercise.id], task.variant)
        try:
            work[task.exercise.id] = _values(right, slip(right))
        except (AuthorError, TypeError):  # the slip left nothing to go on with
            work[task.exercise.id] = _values(right, right.solve())
    return work


def _values(task, working):
    return {each.name: np.asarray(working[each.name]).item() for each in task.exercise.answers}


def changing(name, change):
    """A slip in one answer, which the later ones follow."""

    def slip(task):
        truth = task.solve()
        return truth.supposing({name: change(truth)}) if name in task.exercise.parts else truth

    return slip


def rounded(values, figures):
    return {
        name: float(f"{value:.{figures}g}") if type(value) is float else value
        for name, value in values.items()
    }


def submit(assignment, student, work, notebook_of=None, code=None):
    """Store and mark `work`, in the student's own handout or in a classmate's."""
    author = notebook_of or student
    content = current_notebook(assignment, author)
    if code:
        content = notebook_json(filled(json.loads(content)["cells"], code)).encode()
    return submit_notebook(assignment, student, work, content)


def submit_notebook(assignment, student, work, content):
    files = {"hw1.ipynb": content}
    submission = store(assignment, Arrival(student.id, student.key, "hw1.ipynb", files), now())
    prepared = prepare(assignment, student.key, "hw1.ipynb", files)
    ends = {prepared.paper.sections.end(exercise): values for exercise, values in work.items()}
    cells = tuple(CellRun(at, values=ends.get(at, {})) for at in prepared.job.cells)
    capture = Capture.of(prepared.job, Execution(cells))
    result = Result(
        "graded", "", assignment.editions.digest(1, "en"), assess(prepared.paper, capture)
    )
    assignment.course.gradebook.results.store(submission.id, result, Run(capture, []))
    return submission


def human(rng):
    """Right in about half of the exercises. The slips are few, so that many share each."""

    def slip(task):
        luck = rng.random()
        if luck < 0.5:
            return task.solve()
        return rng.choice([_named, _named, _unnamed, _unnamed, _misread])(task, rng)

    return slip


def _named(task, rng):
    truth = task.solve()
    step, mistake = rng.choice([(s, m) for s in task.exercise.steps for m in s.mistakes])
    value = truth.call(mistake)
    return truth if value is None else truth.supposing({step.name: value})


def _unnamed(task, rng):
    truth = task.solve()
    names = [each.name for each in task.exercise.answers if type(truth[each.name]) is not bool]
    changes = (
        lambda value: -value,
        lambda value: 2 * value,
        lambda value: value + 1,
        lambda value: value * rng.uniform(0.7, 1.3),
        lambda value: rng.choice([1.0, 0.05, 1.96]),
    )
    chosen = rng.sample(names, rng.randint(1, 3))
    return truth.supposing({name: rng.choice(changes)(truth[name]) for name in chosen})


def _misread(task, rng):
    """Every answer is off, and each looks like somebody's."""
    ((name, table),) = task.variant.data.items()
    first, second = table
    if name == "coin":
        table = {column: [values[0] - 1] for column, values in table.items()}
    elif rng.random() < 0.7:
        table = {column: values[1:] for column, values in table.items()}
    else:
        table = {first: table[first], second: [value * 1.1 for value in table[second]]}
    return Task(task.exercise, Variant({name: table})).solve()


@dataclass
class Planted:
    assignment: object
    sources: dict = field(default_factory=dict)
    """Each copier's source, by id."""


def simulate(folder, size, copiers, seed, from_anyone=False):
    """Copiers take, in turn, a whole notebook, all the numbers, and those of one fit.

    Unless `from_anyone`, a fit comes from somebody who earned over half of its points.
    """
    rng, assignment = random.Random(seed), make_class(folder, size, seed=seed)
    students, planted = list(hand_out(assignment)), Planted(assignment)
    rng.shuffle(students)
    work = {}
    for student in students:
        figures = rng.choice([17, 17, 17, 5, 4, 3])
        solved = solve(assignment, student, human(rng))
        work[student.id] = {name: rounded(values, figures) for name, values in solved.items()}
    honest = students[copiers : size - size // 20]

    def did_well(student, exercise):
        marks = [each for each in grade_of(assignment, student).marks if each.exercise == exercise]
        return sum(mark.points for mark in marks) > len(marks) / 2

    with assignment.course.gradebook.transaction():
        for student in honest:
            submit(assignment, student, work[student.id])
        for turn, student in enumerate(students[:copiers]):
            source, figures = rng.choice(honest), rng.choice([17, 6, 4])
            taken = [rng.choice(FITS)] if turn % 3 == 2 else FIRST_EXERCISES
            while len(taken) == 1 and not (from_anyone or did_well(source, *taken)):
                source = rng.choice(honest)
            copied = {name: rounded(work[source.id][name], figures) for name in taken}
            notebook = source if turn % 3 == 0 else student
            submit(assignment, student, work[student.id] | copied, notebook)
            planted.sources[student.id] = source.id
    return planted
