"""What every kind of answer can do."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from generator import forms
from generator.language import translatable, translate
from generator.nodes import Answer
from generator.plain import TOO_LARGE, Plain, is_too_large

UNEXPLAINED = translatable("This does not match your data, nor any mistake that we know.")
_FAULTS = {
    "text": translatable("This text does not hold one plain number. Give the number itself."),
    "comma": translatable("The comma could mark decimals or thousands. Give the number itself."),
    "percent": translatable("Give the number itself, with no percent sign."),
    "not_finite": translatable("This is not a finite number (NaN or infinity)."),
    "type": translatable("This is of type `%(type)s`, not a number."),
    "unit": translatable("The unit of this value cannot be converted to %(unit)s."),
    "ragged": translatable("The rows of this array differ in length."),
    "several": translatable("This holds %(n)s values, but one number is wanted."),
    "array": translatable("An array or list of numbers is wanted here."),
    "pair": translatable("A pair `(value, uncertainty)` with a positive uncertainty is wanted."),
    "table": translatable("A dict or DataFrame with the columns %(columns)s is wanted here."),
    "yes_no": translatable("`True` or `False` is wanted here."),
    "choice": translatable("One of %(choices)s is wanted."),
    "lengths": translatable("The columns of this table differ in length."),
    "series": translatable("A Series, or a dict by label, is wanted here."),
    "name": translatable("A name between quotes is wanted here."),
    "names": translatable("A list of names is wanted here."),
    "order": translatable("A set has no order. Give a list."),
    "expression": translatable("A SymPy expression is wanted here."),
}
"""What a student reads for each `forms.FormError`."""


class MalformedError(Exception):
    """The value is not of the form that was asked for."""

    def __init__(self, text: str, **values: object) -> None:
        super().__init__(text % values)
        self.text, self.values = text, values

    def explain(self, language: str) -> str:
        return translate(self.text, language, **self.values)


@dataclass(frozen=True)
class Flaw:
    """A mistake that any answer of a kind can have, such as a plot without labels."""

    name: str
    credit: float
    text: str


@dataclass(frozen=True)
class Kind(ABC):
    """How one answer is read, compared and described.

    ``expected`` is what a solution's function returns; ``value`` is what `read` gives.
    """

    name: ClassVar[str]
    answer: Answer

    @abstractmethod
    def plain(self, expected: Any) -> Plain:
        """What would be captured from a student who gave exactly this."""

    @property
    def form(self) -> tuple[Any, ...]:
        """The name of its reader in `forms`, then what that reader is told of the answer.

        The handout holds this, so it must say no more than the statement does.
        """
        return (self.name,)

    def read(self, plain: Plain) -> Any:
        """A captured value, ready to compare. Raises `MalformedError`."""
        if is_too_large(plain):
            raise MalformedError(translatable("This holds more values than we can read."))
        reader, *details = self.form
        try:
            return getattr(forms, reader)(plain, *details)
        except forms.FormError as error:
            fault, *values = error.args
            names = re.findall(r"%\((\w+)\)", _FAULTS[fault])
            raise MalformedError(_FAULTS[fault], **dict(zip(names, values, strict=True))) from None

    @abstractmethod
    def gap(self, value: Any, expected: Any) -> float:
        """The distance between the two, in tolerances: up to 1 passes."""

    def mistake_gap(self, value: Any, result: Any) -> float:
        """As `gap`, from what a named mistake gives."""
        return self.gap(value, result)

    @abstractmethod
    def rule(self, language: str) -> str:
        """The form and the tolerance, as the statement gives them."""

    @property
    def needs_labels(self) -> bool:
        """Whether it is judged by the index of a Series or a DataFrame too."""
        return False

    @property
    def is_guessable(self) -> bool:
        """Whether it has so few likely values that each further try is worth something."""
        return False

    def is_finite(self, expected: Any) -> bool:
        return True

    def carries(self, value: Any) -> bool:
        """Whether later answers can fairly be worked out from this value."""
        return False

    def shown(self, plain: Plain) -> Plain:
        """What is recorded of a value, and shown to its student."""
        return TOO_LARGE if is_too_large(plain) else plain

    def flaw(self, value: Any, expected: Any) -> Flaw | None:
        """What earns part of the credit in a value that does not pass."""
        return None

    def hint(self, value: Any, expected: Any, language: str) -> str:
        """What a student reads of a wrong value that no named mistake explains."""
        return translate(UNEXPLAINED, language)
