"""Answers that are not numbers: yes or no, choices, names and free text."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from generator.forms import label
from generator.kinds.base import Kind
from generator.language import translate
from generator.plain import Plain


class Decision(Kind):
    """An answer with only a few possible values, so that a guess is often right."""

    @property
    def is_guessable(self) -> bool:
        return True

    def gap(self, value: Any, expected: Any) -> float:
        return 0.0 if value == expected else math.inf

    def carries(self, value: Any) -> bool:
        return True

    def hint(self, value: Any, expected: Any, language: str) -> str:
        return translate("This is not the right choice for your data.", language)


class YesNo(Decision):
    name = "yes_no"

    def plain(self, expected: Any) -> Plain:
        return bool(expected)

    def rule(self, language: str) -> str:
        return translate("`True` or `False`", language)


class Choice(Decision):
    name = "choice"

    def plain(self, expected: Any) -> Plain:
        if expected not in self.answer.choices:
            raise TypeError(f"{expected!r} is not one of the choices")
        return str(expected)

    @property
    def form(self) -> tuple[Any, ...]:
        return self.name, self.answer.choices, self.answer.name

    def rule(self, language: str) -> str:
        listed = ", ".join(f'`"{choice}"`' for choice in self.answer.choices)
        return translate("one of %(choices)s", language, choices=listed)


@dataclass(frozen=True)
class Name(Decision):
    """A word or a label with no list of choices, such as the group with the highest mean."""

    name = "one_name"
    spellings: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """By `forms.label`, how the solution and the data spell what they name."""

    def plain(self, expected: Any) -> Plain:
        return str(expected)

    def read(self, plain: Plain) -> Any:
        return self._spelt(super().read(plain))

    def gap(self, value: Any, expected: Any) -> float:
        return 0.0 if label(value) == label(expected) else math.inf

    def rule(self, language: str) -> str:
        return translate("a name between quotes", language)

    def _spelt(self, name: Any) -> Any:
        return self.spellings.get(label(name), name)


@dataclass(frozen=True)
class Names(Name):
    """Several names, or several of the answer's choices."""

    name = "several_names"
    is_ordered: bool = False
    container: Callable[[Any], Any] = list

    def plain(self, expected: Any) -> Plain:
        names = [each.item() if hasattr(each, "dtype") else each for each in expected]
        if unknown := self.answer.choices and set(names).difference(self.answer.choices):
            raise TypeError(f"{min(unknown)!r} is not one of the choices")
        return names if self.is_ordered else sorted(set(names), key=label)

    @property
    def form(self) -> tuple[Any, ...]:
        return self.name, self.answer.choices, self.answer.name, self.is_ordered

    def read(self, plain: Plain) -> Any:
        return self.container(map(self._spelt, Kind.read(self, plain)))

    def gap(self, value: Any, expected: Any) -> float:
        together = list if self.is_ordered else set
        return 0.0 if together(map(label, value)) == together(map(label, expected)) else math.inf

    def rule(self, language: str) -> str:
        form = translate("a list of names", language)
        if self.answer.choices:
            listed = ", ".join(f'`"{choice}"`' for choice in self.answer.choices)
            form = translate("a list of all that apply, from %(choices)s", language, choices=listed)
        return f"{form}, {order_rule(self.is_ordered, language)}"

    def hint(self, value: Any, expected: Any, language: str) -> str:
        if set(map(label, value)) == set(map(label, expected)):
            return translate("The names are right, but their order is not.", language)
        return super().hint(value, expected, language)


def order_rule(is_ordered: bool, language: str) -> str:
    if is_ordered:
        return translate("in the order asked for", language)
    return translate("in any order", language)


class Text(Kind):
    name = "text"

    def plain(self, expected: Any) -> Plain:
        return str(expected)

    def read(self, plain: Plain) -> Plain:
        return plain

    def gap(self, value: Any, expected: Any) -> float:
        return math.inf  # only a person can tell

    def rule(self, language: str) -> str:
        return translate("text between triple quotes, marked by a person", language)
