"""Grading in a job: from a committed bundle to reports. It keeps nothing between runs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from fitgrade.lms.ci.fetching import arrivals, read_fetched
from fitgrade.lms.ci.setup import FETCHED, HANDED_IN, REPORTS
from fitgrade.lms.ci.summary import summary_lines
from fitgrade.summary import headline
from generator.files import write_whole
from grader.feedback import feedback_for, feedback_page
from grader.intake import collect
from grader.pipeline import EngineChoice, batch_imports, grade_stored
from grader.policy import grades, standings
from grader.policy.overview import overview
from grader.policy.receiving import receive
from grader.term.bundle import open_bundle
from grader.term.exports.formats import export

_FILES = {"junit.xml": "junit", "grades.csv": "csv", "grades.json": "json"}


@dataclass(frozen=True)
class Graded:
    headline: str
    summary: list[str]
    faults: int
    """What staff must put right. A low score is none."""


def grade_bundle(root: Path, bundle: Path, using: EngineChoice) -> Graded:
    with open_bundle(bundle) as assignment:
        course, name = assignment.course, assignment.name
        fetched, handed_in = root / FETCHED / name, root / HANDED_IN / name
        receive(assignment, arrivals(assignment, fetched))
        if handed_in.is_dir():
            teams = assignment.settings.teams
            receive(
                assignment,
                collect(
                    [handed_in],
                    course.students,
                    name,
                    teams=teams,
                    parts=assignment.editions.parts(),
                ),
            )
        if waiting := course.gradebook.submissions.ungraded(name):
            with using.open([root, course.root], batch_imports(assignment, waiting)) as engine:
                grade_stored(assignment, waiting, engine)

        everyone, reports = list(grades(assignment)), root / REPORTS / name
        shutil.rmtree(reports, ignore_errors=True)
        for file, to in _FILES.items():
            write_whole(reports / file, export(assignment, to, of=everyone))
        for standing in filter(lambda each: each.grade.counted, standings(assignment)):
            page = feedback_page(feedback_for(standing))
            write_whole(reports / "feedback" / f"{standing.student.id}.html", page)

        seen, unfetched = overview(assignment), read_fetched(fetched).problems
        notes = [
            *(f"Whose is {each.source}? {each.why_unclaimed}" for each in seen.unclaimed),
            *(f"{', '.join(ids)}: {flag.kind}: {flag.detail}" for flag, ids in seen.flags.items()),
        ]
        ours = [*seen.statuses.get("failed", ()), *seen.statuses.get("held", ())]
        faults = len(unfetched) + len(seen.unclaimed) + len(ours)
        line = headline(assignment, seen)
        return Graded(line, list(summary_lines(course, line, everyone, unfetched, notes)), faults)
