"""Whether each `@check` can pass, and can fail."""

import re
from collections.abc import Iterator, Sequence

from generator.errors import AuthorError
from generator.nodes import Check, Part
from generator.source import part_code, supporting_code
from grader.authoring.vetting.cases import Case, seen_in
from grader.authoring.vetting.model import VettingFinding


def check_findings(cases: Sequence[Case]) -> Iterator[VettingFinding]:
    exercise = cases[0].exercise
    for check in (each for each in exercise.answers if isinstance(each, Check)):
        code = supporting_code(exercise, [check]) + part_code(exercise, check)
        # One that has a place may leave the asserting to a helper that was handed out.
        if not re.search(r"\b(assert|raise|return\b)" + r"|\n.*\w\(" * bool(check.at), code):
            yield VettingFinding(
                "check", check.place, f"{check.name} cannot fail. Add an `assert`."
            )
        if check.at:  # it is tried in the run of the worked cells
            continue
        if lacking := [name for name in check.variables if name not in exercise.parts]:
            text = (
                f"{check.name} was not tried on right work. To have it tried, write a @step that "
                f"returns a right `{lacking[0]}`, under that name."
            )
            yield VettingFinding("check", check.place, text, is_fault=False)
        elif failed := {case.seed: why for case in cases if (why := _failure(case, check))}:
            yield VettingFinding(
                "check",
                check.place,
                f"the solution's own values fail {check.name} {seen_in(list(failed), len(cases))}: "
                f"{next(iter(failed.values()))}",
            )


def _failure(case: Case, check: Check) -> str:
    try:
        result = case.truth.call(Part(check.function))
    except AuthorError as error:
        return str(error)
    return "" if result is None or result else f"it returns {result!r}."
