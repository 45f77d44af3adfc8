"""The checks that run notebooks: the handout untouched, and filled in from the solution."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import accumulate, islice

from generator.nodes import Answer
from grader.authoring.vetting.cases import Case, seen_in
from grader.authoring.vetting.filling import filled_in, handout
from grader.authoring.vetting.model import VettingFinding
from grader.execution.model import Engine, Execution, Job
from grader.marking.assessment import assess
from grader.marking.capture import Capture
from grader.marking.paper import Paper

SHARING_A_RUN = 25
_PLACED_RUNS = 5


def run_findings(cases: Sequence[Case], engine: Engine, pool: Executor) -> Iterator[VettingFinding]:
    """Run the blank and the filled-in handouts, and find what goes wrong in them.

    The runs start at once, and the iterator waits for them.
    """
    first = cases[0]
    languages = list(first.exercise.statements)
    if first.exercise.placed:
        cases = cases[: max(_PLACED_RUNS * bool(first.exercise.drawn), len(languages))]
    blanks = [Paper(handout(first.task, language), [first.task]) for language in languages]
    spoken = [languages[index % len(languages)] for index in range(len(cases))]
    papers = [
        Paper(filled_in(handout(case.task, language), case.task), [case.task])
        for case, language in zip(cases, spoken, strict=True)
    ]
    groups = [[paper] for paper in blanks]
    size = 1 if first.exercise.placed else SHARING_A_RUN  # such checks see every variable
    groups += [papers[at : at + size] for at in range(0, len(papers), size)]
    runs = [pool.submit(_run_together, [paper.job() for paper in each], engine) for each in groups]

    def findings() -> Iterator[VettingFinding]:
        captures = (capture for run in runs for capture in run.result())
        for language, paper in zip(languages, blanks, strict=True):
            yield from _untouched(first, language, paper, next(captures))
        yield from _solved(cases, spoken, papers, list(captures))

    return findings()


def _run_together(jobs: Sequence[Job], engine: Engine) -> list[Capture]:
    """Run these jobs one after another in one process, and capture each apart.

    Each one's first cell writes its own data files.
    """
    starts = accumulate((max(job.cells) + 1 for job in jobs[:-1]), initial=0)
    placed = list(zip(starts, jobs, strict=True))
    whole = replace(
        jobs[0],
        cells={start + at: code for start, job in placed for at, code in job.cells.items()},
        calls=tuple(replace(c, after=start + c.after) for start, job in placed for c in job.calls),
    )
    execution = engine.run(whole)
    cells, returns = iter(execution.cells), iter(execution.returns)
    captures = []
    for start, job in placed:
        own = (replace(c, position=c.position - start) for c in islice(cells, len(job.cells)))
        part = Execution(tuple(own), tuple(islice(returns, len(job.calls))))
        captures.append(Capture.of(job, part))
    return captures


def _untouched(
    case: Case, language: str, paper: Paper, capture: Capture
) -> Iterator[VettingFinding]:
    # Named cells hold stubs, and tests of them.
    for place, text in () if case.exercise.placed else _failures(case, language, paper, capture):
        advice = "Starter code must run before any answer is given."
        yield VettingFinding("handout", place, f"in the untouched handout, {text}. {advice}")
    for repair in (each for repairs in capture.repairs.values() for each in repairs):
        if repair.kind == "import":
            yield VettingFinding(
                "handout",
                str(case.exercise.statement(language).path),
                f"an import in the starter code fails ({repair.detail}). Put a helper in "
                f"exercises/{case.exercise.id}/, or install a package beside fitgrade.",
            )
    for mark in assess(paper, capture).marks:
        if mark.points or mark.verdict == "manual":
            yield VettingFinding(
                "handout",
                str(case.exercise.statement(language).path),
                f"the untouched handout already answers {mark.name}. "
                "Take that out of the starter code, or give it another name there.",
            )


def _solved(
    cases: Sequence[Case], spoken: Sequence[str], papers: Sequence[Paper], captures: list[Capture]
) -> Iterator[VettingFinding]:
    problems: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case, language, paper, capture in zip(cases, spoken, papers, captures, strict=True):
        for place, text in islice(_failures(case, language, paper, capture), 1):
            problems[place, f"{text}. Mend the starter code"].append(case.seed)
        for mark in assess(paper, capture).marks:
            part = case.exercise.parts[mark.name]
            if isinstance(part, Answer) and part.at:
                if mark.kind == "check" and mark.verdict != "correct":
                    text = f"the @worked cells do not pass {mark.name}. Mend one or the other"
                    problems[part.place, text].append(case.seed)
            elif mark.verdict not in ("correct", "manual") and mark.kind != "check":
                text = (
                    f"the solution's own {mark.name} is marked {mark.verdict} ({mark.diagnosis}). "
                    "It must follow from its parameters alone, with no other state, "
                    "and starter code must not change it"
                )
                problems[part.place, text].append(case.seed)
    for (place, text), seeds in islice(problems.items(), 10):
        yield VettingFinding("solution", place, f"{seen_in(seeds, len(cases))}, {text}.")


def _failures(
    case: Case, language: str, paper: Paper, capture: Capture
) -> Iterator[tuple[str, str]]:
    """Each failed cell, with the line of the statement that it comes from."""
    statement = case.exercise.statement(language)
    written = statement.body.split("\n")
    for position, failure in capture.failures.items():
        lines = paper.code[position].split("\n")
        code = lines[min(failure.line or 1, len(lines)) - 1]
        line = f", line {written.index(code) + 1}" if code and code in written else ""
        cause = f"{failure.name}: {failure.message}" if failure.name else failure.stop
        yield f"{statement.path}{line}", f"`{code.strip()[:80]}` fails ({cause[:200]})"
