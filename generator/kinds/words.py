"""Answers that are not numbers: yes or no, a choice, and free text."""

import math
from typing import Any

from generator.kinds.base import Kind, MalformedError, sole
from generator.language import translatable, translate
from generator.plain import Plain

_SPELLINGS = dict.fromkeys(("true", "yes", "evet", "1"), True) | dict.fromkeys(
    ("false", "no", "hayır", "hayir", "0"), False
)


def _word(plain: Plain) -> str:
    text = str(sole(plain)).replace("_", " ").replace("-", " ")
    return " ".join(text.strip(" .!()").casefold().split())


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

    def read(self, plain: Plain) -> bool:
        spelling = str(sole(plain)).strip().rstrip(".!").casefold()
        if spelling not in _SPELLINGS:
            raise MalformedError(translatable("`True` or `False` is wanted here."))
        return _SPELLINGS[spelling]

    def rule(self, language: str) -> str:
        return translate("`True` or `False`", language)


class Choice(Decision):
    name = "choice"

    def plain(self, expected: Any) -> Plain:
        if expected not in self.answer.choices:
            raise TypeError(f"{expected!r} is not one of the choices")
        return str(expected)

    def read(self, plain: Plain) -> str:
        choices = self.answer.choices
        same = [choice for choice in choices if choice == sole(plain)] or [
            choice for choice in choices if _word(choice) == _word(plain)
        ]
        if len(same) != 1:
            raise MalformedError(
                translatable("One of %(choices)s is wanted."), choices=self._listed
            )
        return same[0]

    def rule(self, language: str) -> str:
        return translate("one of %(choices)s", language, choices=self._listed)

    @property
    def _listed(self) -> str:
        return ", ".join(f'`"{choice}"`' for choice in self.answer.choices)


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
