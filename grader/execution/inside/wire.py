"""Messages to and from the grader: one JSON object a line."""

import builtins
import json.encoder
import os
from typing import Any

# Functions below keep the real built-ins, whatever the notebook later does to them.
globals()["__builtins__"] = dict(vars(builtins))

Message = dict[str, Any]

MAX_DEPTH = 24
"""Of one value, or of one output's data."""
MAX_ITEMS = 50_000
"""Numbers in one value, and points in one series."""
MAX_TEXT = 20_000
MAX_DATA_BYTES = 12_000_000
"""Of values in one message, and likewise of plots."""

_write = os.write
# The C encoder, held from the start, is out of reach of a notebook that patches ``json``.
_encoder = vars(json.encoder)["c_make_encoder"](
    None, str, json.encoder.encode_basestring_ascii, None, ":", ",", False, True, True
)


def encode(data: object) -> str:
    return "".join(_encoder(data, 0))


def send(descriptor: int, message: Message) -> None:
    # The first line end parts the message from anything that the notebook wrote here.
    rest = memoryview(f"\n{encode(message)}\n".encode("ascii"))
    while rest:
        rest = rest[_write(descriptor, rest) :]
