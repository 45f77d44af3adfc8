"""What every kind of answer can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from generator.language import translatable, translate
from generator.nodes import Answer
from generator.plain import Plain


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

    @abstractmethod
    def read(self, plain: Plain) -> Any:
        """A captured value, ready to compare. Raises `MalformedError`."""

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
    def is_guessable(self) -> bool:
        """Whether it has so few likely values that each further try is worth something."""
        return False

    def carries(self, value: Any) -> bool:
        """Whether later answers can fairly be worked out from this value."""
        return False

    def shown(self, plain: Plain) -> Plain:
        """What is recorded of a value, and shown to its student."""
        return plain

    def flaw(self, value: Any, expected: Any) -> Flaw | None:
        """What earns part of the credit in a value that does not pass."""
        return None

    def hint(self, value: Any, expected: Any) -> str:
        """Catalogue text for a wrong value that no named mistake explains."""
        return translatable("This does not match your data, nor any mistake that we know.")


def sole(plain: Plain) -> Plain:
    """The item inside a one-element list, matrix or table; anything else as it is."""
    while True:
        if isinstance(plain, dict) and "table" in plain and len(plain["table"]) == 1:
            plain = next(iter(plain["table"].values()))
        elif isinstance(plain, list) and len(plain) == 1:
            plain = plain[0]
        else:
            return plain
