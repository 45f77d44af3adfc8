"""What a mark records of a choice, for the rule on choices over several attempts."""

import hashlib
import json
from typing import Any

from generator.evaluation import Task
from generator.kinds.base import Kind
from grader.marking.paper import Given
from grader.marking.verdicts import Judgement


def choice_fields(
    task: Task, kind: Kind, given: Given | None, judgement: Judgement
) -> dict[str, Any]:
    """Those of `Mark`. There are none unless a choice was given, and judged on its merits."""
    if not (given and judgement.is_choice):
        return {}
    answer, variant = kind.answer, task.variant
    names = task.exercise.upstream[answer.name] & {*variant.binary, *variant.readings}
    others = [variant.digest(names)] if names else []
    question = [variant.data, variant.given, answer.text, answer.choices, *others]
    asked = json.dumps(question, sort_keys=True)
    routes = (answer, *answer.methods) if task.exercise.statistics(answer) else ()
    statistics = (each.name for route in routes for each in task.exercise.statistics(route))
    return {
        "choice": str(kind.plain(kind.read(given.plain))),
        "question": hashlib.sha256(asked.encode()).hexdigest()[:16],
        "statistics": tuple(dict.fromkeys(statistics)),
    }
