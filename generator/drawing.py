"""Drawing a student's variant: keyed, and screened until it is fair."""

import hmac
import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation, Task
from generator.exercise import Exercise
from generator.screening import objection
from generator.variant import Variant, freeze, freeze_table, thaw, thaw_table

MOST_TRIES = 300
PUBLIC_SECRET = "practice"
"""For variants that anyone may draw. A course never uses it."""


@dataclass(frozen=True)
class Key:
    """Whose variant this is. Each name drawn has its own stream, so none moves another."""

    secret: str
    assignment: str
    owner: str
    draw: int = 0
    """Goes up when a student is given new data."""

    def stream(self, exercise: str, name: str, attempt: int) -> np.random.Generator:
        message = json.dumps([self.assignment, exercise, name, self.owner, self.draw, attempt])
        digest = hmac.digest(self.secret.encode(), message.encode(), "sha256")
        return np.random.default_rng(np.frombuffer(digest, dtype="<u4"))


def draw_variant(exercise: Exercise, key: Key) -> Variant:
    """The first fair draw for this key."""
    reasons: Counter[str] = Counter()
    for variant, reason in screened_draws(exercise, key):
        if reason is None:
            return variant
        reasons[reason] += 1
    reason, count = reasons.most_common(1)[0]
    raise AuthorError(
        f"{exercise.solution}: none of {MOST_TRIES} draws is fair; in {count}, {reason}. "
        "Change the recipe, the tolerance or that function."
    )


def screened_draws(exercise: Exercise, key: Key) -> Iterator[tuple[Variant, str | None]]:
    """Each try for this key, with the objection to it, if any."""
    for attempt in range(MOST_TRIES):
        truth, variant = draw_once(exercise, key, attempt, Variant())
        yield variant, objection(truth, _usual_sizes(exercise))


def complete_variant(exercise: Exercise, key: Key, frozen: Variant) -> Variant:
    """``frozen``, with whatever the recipe has gained since. Nothing in it changes."""
    if frozen.names.issuperset(draw.name for draw in exercise.draws):
        return frozen
    tries = (draw_once(exercise, key, attempt, frozen) for attempt in range(MOST_TRIES))
    fair = (variant for truth, variant in tries if not objection(truth, _usual_sizes(exercise)))
    # What is frozen may fail a condition written later, and must stay all the same.
    return next(fair, None) or draw_once(exercise, key, 0, frozen)[1]


def recipe_sample(exercise: Exercise) -> dict[str, str]:
    """One fixed draw of the data and givens, as text. It differs where two recipes do."""
    try:
        _, variant = draw_once(exercise, Key(PUBLIC_SECRET, "recipe", ""), 0, Variant())
    except AuthorError:
        return {}
    return {name: ascii(each) for name, each in {**variant.data, **variant.given}.items()}


def practice_task(exercise: Exercise, seed: str) -> Task:
    """A variant that anyone can draw again from its seed."""
    return Task(exercise, draw_variant(exercise, Key(PUBLIC_SECRET, "practice", seed)))


def draw_once(
    exercise: Exercise, key: Key, attempt: int, kept: Variant
) -> tuple[Evaluation, Variant]:
    frozen: dict[str, Any] = {role: dict(values) for role, values in kept.as_plain().items()}
    values = kept.values()
    for draw in exercise.draws:
        if draw.name in values:
            continue
        rng = key.stream(exercise.id, draw.name, attempt) if "rng" in draw.needs else None
        drawn = Evaluation(exercise, values).call(draw, rng=rng)
        try:
            plain = freeze_table(drawn) if draw.role == "data" else freeze(drawn)
        except (TypeError, ValueError) as error:
            raise AuthorError(f"{draw.place}: in {draw.name}, {error}.") from error
        frozen[draw.role][draw.name] = plain
        # Answers come from the data as handed out, never from what the recipe had in memory.
        values[draw.name] = thaw_table(plain) if draw.role == "data" else thaw(plain)
    return Evaluation(exercise, values), Variant(**frozen)


@lru_cache(maxsize=256)
def _usual_sizes(exercise: Exercise) -> Mapping[str, float]:
    """The median size of each numeric answer, against which "near zero" is judged."""
    sizes = defaultdict(list)
    for attempt in range(9):
        truth, _ = draw_once(exercise, Key(PUBLIC_SECRET, "pilot", ""), attempt, Variant())
        for answer in exercise.answers:
            with suppress(AuthorError):  # screening reports it
                if isinstance(value := truth[answer.name], float) and np.isfinite(value):
                    sizes[answer.name].append(abs(value))
    return {name: statistics.median(values) for name, values in sizes.items()}
