"""Answers that are not numbers: yes or no, a choice, and free text."""

import math
from typing import Any

from generator.kinds.base import Kind
from generator.language import translatable, translate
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

    def hint(self, value: Any, expected: Any) -> str:
        return translatable("This is not the right choice for your data.")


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
