"""Practice that anyone can draw and mark alone. It needs no course, and never a course's secret."""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from generator.bank import Bank
from generator.cells import markdown_cell, notebook_json
from generator.drawing import practice_task
from generator.errors import UserError
from generator.evaluation import Task
from generator.handout import handout_cells
from generator.language import LANGUAGES, translatable, translate
from generator.stamp import Stamp, read_stamp
from grader.execution.model import CellRun, Engine, Job, Limits
from grader.feedback import Feedback
from grader.feedback.notebook import render_cells
from grader.feedback.slips import cell_numbers
from grader.feedback.worked import worked_page
from grader.formats.notebooks import Notebook, UnreadableError, causes, read_notebook
from grader.limits import OverLimitError, Overruns, exempt, limited
from grader.marking.capture import Capture
from grader.marking.evidence import Request
from grader.marking.inquiry import Inquiry, Replies, answering
from grader.marking.model import Assessment, Mark
from grader.marking.own_readings import as_marked
from grader.marking.paper import Paper
from grader.policy import Grade
from grader.roster.model import Student
from grader.term.exports.junit import grades_junit

_SEED = r"[\w.-]{1,40}"
_LINE = re.compile(
    rf"^# fitgrade practice: exercises (.+), seed ({_SEED}), language (\w+), "
    r"NumPy ([\w.+]{1,40})",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Practice:
    """All that is needed to draw a practice notebook again."""

    exercises: tuple[str, ...]
    seed: str = field(default_factory=lambda: str(secrets.randbelow(1_000_000)))
    language: str = "en"
    numpy: str = np.__version__
    """The version that drew the data: NumPy may change its random streams."""

    def __post_init__(self) -> None:
        if not re.fullmatch(_SEED, self.seed):
            raise UserError(translate("A seed is up to 40 letters and digits.", self.language))

    def tasks(self, bank: Bank) -> list[Task]:
        return [practice_task(bank.load(each), self.seed) for each in dict.fromkeys(self.exercises)]

    @property
    def title(self) -> str:
        return translate("Practice", self.language)

    @property
    def addressee(self) -> str:
        return translate("Seed %(seed)s", self.language, seed=self.seed)

    @property
    def stamp(self) -> Stamp:
        return Stamp("practice", f"seed-{self.seed}")


@dataclass(frozen=True)
class Checked:
    bank: Bank
    practice: Practice
    assessment: Assessment
    cells_html: Sequence[str]
    titles: Mapping[str, str]

    @property
    def is_all_right(self) -> bool:
        """Whether every answer that is marked automatically has full points."""
        return all(mark.points in (None, mark.max_points) for mark in self.assessment.marks)

    def feedback(self, shows_expected: bool = False) -> Feedback:
        practice, language = self.practice, self.practice.language
        outline = Feedback(
            practice.title,
            practice.addressee,
            language=language,
            exercise_titles=self.titles,
            cells_html=self.cells_html,
        )
        return outline.with_assessment(self.assessment, shows_expected)

    def worked(self) -> str:
        practice = self.practice
        tasks = as_marked(practice.tasks(self.bank), self.assessment.marks)
        return worked_page(tasks, practice.title, practice.addressee, practice.language)

    def junit(self) -> bytes:
        student, found = Student(self.practice.seed, ""), self.assessment
        score = found.score, found.max_score
        grade = _PracticeGrade(student, "graded", *score, None, (), None, assessment=found)
        return grades_junit("practice", [(grade, cell_numbers(self.cells_html))])


@dataclass(frozen=True)
class _PracticeGrade(Grade):
    """The grade of a practice notebook: marks, with no attempt in any gradebook."""

    assessment: Assessment = field(default_factory=Assessment)

    @property
    def marks(self) -> tuple[Mark, ...]:
        return self.assessment.marks


def practice_notebook(bank: Bank, practice: Practice, advice: str = "") -> str:
    """The text of the notebook file. ``advice`` says how to have it marked, if not by command."""
    language = practice.language
    data, heading, *rest = handout_cells(
        practice.tasks(bank), practice.stamp, practice.title, practice.addressee, language
    )
    line = (
        f"# fitgrade practice: exercises {' '.join(practice.exercises)}, seed {practice.seed}, "
        f"language {language}, NumPy {practice.numpy}"
    )
    data["source"] = data["source"].replace(str(practice.stamp), f"{practice.stamp}\n{line}", 1)
    advice = advice or translate(
        "This notebook is for practice. To have it marked, save it and run `fitgrade check` with "
        "its file name. Add `--solution` for the worked solution.",
        language,
    )
    return notebook_json([data, heading, markdown_cell(advice), *rest])


@dataclass(frozen=True)
class PracticePaper:
    """A practice notebook, with the data that its seed gives. Only helper processes parse it."""

    bank: Bank
    content: bytes
    name: str
    practice: Practice
    job: Job
    overruns: Overruns


def practice_paper(bank: Bank, content: bytes, name: str = "notebook") -> PracticePaper:
    """Raises `UserError` unless ``content`` is a practice notebook with the data of its seed.

    The data are drawn again, never taken from the notebook: otherwise anyone could have a course's
    assignment marked here, and solved.
    """
    overruns = Overruns()
    try:
        found = limited("reading", _practice_and_job, bank, content, name, overruns=overruns)
    except OverLimitError:
        raise UserError(f"{name}: {causes.TOO_COSTLY}") from None
    return PracticePaper(bank, content, name, *found, overruns)


def check_paper(
    paper: PracticePaper,
    engine: Engine,
    own_files: Mapping[str, bytes] = {},
    limits: Limits = Limits(),  # noqa: B008
) -> Checked:
    """Run and mark it. Raises `UserError` if marking passes its limits."""
    job = replace(paper.job, files={**own_files, **paper.job.files}, limits=limits)
    execution = engine.run(job)
    run = paper, job, Capture.of(job, execution), execution.cells
    try:
        found = answering(
            engine, lambda told: limited("marking", _marked, *run, told, overruns=paper.overruns)
        )
    except OverLimitError:
        text = translate(causes.TOO_COSTLY, paper.practice.language)
        raise UserError(f"{paper.name}: {text}") from None
    return Checked(paper.bank, paper.practice, *found)


def check_practice(bank: Bank, content: bytes, engine: Engine, name: str = "notebook") -> Checked:
    """Run and mark the bytes of a practice notebook."""
    return check_paper(practice_paper(bank, content, name), engine)


def _practice_and_job(bank: Bank, content: bytes, name: str) -> tuple[Practice, Job]:
    practice, paper = _paired(bank, content, name)
    return practice, paper.job()


def _marked(
    read: PracticePaper, job: Job, capture: Capture, runs: Sequence[CellRun], replies: Replies
) -> Request | tuple[Assessment, list[str], dict[str, str]]:
    practice, paper = _paired(read.bank, read.content, read.name)
    found = Inquiry(paper, job, capture, practice.language).outcome(replies)
    if isinstance(found, Request):
        return found
    titles = {t.exercise.id: t.exercise.statement(practice.language).title for t in paper.tasks}
    return found, render_cells(paper.notebook, runs), titles


def _paired(bank: Bank, content: bytes, name: str) -> tuple[Practice, Paper]:
    try:
        notebook = read_notebook(content)
    except UnreadableError as error:
        raise UserError(f"{name}: {error}") from None
    practice = _described(notebook, name)
    for each in practice.exercises:
        bank.solution(each)  # the names are the student's, so they are looked up under limits
    with exempt():
        tasks = practice.tasks(bank)
    paper, language = Paper(notebook, tasks), practice.language
    if any(map(paper.carried.differs_from, paper.tasks)):
        text = translate(
            "Its data are not what its seed gives here, so it cannot be marked. Either its first "
            "cell was changed, or fitgrade or NumPy was (drawn with NumPy %(then)s; this is "
            "%(now)s). Draw it again with `%(command)s` and copy your code over.",
            language,
            then=practice.numpy,
            now=np.__version__,
            command=f"fitgrade practice {' '.join(practice.exercises)} --lang {language}",
        )
        raise UserError(f"{name}: {text}")
    return practice, paper


def _described(notebook: Notebook, name: str) -> Practice:
    sources = [cell.source for cell in notebook.cells if cell.kind == "code"]
    found = next(filter(None, map(_LINE.search, sources)), None)
    stamps = set(filter(None, map(read_stamp, sources)))
    practice = None
    if found and found[3] in LANGUAGES:
        practice = Practice(tuple(dict.fromkeys(found[1].split())), found[2], found[3], found[4])
    if practice and stamps <= {practice.stamp}:
        return practice
    if any(stamp.assignment != "practice" for stamp in stamps):
        cause = translatable("This is a course's assignment, which only the course can mark.")
    else:
        cause = translatable("This is not a practice notebook, or its first cell is gone.")
    advice = translatable("Start one for practice with `fitgrade practice`.")
    # Nothing says which language its student reads.
    texts = (f"{translate(cause, each)} {translate(advice, each)}" for each in LANGUAGES)
    raise UserError(f"{name}: " + "\n".join(texts))
