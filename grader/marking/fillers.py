"""One number typed in for answer after answer, in the hope that some of them follow from it."""

from collections import defaultdict
from collections.abc import Mapping

from generator.evaluation import Evaluation
from generator.kinds.base import Kind
from generator.kinds.numeric import Numeric
from generator.nodes import Answer
from generator.plain import Plain, numbers_in


def fillers(
    truth: Evaluation, kinds: Mapping[Answer, Kind], submitted: Mapping[str, Plain]
) -> set[str]:
    """The answers that hold such a number: most of those given, though their true values differ.

    None of them is carried into another. Two equal answers can be honest, such as a chi-square
    and its reduced form after a count of 1, so two count only if the number is a short one.
    """
    numeric = [k for a, k in kinds.items() if isinstance(k, Numeric) and not a.called_with]
    held = {k: set(numbers_in(submitted.get(k.answer.name))) for k in numeric}
    filled = defaultdict(list)
    for kind, numbers in held.items():
        if len(numbers) == 1:
            filled[min(numbers)].append(kind)
    given = sum(map(bool, held.values()))
    for number, same in filled.items():
        if 2 * len(same) > given:
            meanings = {repr(kind.plain(truth[kind.answer.name])) for kind in same}
            if len(meanings) >= (2 if number == float(f"{number:.2g}") else 3):
                return {kind.answer.name for kind in same}
    return set()
