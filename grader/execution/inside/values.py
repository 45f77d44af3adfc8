"""Turns a notebook's objects into the plain data of ``generator.plain``.

Types are known by the names of their base classes and read through those classes' own methods.
So no library is imported here, and neither a subclass nor a patched module changes what is read.
"""

import builtins
from collections.abc import Callable, Iterable
from itertools import accumulate
from operator import mul
from random import Random
from typing import Any

from .faults import reporting
from .wire import MAX_DEPTH, MAX_ITEMS, MAX_TEXT

globals()["__builtins__"] = dict(vars(builtins))

_NAN = float("nan")
_bases = vars(type)["__mro__"].__get__
_name = vars(type)["__name__"].__get__
_module = vars(type)["__module__"].__get__


def type_name(value: object) -> str:
    return str(_name(type(value)))[:100]


def to_plain(value: object, name: str = "", labels: bool = False) -> Any:
    """``value`` as plain data, or else its type's name. ``name`` is for the report of a fault."""
    with reporting("value", name):
        try:
            try:
                return _Reader(labels).read(value)
            except _TooManyError:
                return {"other": "too large", **_some_rows(value)}
        except (OverflowError, _NoNumberError):
            pass  # too long or too deep, or no number after all
        except Exception:
            raise
        except BaseException:
            pass  # the object's own code ran out of time, or gave up
    return {"other": type_name(value)}


def _some_rows(value: Any) -> dict[str, Any]:
    """Rows picked at random, by which a long sample can still be judged."""
    kind = type_name(value)
    rows = value.to_numpy() if kind in ("Series", "DataFrame") else value
    if is_array := type_name(rows) == "ndarray":
        rows = rows.squeeze()
        rows = rows.T if rows.ndim == 2 and rows.shape[0] < rows.shape[1] else rows
    elif kind not in ("list", "tuple"):
        return {}
    if not len(rows):
        return {}
    width = len(rows[0]) if type_name(rows[0]) in ("ndarray", "list", "tuple") else 1
    count = min(len(rows), (MAX_ITEMS // 2 - 1) // max(width, 1))
    picks = Random(0).sample(range(len(rows)), count)
    try:
        return {"some": _Reader(False).read(rows[picks] if is_array else [rows[n] for n in picks])}
    except OverflowError:
        return {}


def as_argument(plain: Any) -> Any:
    """What a student's function is called with: an array for a list, and pandas for a table."""
    if isinstance(plain, list):
        import numpy as np

        return np.array(plain)
    if not isinstance(plain, dict):
        return plain
    if "list" in plain:
        return list(map(as_argument, plain["list"]))
    if "dict" in plain:
        return {name: as_argument(each) for name, each in plain["dict"].items()}
    import pandas as pd

    index = None
    if levels := plain.get("index"):
        index = pd.DataFrame(levels).set_index(list(levels)).index
    if "table" in plain:
        return pd.DataFrame(plain["table"], index)
    return pd.Series(plain["value"], index)


class _NoNumberError(Exception):
    pass


class _TooManyError(OverflowError):
    pass


def _converted(convert: Callable[[Any], Any], value: Any) -> Any:
    try:
        return convert(value)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise _NoNumberError from error


class _Reader:
    def __init__(self, labels: bool) -> None:
        self._labels = labels
        self._room = MAX_ITEMS
        self._depth = 0

    def read(self, value: Any) -> Any:
        self.take(1)
        if value is None or value is True or value is False or type(value) is float:
            return value
        for base in _bases(type(value)):
            reader = _READERS.get(f"{str(_module(base)).partition('.')[0]}.{_name(base)}")
            if reader:
                self._depth += 1
                if 2 * self._depth > MAX_DEPTH:
                    raise OverflowError
                plain = reader(self, base, value)
                self._depth -= 1
                return plain
        return {"other": type_name(value)}

    def take(self, count: int) -> None:
        self.expect(count)
        self._room -= count

    def expect(self, count: int) -> None:
        if count > self._room:
            raise _TooManyError

    def integer(self, base: Any, value: Any) -> Any:
        number = int.__add__(value, 0)
        return number if number.bit_length() < 64 else float(number)

    def complex_number(self, base: Any, value: Any) -> Any:
        number = complex.__complex__(value)
        return number.real if number.imag == 0 else {"other": "complex"}

    def text(self, base: Any, value: Any) -> Any:
        if str.__len__(value) > MAX_TEXT:
            raise OverflowError
        self.take(str.__len__(value) // 20)
        return str.encode(value, "utf-8", "replace").decode()

    def sequence(self, base: Any, value: Any) -> Any:
        return [self.read(item) for item in base.__iter__(value)]

    def table(self, items: Iterable[tuple[Any, Any]]) -> Any:
        return {"table": {str(self.read(key)): self.read(item) for key, item in items}}

    def members(self, base: Any, value: Any) -> Any:
        return {"other": "set", "members": sorted(self.sequence(base, value), key=repr)}

    def cells(self, base: Any, value: Any) -> Any:
        self.expect(len(value))
        array = value.to_numpy()
        return self.read(value.tolist() if array.dtype.kind in "mM" else array)

    def series(self, base: Any, value: Any) -> Any:
        cells, index = self.cells(base, value), self._index(value.index)
        return {"value": cells, **index} if index else cells

    def frame(self, base: Any, value: Any) -> Any:
        columns = {str(self.read(key)): self.cells(base, each) for key, each in base.items(value)}
        return {"table": columns, **self._index(value.index)}

    def _index(self, index: Any) -> dict[str, Any]:
        names = list(index.names)
        if not self._labels or (names == [None] and index.tolist() == list(range(len(index)))):
            return {}
        unnamed = "level_{}" if names[1:] else "index"
        names = [unnamed.format(at) if n is None else str(n)[:200] for at, n in enumerate(names)]
        levels = enumerate(names)
        return {"index": {n: self.cells(None, index.get_level_values(at)) for at, n in levels}}

    def array(self, base: Any, value: Any) -> Any:
        array = base.view(value, base)
        if array.dtype.names:
            return self.table((name, array[name]) for name in array.dtype.names)
        # Each list on the way to the numbers counts too.
        kind, size = array.dtype.kind, sum(accumulate(array.shape, mul))
        self.expect(size)
        if kind in "mMV" or 2 * self._depth + array.ndim > MAX_DEPTH:
            return {"other": str(array.dtype)}
        if kind in "bif":
            self.take(size)
            return (array.astype(float) if kind == "f" else array).tolist()
        return self.read((array.astype(complex) if kind == "c" else array).tolist())

    def numpy_scalar(self, base: Any, value: Any) -> Any:
        array = base.__array__(value)
        return self.array(type(array), array)

    def masked(self, base: Any, value: Any) -> Any:
        self.expect(value.size)
        if value.dtype.names:
            return self.table((name, value[name]) for name in value.dtype.names)
        if not value.mask.any():
            return self.read(value.data)
        return self.read(base.filled(base.astype(value, object), _NAN))

    def uncertain(self, value: Any, error: Any) -> Any:
        return {
            "value": _converted(float, value),
            "error": None if error is None else _converted(float, error),
        }

    def quantity(self, magnitude: Any, unit: str) -> Any:
        return {"value": self.read(magnitude), "unit": self.read(unit)}

    def symbolic(self, base: Any, value: Any) -> Any:
        if value.is_Integer:
            return self.read(int(value))
        if value.is_number:
            return self.read(_converted(complex, value))
        return {"other": type_name(value), "tree": self._tree(value.doit(), self._depth)}

    def _tree(self, node: Any, depth: int) -> Any:
        self.take(1)
        if depth > MAX_DEPTH - 8:
            raise OverflowError
        if node.is_Symbol:
            return ["Symbol", self.read(node.name)]
        if node.is_number:
            number = _converted(complex, node)
            return ["Number", number.real, number.imag]
        return [type_name(node), *(self._tree(each, depth + 1) for each in node.args)]


def _as_float(reader: _Reader, base: Any, value: Any) -> Any:
    return _converted(base.__float__, value)


def _as_text(reader: _Reader, base: Any, value: Any) -> Any:
    return reader.read(base.__str__(value))


_READERS: dict[str, Callable[[_Reader, Any, Any], Any]] = {
    "builtins.int": _Reader.integer,
    "builtins.float": _as_float,
    "builtins.complex": _Reader.complex_number,
    "builtins.str": _Reader.text,
    "builtins.list": _Reader.sequence,
    "builtins.tuple": _Reader.sequence,
    "builtins.range": _Reader.sequence,
    "builtins.set": _Reader.members,
    "builtins.frozenset": _Reader.members,
    "builtins.dict": lambda reader, _, value: reader.table(dict.items(value)),
    "datetime.date": _as_text,
    "datetime.datetime": _as_text,
    "fractions.Fraction": _as_float,
    "decimal.Decimal": _as_float,
    "mpmath._mpf": _as_float,
    "numpy.ndarray": _Reader.array,
    "numpy.generic": _Reader.numpy_scalar,
    "numpy.MaskedArray": _Reader.masked,
    "numpy.MaskedConstant": lambda *_: _NAN,
    "pandas.NAType": lambda *_: _NAN,
    "pandas.NaTType": lambda *_: _NAN,
    "pandas.Timedelta": _as_text,
    "pandas.Interval": _as_text,
    "pandas.Period": _as_text,
    "pandas.Series": _Reader.series,
    "pandas.Index": _Reader.cells,
    "pandas.ExtensionArray": _Reader.cells,
    "pandas.DataFrame": _Reader.frame,
    "astropy.Table": lambda reader, _, value: reader.table(value.columns.items()),
    "astropy.Quantity": lambda reader, _, value: reader.quantity(value.value, str(value.unit)),
    "pint.PlainQuantity": lambda reader, _, value: reader.quantity(value.m, f"{value.units:~}"),
    "lmfit.Parameter": lambda reader, _, value: reader.uncertain(value.value, value.stderr),
    "uncertainties.AffineScalarFunc": lambda reader, _, value: reader.uncertain(value.n, value.s),
    "sympy.Expr": _Reader.symbolic,
    "sympy.BooleanAtom": lambda _, __, value: bool(value),
    "sympy.MatrixBase": lambda reader, _, value: reader.read(value.tolist()),
}
