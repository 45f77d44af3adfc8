"""The files that students hand in."""

import json
import re

from tests.support import filled
from tests.term.lab import POOR, READ, RIGHT, SLIP

CODE = {
    "right": RIGHT,
    "slip": SLIP,
    "poor": POOR,
    "another's": READ + "area = a * a\nrim = 7 * a\n",
    "no values": "area = not_defined\n",
}


def worked_on(handout, kind, made):
    """The time makes each file differ from all others, except for an untouched handout."""
    if kind == "blank":
        return handout
    if kind == "unreadable":
        return f'{{"saved": "{made}", "cells": [{{"cell_ty'.encode()
    notebook = json.loads(handout)
    notebook["cells"] = filled(notebook["cells"], {"square": f"{CODE[kind]}# {made}\n"})
    return json.dumps(notebook).encode()


def area_digits(handout):
    """How the expected area begins, however it is rounded."""
    (side,) = re.findall(r"\\na\\n(\d+\.\d+)", handout.decode())
    return f"{float(side) ** 2:.8f}"[:6]
