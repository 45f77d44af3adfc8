"""Where edits of several lines give the same answers, which most likely undoes the slip."""

import re

from grader.marking.slips.elimination import only_passes_on
from grader.marking.slips.program import Statement
from grader.marking.slips.trials import Trial
from grader.marking.slips.workings import Workings

_VARIABLE = re.compile(r"""(\w+)(?:\[["']\w+["']\])?(?:\.values|\.to_numpy\(\))?""")
_WORD = re.compile(r"[^\W\d]\w*")


def doubt(workings: Workings, trial: Trial, answers: set[str]) -> float:
    """The edit's rarity, weighed with what the code says for or against its line."""
    statement, edit = trial
    words, new_words = _WORD.findall(trial.before), _WORD.findall(edit.text)
    is_numbered = len({re.sub(r"\d", "", each) for each in words}) == 1
    # A step that could be added on any of several lines most likely belongs on the last.
    is_added = edit.kind != "dof" and _adds(trial)
    return (
        edit.rarity
        - 0.04 * min(workings.distances[statement], 10)
        + 0.25 * all(statement not in workings.suspects(name) for name in answers)
        + 0.4 * (is_added and not statement.sets & answers)
        + 0.35 * (is_added and only_passes_on(workings, statement))
        + 0.8 * (_adds(trial) and bool(made_up_for(workings, trial)))
        + 0.5 * (_reorders(trial) and is_numbered and words == sorted(words) != new_words)
        - 0.7 * (edit.text in trial.before)  # right code is seldom the longer
    )


def made_up_for(workings: Workings, trial: Trial) -> set[Statement]:
    """The statements whose slip this edit may only cancel, by changing or swapping their values."""
    wrapped = _VARIABLE.fullmatch(trial.before) if _adds(trial) else None
    is_turned = _reorders(trial) or (_adds(trial) and trial.edit.kind == "sign")
    names = {wrapped[1]} if wrapped else set(_WORD.findall(trial.before) if is_turned else ())
    earlier = workings.statements[: workings.statements.index(trial.statement)]
    return {each for each in earlier if each in workings.distances and each.sets & names}


def _adds(trial: Trial) -> bool:
    return trial.before != "" and trial.before in trial.edit.text


def _reorders(trial: Trial) -> bool:
    words, new_words = _WORD.findall(trial.before), _WORD.findall(trial.edit.text)
    return words != new_words and sorted(words) == sorted(new_words)
