"""What staff need with a student beside them: the working behind each mark, and a draft's fate."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from generator.errors import UserError
from generator.evaluation import Task
from generator.kinds.plot import Plot
from generator.nodes import Answer, Check
from generator.plain import is_pandas
from generator.variant import Variant
from grader.course import Assignment
from grader.course.environments import built_environments
from grader.course.helpers import limited_on
from grader.execution.environment import Environment
from grader.execution.model import Engine, EngineError, Job
from grader.formats.notebooks import MAX_BYTES, UnreadableError
from grader.limits import OverLimitError
from grader.marking.capture import Capture
from grader.marking.evidence import Request
from grader.marking.faults import CaptureError
from grader.marking.inquiry import Inquiry, Replies, answering
from grader.marking.model import Assessment, Flag
from grader.marking.own_readings import as_marked
from grader.pipeline.environments import improves, nearest
from grader.pipeline.running import as_it_ran, prepare
from grader.roster.model import Student


@dataclass(frozen=True)
class Working:
    """One exercise, solved for one student. For staff only."""

    exercise: str
    files: Mapping[str, str]
    values: Mapping[str, str]
    """What was given or hidden, and each ungraded step, as text."""
    expected: Mapping[str, str]


def working(task: Task) -> Working:
    truth, steps = task.solve(), task.exercise.steps
    names = [*task.variant.given, *task.variant.hidden]
    names += [step.name for step in steps if not isinstance(step, Answer)]
    return Working(
        task.exercise.id,
        task.variant.files,
        {name: _text(truth[name]) for name in names},
        {
            answer.name: "a pass" if isinstance(answer, Check) else _text(truth[answer.name])
            for answer in task.exercise.asked
        },
    )


def read_upload(path: Path) -> bytes:
    """No more of a file than shows it to be too large for a notebook."""
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def prepare_upload(
    assignment: Assignment, student: str, name: str, content: bytes
) -> tuple[Job, tuple[Flag, ...]]:
    """What is to be run for a notebook, and the flags on whose work it is."""
    with _explained(name):
        return limited_on(assignment, "marking", _job_and_flags, student, name, content)


def diagnose(
    assignment: Assignment, student: Student, name: str, content: bytes, engine: Engine
) -> tuple[Sequence[Task], Assessment]:
    """Run and mark a draft as `grade` would, and say on which data. Nothing is recorded."""
    job, _ = prepare_upload(assignment, student.key, name, content)

    def marked(environment: Environment | None) -> tuple[int, dict[str, Variant], Assessment]:
        draft = (
            student.key,
            name,
            content,
            Capture.of(job, engine.run(replace(job, environment=environment))),
        )
        with _explained(name):
            return answering(
                engine, lambda told: limited_on(assignment, "marking", _assessed, *draft, told)
            )

    edition, variants, assessment = marked(job.environment)
    untried = built_environments(assignment.course)
    while likely := nearest(assessment, untried):
        untried.remove(likely[0])
        with suppress(EngineError, CaptureError, UserError):  # the earlier run stands
            if improves(there := marked(likely[0])[2], assessment):
                assessment = there
    return as_marked(assignment.editions.tasks(edition, variants), assessment.marks), assessment


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise UserError(f"{name}: {error}") from None
    except OverLimitError as error:
        raise UserError(f"{name}: marking it {error}. Look for a very long cell.") from None


def _job_and_flags(
    assignment: Assignment, student: str, name: str, content: bytes
) -> tuple[Job, tuple[Flag, ...]]:
    prepared = prepare(assignment, student, name, {name: content})
    return prepared.job, prepared.flags


def _assessed(
    assignment: Assignment,
    student: str,
    name: str,
    content: bytes,
    capture: Capture,
    replies: Replies,
) -> Request | tuple[int, dict[str, Variant], Assessment]:
    prepared = prepare(assignment, student, name, {name: content})
    found = Inquiry(prepared.paper, prepared.job, capture, prepared.language).outcome(replies)
    if isinstance(found, Request):
        return replace(found, job=as_it_ran(assignment.course, found.job, capture))
    variants = {task.exercise.id: task.variant for task in prepared.paper.tasks}
    return prepared.edition, variants, found


def _text(value: object, most: int = 300) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.7g}"
    if is_pandas(value):
        value = getattr(value, "to_dict")()  # noqa: B009
    if isinstance(value, Mapping):
        text = ", ".join(f"{name} = {_text(each)}" for name, each in value.items())
    elif isinstance(value, tuple | list):
        text = f"({', '.join(map(_text, value))})"
    elif isinstance(value, Plot):
        text = "a plot"
    elif callable(value) and not hasattr(value, "is_Add"):
        text = "a function"
    else:
        with np.printoptions(precision=6, threshold=12, legacy="1.25"):
            text = " ".join(str(value).split())
    return text if len(text) <= most else f"{text[:most]}…"
