"""The parts of a solution. A function's parameter names say what it depends on."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar, overload

from generator.tolerance import Tolerance

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
DrawRole = Literal["data", "given", "hidden"]


def parameters_of(function: Function) -> tuple[str, ...]:
    parameters = inspect.signature(function).parameters.values()
    return tuple(each.name for each in parameters if each.default is each.empty)


@dataclass(eq=False)
class Part:
    function: Function

    @cached_property
    def name(self) -> str:
        return self.function.__name__

    @property
    def written_name(self) -> str:
        """Its name in the solution's source. An earlier handout may know it by another."""
        return str(inspect.unwrap(self.function).__name__)

    @property
    def former_names(self) -> tuple[str, ...]:
        return tuple(getattr(self.function, "former_names", ()))

    @cached_property
    def needs(self) -> tuple[str, ...]:
        return parameters_of(self.function)

    @cached_property
    def text(self) -> str:
        """The docstring, on one line. Students read it."""
        return " ".join((self.function.__doc__ or "").split())

    @property
    def place(self) -> str:
        code = inspect.unwrap(self.function).__code__
        return f"{code.co_filename}, line {code.co_firstlineno}"


@dataclass(eq=False)
class Draw(Part):
    """Drawn at random once for each student, then frozen."""

    role: DrawRole
    readings: str = ""
    """The earlier measurement, as ``exercise.name``, that takes its place where there is one."""


class Condition(Part):
    """What a draw must meet to be handed out."""


class Figure(Part):
    """An illustration for the worked solution, drawn on the axes ``ax``."""


class BeforeEachCell(Part):
    """Code that is run before each cell while a notebook's checks are run in their places."""


@dataclass(eq=False)
class Worked(Part):
    """Returns the author's own text for the statement's cell ``at``."""

    at: str


@dataclass(eq=False)
class Mistake(Part):
    credit: float


class Method(Part):
    """Another way that earns full marks."""


@dataclass(eq=False)
class Step(Part):
    """A computed value."""

    mistakes: list[Mistake] = field(default_factory=list, init=False)
    methods: list[Method] = field(default_factory=list, init=False)

    @overload
    def mistake(self, function: F, /) -> F: ...
    @overload
    def mistake(self, /, *, credit: float = 0) -> Callable[[F], F]: ...
    def mistake(self, function: Function | None = None, /, *, credit: float = 0) -> Function:
        """Name a typical mistake, worth the share ``credit`` of the points.

        The function returns what the mistake gives, or ``None`` where it makes no difference.
        It may take the right value, by its name. Its docstring is the student's diagnosis.
        """
        if function is not None and not callable(function):
            raise TypeError("give the credit by name, as in mistake(credit=0.25)")
        if not 0 <= credit <= 1:
            raise ValueError("credit is a share of the points, from 0 to 1")

        def register(function: F) -> F:
            self.mistakes.append(Mistake(function, credit))
            return function

        return register(function) if function else register

    def method(self, function: F) -> F:
        """Accept another method for full marks. Its docstring, if any, is shown as a remark."""
        self.methods.append(Method(function))
        return function


@dataclass(eq=False)
class Answer(Step):
    """A value that students are asked for. See `generator.authoring.answer`."""

    points: float
    tolerance: Tolerance | None = None
    unit: str | None = None
    equivalent: Callable[[Any], Any] | None = None
    choices: tuple[str, ...] = ()
    called_with: Draw | None = None
    manual: bool = False
    margin: float = 0.05
    ordered: bool | None = None
    at: str = ""
    """The statement's named cell that it belongs to, if it is not asked for as a variable."""

    @property
    def variables(self) -> tuple[str, ...]:
        """What is captured for it."""
        return () if self.at else (self.name,)

    @cached_property
    def standard_error(self) -> Part | None:
        return Part(self.tolerance.error) if self.tolerance and self.tolerance.error else None


class Measured(Answer):
    """The student's own readings. Its function gives an example of them."""


@dataclass(eq=False)
class Check(Answer):
    """A test of the student's variables, run in the sandbox."""

    draws: tuple[str, ...] = ()
    """Those of its parameters that the solution draws. They are passed from our side."""
    as_cell: bool = False

    @cached_property
    def needs(self) -> tuple[str, ...]:
        return self.draws

    @property
    def variables(self) -> tuple[str, ...]:
        return () if self.at else self.tested

    @property
    def tested(self) -> tuple[str, ...]:
        """The student's variables that it names."""
        return tuple(name for name in parameters_of(self.function) if name not in self.draws)
