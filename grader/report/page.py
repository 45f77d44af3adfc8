"""The report as HTML, with its charts as inline SVG."""

import math
import statistics
from collections import defaultdict
from pathlib import Path

from markupsafe import Markup

from generator.bank import statement_files
from grader.course import Assignment
from grader.course.editions.model import solution_name
from grader.course.gradebook.database import now
from grader.feedback.values import VERDICTS
from grader.formats.html import templates
from grader.formats.html.environment import number
from grader.marking.slips.hints import HINTS
from grader.report.analysis import report
from grader.report.model import Pattern, Report

STYLESHEET = Path(__file__).parent / "templates" / "report.css"
"""`report_body` needs it, after ``base.css``."""


def report_body(assignment: Assignment, found: Report | None = None) -> Markup:
    """The content of ``<main>``, with no inline style or script."""
    return Markup(_render("report_body.html", assignment, found or report(assignment)))


def report_page(assignment: Assignment, found: Report | None = None) -> str:
    return _render("report.html", assignment, found or report(assignment))


def describe(pattern: Pattern) -> str:
    """What the group gave, to follow "they gave"."""
    amount = pattern.amount
    size = number(abs(amount), 5) if isinstance(amount, float) else ""
    is_negative = isinstance(amount, float) and amount < 0
    signed = f"−{size}" if is_negative else size
    return {
        "rounding": "the expected value, rounded too much",
        "sign": "the expected value with the opposite sign",
        "swap": f"the value of {amount}",
        "constant": f"{signed}, whatever their data",
        "factor": f"{signed} times the expected value",
        "offset": f"the expected value {'minus' if is_negative else 'plus'} {size}",
        "complement": f"{signed} minus the expected value",
        "power": f"the expected value to the power {signed}",
    }[pattern.relation]


def _render(template: str, assignment: Assignment, found: Report) -> str:
    scores, flags = found.overview.scores, defaultdict(list)
    for flag, students in found.overview.flags.items():
        flags[flag.kind].append((flag, students))
    page = templates("grader.report", "en").get_template(template)
    return page.render(
        assignment=assignment,
        report=found,
        made=assignment.course.clock(now()),
        names={student.id: student.name for student in assignment.course.students},
        titles={each.id: each.statement("en").title for each in assignment.exercises},
        median=statistics.median(scores) if scores else None,
        mean=statistics.fmean(scores) if scores else None,
        ticks=_ticks(max(each.count for each in found.histogram)),
        flags=flags,
        verdicts=VERDICTS,
        describe=describe,
        hints=HINTS,
        shipped=_shipped(assignment),
    )


def _shipped(assignment: Assignment) -> dict[str, list[Path]]:
    """For each exercise whose solution the course has no copy of, the files that it lacks."""
    root, lacking = assignment.course.root, {}
    for each in assignment.exercises:
        if not (root / solution_name(each.id)).is_file():
            statements = {} if statement_files(root, each.id) else each.statements
            lacking[each.id] = [each.solution, *(one.path for one in statements.values())]
    return lacking


def _ticks(highest: int) -> range:
    """Round counts from 0 to the top of the chart."""
    steps = (step * 10**power for power in range(9) for step in (1, 2, 5))
    step = next(each for each in steps if highest <= 5 * each)
    return range(0, step * max(1, math.ceil(highest / step)) + 1, step)
