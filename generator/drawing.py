"""Drawing a student's variant: keyed, and screened until it is fair."""

import hmac
import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from generator.errors import AuthorError
from generator.evaluation import Evaluation, Task
from generator.exercise import Exercise
from generator.nodes import Answer, Part
from generator.screening import element_sizes, objection
from generator.simulation import LooseSampleError
from generator.ties import TURNS, Turn, can_tie, changes
from generator.variant import Variant

MOST_TRIES = 300
PUBLIC_SECRET = "practice"
"""For variants that anyone may draw. A course never uses it."""
_FIXED: WeakKeyDictionary[Part, Variant] = WeakKeyDictionary()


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
    """The first fair draw for this key, with what is simulated from it."""
    try:
        return Task(exercise, fair_draw(exercise, key)).frozen().variant
    except LooseSampleError:
        # One stray run in a class is chance. Two for one student are the procedure's fault.
        other = replace(key, owner=f"{key.owner}\n")
        return Task(exercise, fair_draw(exercise, other)).frozen().variant


def fair_draw(exercise: Exercise, key: Key) -> Variant:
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
        yield variant, _objection(truth)


def complete_variant(exercise: Exercise, key: Key, frozen: Variant) -> Variant:
    """``frozen``, with whatever the recipe has gained since. Nothing in it changes."""
    if frozen.names.issuperset(draw.name for draw in exercise.drawn):
        return Task(exercise, frozen).frozen().variant
    tries = (draw_once(exercise, key, attempt, frozen) for attempt in range(MOST_TRIES))
    fair = (variant for truth, variant in tries if not _objection(truth))
    # What is frozen may fail a condition written later, and must stay all the same.
    variant = next(fair, None) or draw_once(exercise, key, 0, frozen)[1]
    return Task(exercise, variant).frozen().variant


def recipe_sample(exercise: Exercise) -> dict[str, str]:
    """One fixed draw of the data and givens, as text. It differs where two recipes do."""
    try:
        _, variant = draw_once(exercise, Key(PUBLIC_SECRET, "recipe", ""), 0, Variant())
    except AuthorError:
        return {}
    return {
        name: ascii(each)
        for name, each in (*variant.data.items(), *variant.binary.items(), *variant.given.items())
    }


def practice_task(exercise: Exercise, seed: str) -> Task:
    """A variant that anyone can draw again from its seed."""
    return Task(exercise, draw_variant(exercise, Key(PUBLIC_SECRET, "practice", seed)))


def draw_once(
    exercise: Exercise, key: Key, attempt: int, kept: Variant
) -> tuple[Evaluation, Variant]:
    """The variant, and its solution with a single run of whatever is simulated."""
    variant = kept
    for draw in (each for each in exercise.drawn if each.name not in kept.names):
        if draw.needs:
            rng = key.stream(exercise.id, draw.name, attempt) if "rng" in draw.needs else None
            variant = variant.with_values_of(_drawn(exercise, draw, variant, rng))
        else:
            variant = variant.with_values_of(_fixed(exercise, draw))
    return Evaluation(exercise, variant, run=0), variant


def _drawn(
    exercise: Exercise, draw: Part, earlier: Variant, rng: np.random.Generator | None
) -> Variant:
    # Answers come from the data as handed out, never from what the recipe had in memory.
    value = Evaluation(exercise, earlier).call(draw, rng=rng)
    try:
        return Variant.of(draw, value)
    except (TypeError, ValueError) as error:
        raise AuthorError(f"{draw.place}: in {draw.name}, {error}.") from error


def _fixed(exercise: Exercise, draw: Part) -> Variant:
    """A large file that is the same for all is read once."""
    drawn = _FIXED.get(draw) or _drawn(exercise, draw, Variant(), None)
    return _FIXED.setdefault(draw, drawn) if drawn.binary else drawn


def pilots(exercise: Exercise, count: int) -> Iterator[Evaluation]:
    """Unscreened draws, the same each time, that show what is usual."""
    key = Key(PUBLIC_SECRET, "pilot", "")
    return (draw_once(exercise, key, attempt, Variant())[0] for attempt in range(count))


def _objection(truth: Evaluation) -> str | None:
    exercise = truth.exercise
    if found := objection(truth, _usual_sizes(exercise)):
        return found
    for answer in (each for each in exercise.answers if can_tie(each, truth)):
        if any(changes(answer, truth, turn) for turn in harmless_turns(exercise, answer)):
            return f"{answer.name} rests on a tie"
    return None


@lru_cache(maxsize=256)
def harmless_turns(exercise: Exercise, answer: Answer) -> list[Turn]:
    """Those that change the answer only through a tie, since in some draws they do not."""

    def steady(turn: Turn) -> Iterator[Evaluation]:
        for truth in pilots(exercise, 30):
            with suppress(AuthorError):
                if not changes(answer, truth, turn):
                    yield truth

    return [turn for turn in TURNS if len(list(islice(steady(turn), 3))) == 3]


@lru_cache(maxsize=256)
def _usual_sizes(exercise: Exercise) -> Mapping[str, float]:
    """The median size of each numeric answer, against which "near zero" is judged."""
    sizes = defaultdict(list)
    for truth in pilots(exercise, 9):
        for answer in (each for each in exercise.answers if each.name not in exercise.simulated):
            with suppress(AuthorError):  # screening reports it
                if isinstance(value := truth[answer.name], float) and np.isfinite(value):
                    sizes[answer.name].append(abs(value))
                for name, size in element_sizes(answer, value).items():
                    sizes[name].append(size)
    return {name: statistics.median(values) for name, values in sizes.items()}
