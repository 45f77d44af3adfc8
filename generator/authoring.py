"""The decorators with which a solution is written."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from generator.nodes import Answer, Condition, Draw, Figure, Function, Part, Step
from generator.tolerance import Tolerance

Rng = np.random.Generator
Array = NDArray[Any]
Table = Mapping[str, Array]
T = TypeVar("T")


def data(function: Function) -> Draw:
    """A mapping of columns, handed out as ``<name>.csv``. ``rng`` is its own random stream."""
    return Draw(function, "data")


def given(function: Function) -> Draw:
    """A number or a word that the statement quotes, as ``{{ name }}``."""
    return Draw(function, "given")


def hidden(function: Function) -> Draw:
    """Something drawn but never shown: true parameters, or the inputs that test a function."""
    return Draw(function, "hidden")


def step(function: Function) -> Step:
    """An ungraded intermediate value. Its mistakes and methods reach the answers that use it."""
    return Step(function)


def condition(function: Function) -> Condition:
    """The data are drawn again until this returns true."""
    return Condition(function)


def figure(function: Function) -> Figure:
    """A plot for the worked solution. The function draws on the Matplotlib axes ``ax``."""
    return Figure(function)


def formerly(*names: str) -> Callable[[T], T]:
    """Say what an answer or a draw was called in notebooks that have been handed out."""
    if not names or not all(isinstance(name, str) and name.isidentifier() for name in names):
        raise TypeError('give the earlier name in quotes, as in @formerly("slope")')

    def note(renamed: T) -> T:
        function = renamed.function if isinstance(renamed, Part) else renamed
        vars(function)["former_names"] = names
        return renamed

    return note


@overload
def answer(function: Function, /) -> Answer: ...
@overload
def answer(
    *,
    points: float = 1,
    tolerance: Tolerance | None = None,
    unit: str | None = None,
    equivalent: Callable[[Any], Any] | None = None,
    choices: Sequence[str] = (),
    called_with: Draw | None = None,
    manual: bool = False,
    margin: float = 0.05,
) -> Callable[[Function], Answer]: ...
def answer(
    function: Function | None = None,
    /,
    *,
    points: float = 1,
    tolerance: Tolerance | None = None,
    unit: str | None = None,
    equivalent: Callable[[Any], Any] | None = None,
    choices: Sequence[str] = (),
    called_with: Draw | None = None,
    manual: bool = False,
    margin: float = 0.05,
) -> Answer | Callable[[Function], Answer]:
    """Ask for a variable of the function's name. The docstring tells students what it means.

    What the function returns sets the kind of answer: a float, an int (a count), a bool, an
    array, a mapping of columns, a ``ufloat``, one of ``choices``, a `Plot`, or a function.

    Args:
        points: What it is worth; 0 gives feedback only.
        tolerance: How near is near enough. By default 0.1 %, and counts are exact.
        unit: The unit of the value, in Astropy's spelling. Quantities are converted to it.
        equivalent: Applied to both values before they are compared, such as ``abs``.
        choices: The words to choose from.
        called_with: For a function, the `hidden` list of argument tuples to try it on.
        manual: A person marks it. The function returns a model answer, or a `Plot`.
        margin: For a decision, the share by which each statistic can move without changing it.
    """
    if function is not None and not callable(function):
        raise TypeError("give options by name, as in @answer(points=2)")
    if equivalent is not None and not callable(equivalent):
        raise TypeError("equivalent takes a function, such as abs")
    if points < 0:
        raise ValueError("points cannot be negative")
    if not isinstance(tolerance, Tolerance | None):
        raise TypeError("tolerance takes a rule, such as relative(0.01) or absolute(0.5)")
    if called_with is not None and getattr(called_with, "role", None) != "hidden":
        raise TypeError("called_with takes a @hidden function that returns argument tuples")

    def ask(function: Function) -> Answer:
        return Answer(
            function,
            points=points,
            tolerance=tolerance,
            unit=unit,
            equivalent=equivalent,
            choices=tuple(choices),
            called_with=called_with,
            manual=manual,
            margin=margin,
        )

    return ask(function) if function else ask
