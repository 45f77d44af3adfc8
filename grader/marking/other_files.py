"""Signs that a notebook found a file on its author's machine, and another or none here."""

import re
from collections.abc import Sequence

from grader.execution.model import Failure
from grader.marking.model import Mark
from grader.marking.two_runs import SYNTAX_ERRORS, TwoRuns

_NO_FILE = re.compile(r"FileNotFoundError|NotADirectoryError|No such file|unable to open")
_ELSEWHERE = re.compile(
    r"""(?:["']|^)(?:[A-Za-z]:[\\/]|~[\\/]|/(?:Users|home|content|kaggle|Volumes|media|mnt)\b)"""
)
_LOOKS_AROUND = re.compile(
    r"\b(?:[ir]?glob|listdir|scandir|iterdir|os\.walk|os\.access)\(|google\.colab|= *!"
)


def lacked_a_file(runs: TwoRuns, doubted: Sequence[Mark]) -> bool:
    """Whether it looked for a file in vain, and nothing shows that its author fared alike."""
    failures, notebook = runs.capture.failures, runs.paper.notebook
    has_outputs = any(cell.was_run for cell in notebook.cells)
    went_on = [
        at
        for at, made in runs.capture.repairs.items()
        if any(each.kind == "absent" for each in made)
        if at not in failures or not _is_for_a_file(failures[at])
    ]
    for position, failure in failures.items():
        if _is_for_a_file(failure):
            is_sign = _is_new(runs, position) or (
                not has_outputs and _ELSEWHERE.search(failure.message)
            )
        else:
            is_sign = (
                any(at <= position for at in went_on)
                and (_is_new(runs, position) or not has_outputs)
                and _could_come_of_a_file(runs, position)
            )
        if is_sign:
            return True
    saved = notebook.snapshot.values if notebook.snapshot else {}
    unexplained = (m for m in doubted if m.verdict != "missing" or m.name in saved or not failures)
    return any(m.cell is None or at <= m.cell for m in unexplained for at in went_on)


def saw_other_files(runs: TwoRuns, doubted: Sequence[Mark]) -> bool:
    """Whether it went otherwise for its author, after code whose result depends on the machine."""
    failed = (at for at in runs.capture.failures if _is_new(runs, at))
    places = [
        *(at for at in failed if _could_come_of_a_file(runs, at)),
        *(mark.cell for mark in doubted if runs.has_changed(mark)),
    ]
    if not places:
        return False
    last = max(len(runs.paper.notebook.cells) if at is None else at for at in places)
    sources = (source for at, source in runs.sources.items() if at <= last)
    return runs.has_repair("absent", "path", until=last) or any(
        _LOOKS_AROUND.search(each) or _ELSEWHERE.search(each) for each in sources
    )


def _is_for_a_file(failure: Failure) -> bool:
    return bool(_NO_FILE.search(f"{failure.name}: {failure.message}"))


def _is_new(runs: TwoRuns, position: int) -> bool:
    """Whether its author ran the cell, and it did not fail for them as it does here."""
    cell, failure = runs.paper.notebook.cells[position], runs.capture.failures[position]
    is_alike = failure.stop != "error" or cell.saved_error.startswith(failure.name)
    return cell.was_run and not (cell.saved_error and is_alike)


def _could_come_of_a_file(runs: TwoRuns, position: int) -> bool:
    failure = runs.capture.failures[position]
    is_unrelated = failure.name in (*SYNTAX_ERRORS, "ModuleNotFoundError")
    is_possible = failure.stop in ("error", "exit", "input") and not is_unrelated
    return is_possible and runs.could_have_run(position)
