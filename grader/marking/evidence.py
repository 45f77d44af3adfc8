"""What further runs of a notebook have shown. It is stored with the first run's capture."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from generator.plain import Plain
from grader.execution.model import Job

Origin = Literal["worked_out", "constant", "typed"]
"""``typed`` stands in the code as a number, though the right value changes with the data."""


@dataclass(frozen=True)
class Request:
    """A further run that marking asks for."""

    label: str
    job: Job


@dataclass(frozen=True)
class Mend:
    """A line that spoils some answers of one exercise."""

    answers: tuple[str, ...]
    """Those that the edit is proven to put right."""
    cell: int
    line: int
    code: str
    kind: str
    mended: str = ""
    """The line after the edit that puts those answers right, if one was found."""
    also_spoilt: tuple[str, ...] = ()


@dataclass(frozen=True)
class Search:
    """The search for the slips of one exercise."""

    sought: Mapping[str, str] = field(default_factory=dict)
    """The answers that were off, each with a digest of its right value."""
    mends: tuple[Mend, ...] = ()
    fault: str = ""
    """An error of ours that ended it."""


@dataclass(frozen=True)
class Evidence:
    """By exercise. It holds no value of a twin."""

    origins: Mapping[str, Mapping[str, Origin]] = field(default_factory=dict)
    """Of each value that the notebook gave an answer, by `value_key`."""
    searches: Mapping[str, Search] = field(default_factory=dict)

    def as_plain(self) -> Plain:
        searches = {
            exercise: vars(search) | {"mends": list(map(vars, search.mends))}
            for exercise, search in self.searches.items()
        }
        return {"origins": self.origins, "searches": searches}

    @classmethod
    def from_plain(cls, plain: Plain) -> "Evidence":
        searches = {
            exercise: Search(
                search["sought"],
                tuple(
                    Mend(**each | {key: tuple(each[key]) for key in ("answers", "also_spoilt")})
                    for each in search["mends"]
                ),
                search["fault"],
            )
            for exercise, search in plain["searches"].items()
        }
        return cls(plain["origins"], searches)


def value_key(name: str, cell: int) -> str:
    return f"{name}@{cell}"
