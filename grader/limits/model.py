"""The limits, and what a caller and its helper say to each other."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any, Literal, NamedTuple

Work = Literal[
    "formula",
    "cell",
    "page",
    "glance",
    "reading",
    "cutting",
    "diagnosis",
    "follow-through",
    "search",
    "marking",
]

SECONDS: dict[Work, float] = {
    "formula": 0.5,
    "cell": 3,
    "page": 10,
    "glance": 3,
    "reading": 10,
    "cutting": 2,
    "diagnosis": 2,
    "follow-through": 10,
    "search": 5,
    "marking": 60,
}
"""Of CPU time, so that a busy machine trips none. Real notebooks take milliseconds."""
MEGABYTES = 1024
"""That one call may add to its helper."""
ASLEEP_SECONDS = 30
"""Of real time in which a call neither computes nor waits for a core."""
MOST_OF_A_KIND = 2
"""After this many steps of one kind have overrun, all of that kind are skipped."""


class OverLimitError(Exception):
    """The call passed a limit, or crashed its helper, outside any optional step."""


class Step(NamedTuple):
    work: Work
    key: str


@dataclass
class Overruns:
    """The optional steps that passed a limit. Calls that share this skip them at once."""

    steps: list[Step] = field(default_factory=list)

    def rule_out(self, step: Step) -> bool:
        """Whether the step is to be skipped."""
        return step in self.steps or sum(s.work == step.work for s in self.steps) >= MOST_OF_A_KIND


class Terms(NamedTuple):
    """The limits of one call."""

    work: Work
    seconds: Mapping[Work, float]
    memory: int
    overruns: Overruns
    tells_steps: bool
    """Whether the caller hears of each step, so as to blame one. A first try saves that time."""


class Bounds(NamedTuple):
    """What a helper is doing, and the CPU time and resident bytes at which it is to be ended."""

    step: Step | None
    cpu: float
    memory: int


@dataclass(frozen=True)
class Line:
    """Pickled messages between two of our own processes."""

    reader: IO[bytes]
    writer: IO[bytes]

    def send(self, message: object) -> None:
        self.send_pickled(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def send_pickled(self, *messages: bytes) -> None:
        for message in messages:
            self.writer.write(len(message).to_bytes(8))
            self.writer.write(message)
        self.writer.flush()

    def receive(self) -> Any:
        """Raises `EOFError` once the other end is gone."""
        size = int.from_bytes(self.reader.read(8))
        if not size or len(message := self.reader.read(size)) < size:
            raise EOFError
        return pickle.loads(message)
