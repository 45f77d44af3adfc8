"""An exercise with named cells, and notebooks that students make of it."""

import copy
import json

from generator.bank import Bank
from generator.cells import code_cell, name_of
from generator.drawing import practice_task
from tests.kinds.lab import course_for
from tests.support import handout, write_exercise

STATEMENT = """\
# Queues

```python cell=setup locked
import numpy as np
size = 3
```

Make `queue`, the numbers below `size`.

```python cell=make
raise NotImplementedError()
```

```python cell=made
assert queue.pop() == 2
```

Write `square`, and set `result` to the square of what is left at the end of the queue.

```python cell=square
raise NotImplementedError()
```

```python cell=squared
assert square(2) == 4
```

Set `result` to the letter of the faster way.

```python cell=choose
raise NotImplementedError()
```

```python cell=chosen
```

Why?

```markdown cell=why
YOUR ANSWER HERE
```

<!-- cell -->

That is all.
"""
SOLUTION = """\
from fitgrade import answer, check, worked


@check(points=1, at="made", as_cell=True)
def made(queue):
    \"""The queue is wrong.\"""
    assert queue.pop() == 2
    assert queue == [0, 1]
    spare = 1234567


@check(points=2, at="squared", as_cell=True)
def squared(square, result):
    \"""The square is wrong.\"""
    import numpy as np
    from builtins import abs, sum
    assert square(2) == 4
    assert np.isclose(square(spare), 1524155677489) and abs(result - 1) < 1e-9
    return sum([1, square(-1) == 1])


@check(points=1, at="chosen")
def chosen(result):
    \"""The letter is wrong.\"""
    assert result == "b"


@answer(points=3, manual=True, at="why")
def why():
    \"""Why it is faster.\"""
    return "It copies nothing."


@worked(at="make")
def make_worked():
    return "queue = list(range(size))"


@worked(at="square")
def square_worked():
    return "def square(x):\\n    return x * x\\nresult = square(queue[-1])"


@worked(at="choose")
def choose_worked():
    return "result = 'b'"
"""
RIGHT = {
    "make": "queue = list(range(size))",
    "square": "def square(x):\n    return x * x\nresult = square(queue[-1])",
    "choose": "result = 'b'",
}
FULL = {"made": 1, "squared": 2, "chosen": 1}


def course(folder, solution=SOLUTION, statement=STATEMENT):
    root = course_for("queues", folder)
    write_exercise(root, "queues", solution, statement)
    return root


def task_of(root):
    return practice_task(Bank(root).load("queues"), "1")


class Work:
    """A handout with the right answers in it, to be knocked about."""

    def __init__(self, task, **sources):
        self.cells = copy.deepcopy(handout([task]))
        for name, source in (RIGHT | sources).items():
            if source is not None:
                self[name]["source"] = source

    def __getitem__(self, name):
        return self.cells[self.at(name)]

    def at(self, name):
        return next(at for at, cell in enumerate(self.cells) if name_of(cell) == name)

    def without(self, *names):
        self.cells = [cell for cell in self.cells if name_of(cell) not in names]
        return self

    def moved(self, name, before):
        cell = self.cells.pop(self.at(name))
        self.cells.insert(self.at(before), cell)
        return self

    def copied(self, name, before, source=None):
        cell = self[name] | {"source": source or self[name]["source"]}
        self.cells.insert(self.at(before), cell)
        return self

    def added(self, source, before):
        self.cells.insert(self.at(before), code_cell(source))
        return self

    def stripped(self):
        self.cells = [cell | {"metadata": {}} for cell in self.cells]
        return self

    def as_nbgrader_gave_it(self):
        """Without our own cells and lines, and with its metadata."""
        self.cells = [
            cell
            | {
                "metadata": {"nbgrader": {"grade_id": name_of(cell)}} if name_of(cell) else {},
                "source": "\n".join(
                    line
                    for line in cell["source"].split("\n")
                    if not line.startswith(("# Test", "<!--"))
                ),
            }
            for cell in self.cells[2:-2]
        ]
        return self

    def text(self):
        return json.dumps({"cells": self.cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
