"""The decorators with which a solution is written."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from generator.attachments import attachment_folder
from generator.errors import UserError
from generator.nodes import (
    Answer,
    BeforeEachCell,
    Check,
    Condition,
    Draw,
    Figure,
    Function,
    Measured,
    Part,
    Step,
    Worked,
)
from generator.tolerance import Tolerance

Rng = np.random.Generator
Array = NDArray[Any]
Table = Mapping[str, Array]
T = TypeVar("T")
A = TypeVar("A", bound=Answer)


@overload
def data(function: Function, /) -> Draw: ...
@overload
def data(*, readings: str) -> Callable[[Function], Draw]: ...
def data(
    function: Function | None = None, /, *, readings: str = ""
) -> Draw | Callable[[Function], Draw]:
    """A file for each student. ``rng`` is the function's own random stream.

    A mapping of columns or a DataFrame is handed out as ``<name>.csv``, an array as
    ``<name>.npy``, and an Astropy HDU as ``<name>.fits``.

    Args:
        readings: An earlier `measured`, as ``"exercise.name"``. A student whose readings were
            accepted there gets those, in place of what the function draws.
    """
    if function is None and "." not in readings:
        raise TypeError('write @data with no brackets, or as @data(readings="exercise.name")')
    return Draw(function, "data") if function else lambda each: Draw(each, "data", readings)


def handed_out(name: str) -> Path:
    """The path of a file in this exercise's own folder, ``exercises/<id>/``."""
    caller = inspect.currentframe()
    solution = Path(caller.f_back.f_globals.get("__file__", "") if caller and caller.f_back else "")
    path = attachment_folder(solution.parent.parent, solution.stem) / name
    if not path.is_file():
        raise UserError(f"there is no file {name} in exercises/{solution.stem}/")
    return path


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
    """The data are drawn again until this returns true.

    On a `measured`, it says whether the readings are plausible, and students read its docstring.
    """
    return Condition(function)


def figure(function: Function) -> Figure:
    """A plot for the worked solution. The function draws on the Matplotlib axes ``ax``."""
    return Figure(function)


def worked(*, at: str) -> Callable[[Function], Worked]:
    """The function returns your own text for the statement's cell ``at``, which `vet` runs."""
    return lambda function: Worked(function, at)


def before_each_cell(function: Function) -> BeforeEachCell:
    """Code, such as a seed, to run before each cell of the run in which checks have their place."""
    return BeforeEachCell(function)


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
    ordered: bool | None = None,
    at: str = "",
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
    ordered: bool | None = None,
    at: str = "",
) -> Answer | Callable[[Function], Answer]:
    """Ask for a variable of the function's name. The docstring tells students what it means.

    What the function returns sets the kind of answer: a float, an int (a count), a bool, an
    array, a mapping of columns, a Series, a DataFrame, a ``ufloat``, a name, a list or set of
    names, one or several of ``choices``, a SymPy expression, a `Plot`, or a function. If it takes
    ``rng``, or rests on a step that does, its tolerance comes from its own scatter.

    Args:
        points: What it is worth; 0 gives feedback only.
        tolerance: How near is near enough. By default 0.1 %, and counts are exact.
        unit: The unit of the value, in Astropy's spelling. Quantities are converted to it.
        equivalent: Applied to both values before they are compared, such as ``abs``.
        choices: The words to choose from.
        called_with: For a function, the `hidden` list of argument tuples to try it on.
        manual: A person marks it. The function returns a model answer, or draws on ``ax``.
        margin: For a decision, the share by which each statistic can move without changing it.
        ordered: Whether the order of rows or names counts. By default only a list's does.
        at: For a manual answer, the statement's named cell in which it is written.
    """
    if at and not manual:
        raise TypeError("only a manual answer, or a check, is `at` a cell")
    if equivalent is not None and not callable(equivalent):
        raise TypeError("equivalent takes a function, such as abs")
    if not isinstance(tolerance, Tolerance | None):
        raise TypeError("tolerance takes a rule, such as relative(0.01) or absolute(0.5)")
    if called_with is not None and getattr(called_with, "role", None) != "hidden":
        raise TypeError("called_with takes a @hidden function that returns argument tuples")
    return _asking(
        *(Answer, function, points),
        tolerance=tolerance,
        unit=unit,
        equivalent=equivalent,
        choices=tuple(choices),
        called_with=called_with,
        manual=manual,
        margin=margin,
        ordered=ordered,
        at=at,
    )


@overload
def measured(function: Function, /) -> Measured: ...
@overload
def measured(*, points: float = 1, unit: str | None = None) -> Callable[[Function], Measured]: ...
def measured(
    function: Function | None = None, /, *, points: float = 1, unit: str | None = None
) -> Measured | Callable[[Function], Measured]:
    """Ask for the student's own readings, from which the answers are then computed.

    The function returns an example: a number, an array or a table. It may take ``rng``.

    Args:
        points: What plausible readings are worth.
        unit: Their unit, in Astropy's spelling. Quantities are converted to it.
    """
    return _asking(Measured, function, points, unit=unit)


@overload
def check(function: Function, /) -> Check: ...
@overload
def check(
    *, points: float = 1, at: str = "", as_cell: bool = False
) -> Callable[[Function], Check]: ...
def check(
    function: Function | None = None, /, *, points: float = 1, at: str = "", as_cell: bool = False
) -> Check | Callable[[Function], Check]:
    """A test as in pytest, run in the sandbox after the last cell. Its docstring is the feedback.

    A parameter that names data, a given or something hidden gets ours. Any other gets the
    student's variable of that name.

    Args:
        points: What it is worth.
        at: A named code cell of the statement. The body is then run in that cell's place, on a
            copy of all the notebook's variables. A last ``return`` may give the points earned.
        as_cell: Run it on the variables themselves, so that later cells see what it did.
    """
    if as_cell and not at:
        raise TypeError('say which cell, as in @check(at="test", as_cell=True)')
    return _asking(Check, function, points, at=at, as_cell=as_cell)


def _asking(
    kind: type[A], function: Function | None, points: float, **options: Any
) -> A | Callable[[Function], A]:
    if function is not None and not callable(function):
        raise TypeError(f"give options by name, as in @{kind.__name__.lower()}(points=2)")
    if points < 0:
        raise ValueError("points cannot be negative")
    return kind(function, points, **options) if function else lambda f: kind(f, points, **options)
