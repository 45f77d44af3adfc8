"""One student's frozen draw of one exercise, as plain data."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from generator.plain import Plain


@dataclass(frozen=True)
class Variant:
    data: Mapping[str, Mapping[str, list[Plain]]] = field(default_factory=dict)
    given: Mapping[str, Plain] = field(default_factory=dict)
    hidden: Mapping[str, Plain] = field(default_factory=dict)

    @property
    def names(self) -> set[str]:
        return {*self.data, *self.given, *self.hidden}

    def with_values_of(self, other: "Variant") -> "Variant":
        mine, its = self.as_plain(), other.as_plain()
        return Variant(**{role: {**mine[role], **its[role]} for role in mine})

    def as_plain(self) -> dict[str, Plain]:
        """The variant as plain data, which ``Variant(**plain)`` reads back."""
        return {"data": self.data, "given": self.given, "hidden": self.hidden}

    @cached_property
    def files(self) -> Mapping[str, str]:
        """The CSV files that the student gets."""
        return {f"{name}.csv": _csv(columns) for name, columns in self.data.items()}

    def values(self) -> dict[str, Any]:
        """Everything drawn, as a solution receives it."""
        tables = {name: thaw_table(columns) for name, columns in self.data.items()}
        return tables | {name: thaw(plain) for name, plain in {**self.given, **self.hidden}.items()}


def freeze_table(table: Any) -> dict[str, list[Plain]]:
    if not hasattr(table, "keys"):
        raise TypeError("@data must return a mapping of columns; for one number use @given")
    columns = {str(name): np.atleast_1d(table[name]) for name in table.keys()}  # noqa: SIM118
    if len({column.shape for column in columns.values()}) != 1 or any(
        column.ndim != 1 for column in columns.values()
    ):
        shapes = ", ".join(f"{name} {column.shape}" for name, column in columns.items())
        raise TypeError(f"the columns must be flat and of one length, but they are {shapes}")
    return {
        name: (column if column.dtype.kind in "biuf" else column.astype(str)).tolist()
        for name, column in columns.items()
    }


def thaw_table(columns: Mapping[str, list[Plain]]) -> Mapping[str, Any]:
    return MappingProxyType({name: _read_only(column) for name, column in columns.items()})


def freeze(value: Any) -> Plain:
    if isinstance(value, np.ndarray) and value.ndim:
        return {"__array__": value.tolist()}
    if isinstance(value, np.generic | np.ndarray):
        return value.item()
    if isinstance(value, Mapping):
        return {str(name): freeze(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [freeze(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    raise TypeError(
        f"a {type(value).__name__} cannot be frozen; return numbers, text, arrays, lists or dicts"
    )


def thaw(plain: Plain) -> Any:
    if isinstance(plain, dict):
        if "__array__" in plain:
            return _read_only(plain["__array__"])
        return MappingProxyType({name: thaw(item) for name, item in plain.items()})
    return tuple(map(thaw, plain)) if isinstance(plain, list) else plain


def _read_only(items: list[Plain]) -> Any:
    """The items as an array that cannot be changed.

    A solution that edited its input in place would change every answer computed after it.
    """
    array = np.array(items)
    array.flags.writeable = False
    return array


def _csv(columns: Mapping[str, list[Plain]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()
