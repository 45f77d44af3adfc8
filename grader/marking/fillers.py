"""One number typed in for answer after answer, in the hope that some of them follow from it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from generator.evaluation import Evaluation
from generator.kinds.base import Kind
from generator.kinds.numeric import Numeric
from generator.nodes import Answer
from generator.plain import Plain


def fillers(
    truth: Evaluation, kinds: Mapping[Answer, Kind], submitted: Mapping[str, Plain]
) -> set[str]:
    """The answers that hold such a number: most of those given, though their true values differ.

    Two equal answers can be an honest slip, such as a variance given again as its square root,
    so two count only if the number is a short one.
    """
    numeric = [k for a, k in kinds.items() if isinstance(k, Numeric) and not a.called_with]
    held = {k: set(_numbers(submitted.get(k.answer.name))) for k in numeric}
    filled = defaultdict(list)
    for kind, numbers in held.items():
        if len(numbers) == 1:
            filled[min(numbers)].append(kind)
    given = sum(map(bool, held.values()))
    for number, same in filled.items():
        meanings = {repr(kind.plain(truth[kind.answer.name])) for kind in same}
        enough = 2 if number == float(f"{number:.2g}") else 3
        if len(meanings) >= enough and 2 * len(same) > given:
            return {kind.answer.name for kind in same}
    return set()


def _numbers(plain: Plain) -> Iterator[float]:
    if type(plain) in (int, float):
        if abs(plain) < 1e308:  # anything else is malformed already
            yield plain
    elif isinstance(plain, list | dict):
        for item in plain.values() if isinstance(plain, dict) else plain:
            yield from _numbers(item)
