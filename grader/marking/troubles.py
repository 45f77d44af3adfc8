"""Signs that something went wrong here, and not for a notebook's author."""

import re
from collections.abc import Iterator, Sequence

from generator.handout import own_part
from generator.plain import is_too_large
from grader.execution.model import Failure
from grader.marking.diagnostics import defines
from grader.marking.library_changes import has_known_code, is_known_error
from grader.marking.model import Hold, Mark
from grader.marking.other_files import lacked_a_file, saw_other_files
from grader.marking.saved_answers import why_not_as_saved
from grader.marking.two_runs import TwoRuns

_LIMITS = {"timeout": "cell_timeout", "not_run": "cell_timeout", "memory": "memory_mb"}
"""The setting that lifts each."""
_FIXED_LIMITS = {
    "crash": "Python crashed",
    "processes": "it needs more processes than are allowed",
    "disk": "it writes more than is allowed",
    "input": "it waits for the keyboard",
}
_REFUSED = re.compile(
    r"PermissionError|URLError|ConnectionError|gaierror|Operation not permitted|Read-only file"
    r"|Permission denied|Network is unreachable|name resolution|AF_UNIX path too long"
)
_SUBSTITUTIONS = ("path", "backend", "style", "install", "colab", "set_up")
_SUBSTITUTED = "we put something else in place of a path, a setting or a backend"
_OTHER_FILES = "it may have had a file or a folder that is missing here, or differs"
_PACKAGE = re.compile(r"[A-Za-z_]\w{0,39}", re.ASCII)


def troubles(runs: TwoRuns, doubted: Sequence[Mark]) -> list[Hold]:
    """``doubted`` are the answers that may have come out otherwise for the author."""
    found = list(_of_the_code(runs, doubted))
    if lacked_a_file(runs, doubted) or (not found and saw_other_files(runs, doubted)):
        found.append(Hold("sandbox", _OTHER_FILES))
    if any(mark.verdict == "malformed" and is_too_large(mark.submitted) for mark in doubted):
        found.append(Hold("sandbox", "an answer holds more values than can be read"))
    if changed := ", ".join(runs.paper.changed_helpers):
        found.append(Hold("sandbox", f"it ran with {changed} as handed out, not as handed in"))
    if not found and (detail := why_not_as_saved(runs, doubted)):
        found.append(
            Hold("versions", runs.versions_text) if runs.versions_text else Hold("saved", detail)
        )
    return found


def _of_the_code(runs: TwoRuns, doubted: Sequence[Mark]) -> Iterator[Hold]:
    capture, cells = runs.capture, runs.paper.notebook.cells
    versions = [Hold("versions", runs.versions_text)] if runs.versions_text else []
    raised = _raised_by_functions(runs, doubted)
    has_check = any(mark.kind == "check" for mark in doubted)  # it may import what no cell does
    if capture.failures or raised or has_check or runs.has_repair("needs_import"):
        for package in filter(_PACKAGE.fullmatch, capture.missing_packages):
            if not any(f"'{package}" in cell.saved_error for cell in cells):
                yield Hold(f"package:{package}", package)
        if _lacks_part_of_a_package(runs):
            yield from versions
    for position, failure in capture.failures.items():
        yield from _of_a_cell(runs, position, failure, versions)
    if any(cell.was_run for cell in cells):
        seen = {cell.saved_error.partition(":")[0] for cell in cells}
        if raised - seen - _never_ours(runs):
            yield from versions
    if any(map(runs.has_changed, doubted)):
        is_ours = not versions and runs.has_repair(*_SUBSTITUTIONS)
        yield from [Hold("sandbox", _SUBSTITUTED)] if is_ours else versions
    elif _may_have_changed_silently(runs, doubted):
        yield from versions


def _of_a_cell(runs: TwoRuns, position: int, failure: Failure, versions: list[Hold]) -> list[Hold]:
    cell, error = runs.paper.notebook.cells[position], f"{failure.name}: {failure.message}"
    ran_well = cell.was_run and not cell.saved_error
    if failure.stop in _LIMITS:
        is_ours = ran_well and not (failure.stop == "not_run" and _has_own_timeout(runs))
        # An endless loop is a common slip, and a need for more memory is not.
        is_ours |= failure.stop == "memory" and not cell.was_run
        return [Hold("limits", _LIMITS[failure.stop])] if is_ours else []
    if failure.stop in _FIXED_LIMITS:
        return [Hold("sandbox", _FIXED_LIMITS[failure.stop])] if ran_well else []
    ours = runs.capture.versions
    is_known = is_known_error(error, ours) and not is_known_error(cell.saved_error, ours)
    if cell.saved_error.startswith(failure.name) and not is_known:
        return []
    if _REFUSED.search(error):
        return [Hold("sandbox", "the network, or a file outside its folder, was refused")]
    is_absent = failure.name == "ModuleNotFoundError" and runs.capture.missing_packages
    if not (is_known or (cell.was_run and runs.could_have_run(position) and not is_absent)):
        return []
    if versions and failure.name != "FileNotFoundError":
        return versions
    is_substituted = runs.has_repair(*_SUBSTITUTIONS, until=position)
    return [Hold("sandbox", _SUBSTITUTED)] if is_substituted else []


def _never_ours(runs: TwoRuns) -> set[str]:
    """What a function may raise that is judged by other signs. A call leaves only the name."""
    return {"CellTimeout", "ModuleNotFoundError", *(() if runs.sets_any_name else ("NameError",))}


def _may_have_changed_silently(runs: TwoRuns, doubted: Sequence[Mark]) -> bool:
    """Where no saved value can tell: a plot, a function, or a last cell that was not run."""
    unexplained = [m for m in doubted if m.verdict != "missing" or not runs.capture.failures]
    cells = runs.paper.notebook.cells
    hidden = [c.source for c in cells if c.was_run and _can_hide_an_error(c.source)]
    is_swallowed = any(
        defines(m.name, source) for m in unexplained if m.verdict == "missing" for source in hidden
    )
    # A library that warns us too has not changed yet.
    is_warned = any(each not in runs.capture.warnings for cell in cells for each in cell.warnings)
    is_known = is_warned or has_known_code(runs.code, runs.capture.versions)
    is_printed = any(map(runs.printed_otherwise, unexplained))
    return bool(unexplained and (is_swallowed or is_known or is_printed))


def _can_hide_an_error(source: str) -> bool:
    return bool(re.search(r"\bexcept\b|%%capture|\bsuppress\(", own_part(source)))


def _raised_by_functions(runs: TwoRuns, doubted: Sequence[Mark]) -> set[str]:
    names = {mark.name for mark in doubted if mark.kind == "function"}
    calls = (each for key, each in runs.capture.returns.items() if key.partition("@")[0] in names)
    results = (result for each in calls for result in each or ())
    return {each["raised"] for each in results if isinstance(each, dict) and "raised" in each}


def _has_own_timeout(runs: TwoRuns) -> bool:
    cells = runs.paper.notebook.cells
    overdue = (cells[at] for at, each in runs.capture.failures.items() if each.stop == "timeout")
    return any(cell.saved_error or not cell.was_run for cell in overdue)


def _lacks_part_of_a_package(runs: TwoRuns) -> bool:
    """Whether a cell imports what an installed package no longer has, or not yet."""
    capture, cells = runs.capture, runs.paper.notebook.cells
    return any(
        repair.kind == "import" and repair.detail.partition(".")[0] not in capture.missing_packages
        for at, repairs in capture.repairs.items()
        if cells[at].was_run and not re.match("ImportError|ModuleNotFound", cells[at].saved_error)
        for repair in repairs
    )
