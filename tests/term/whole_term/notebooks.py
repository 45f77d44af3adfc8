"""The exercise, and the files that students hand in."""

import json
import re

from tests.support import filled

SOLUTION = '''
@data
def sides(rng):
    return {"a": [round(rng.uniform(5, 50), 4)]}

@answer(points=1)
def area(sides):
    """The area."""
    return float(sides["a"][0]) ** 2

@answer(points=4)
def rim(sides):
    """The perimeter."""
    return 4 * float(sides["a"][0])

@rim.mistake(credit=0.5)
def two_sides(sides):
    """A square has four sides."""
    return 2 * float(sides["a"][0])

@answer(points=5)
def angle():
    """A corner, in degrees. It is right even in somebody else's notebook."""
    return 90.0
'''
STATEMENT = '# Square\n{{ ask("area", "rim", "angle") }}'
TRIANGLE = '''
@answer(points=10)
def corner():
    """Of an equilateral triangle, in degrees."""
    return 60.0
'''
READ = 'a = float(open("sides.csv").read().split()[1])\n'
CODE = {
    "right": READ + "area = a * a\nrim = 4 * a\nangle = 90\n",
    "slip": READ + "area = a * a\nrim = 2 * a\nangle = 90\n",
    "poor": READ + "area = a ** 3\nrim = 4 * a\nangle = 60\n",
    "another's": READ + "area = a * a\nrim = 4 * a\nangle = 90\n",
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
    if b"exercise triangle" in handout and kind != "no values":
        corner = f"corner = {45 if kind == 'poor' else 60}"
        notebook["cells"] = filled(notebook["cells"], {"triangle": corner})
    return json.dumps(notebook).encode()


def area_digits(handout):
    """The expected area, as pages write it."""
    (side,) = re.findall(r"\\na\\n(\d+\.\d+)", handout.decode())
    return f"{float(side) ** 2:.6g}"
