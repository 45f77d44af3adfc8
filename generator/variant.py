"""One student's frozen draw of one exercise, as plain data."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from generator.data_files import (
    Binary,
    Columns,
    csv_text,
    freeze_binary,
    freeze_table,
    is_binary,
    read_only,
    shared,
    thaw_binary,
    thaw_frame,
    thaw_table,
)
from generator.nodes import Draw, Part
from generator.plain import Plain, is_pandas, plain_labelled

_ALWAYS_STORED = ("data", "given", "hidden")


@dataclass(frozen=True)
class Variant:
    """Each field is by the name of what was drawn, except ``simulated``."""

    data: Mapping[str, Columns] = field(default_factory=dict)
    given: Mapping[str, Plain] = field(default_factory=dict)
    hidden: Mapping[str, Plain] = field(default_factory=dict)
    frames: Mapping[str, bool] = field(default_factory=dict)
    """Those of the data that a solution gets as a DataFrame."""
    binary: Mapping[str, Binary] = field(default_factory=dict)
    readings: Mapping[str, Plain] = field(default_factory=dict)
    """An example of each measurement, until marking puts the student's own in its place."""
    simulated: Mapping[str, Plain] = field(default_factory=dict)
    """What `generator.simulation` has found, by a digest of the procedure and its inputs."""

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for values in self._roles.values() for name in values)

    @property
    def _roles(self) -> dict[str, Mapping[str, Any]]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def of(cls, part: Part, value: Any) -> "Variant":
        """Holds only this, as the part's. Raises `TypeError` or `ValueError` if it cannot."""
        role, name = part.role if isinstance(part, Draw) else "readings", part.name
        new: dict[str, Any]
        if role != "data":
            new = {role: {name: freeze(value)}}
        elif is_binary(value):
            new = {"binary": {name: freeze_binary(value)}}
        else:
            frames = {name: True} if is_pandas(value) else {}
            new = {"data": {name: freeze_table(value)}, "frames": frames}
        return cls(**new)

    def with_values_of(self, other: "Variant") -> "Variant":
        its = other._roles
        roles: dict[str, Any] = {role: {**own, **its[role]} for role, own in self._roles.items()}
        return Variant(**roles)

    def without(self, names: Collection[str]) -> "Variant":
        """The variant without these data and givens."""
        shown = {role: self._roles[role] for role in ("data", "given", "frames", "binary")}
        kept: dict[str, Any] = {
            role: {name: each for name, each in values.items() if name not in names}
            for role, values in shown.items()
        }
        return replace(self, **kept) if names else self

    def also_as(self, earlier: Mapping[str, str]) -> "Variant":
        """The variant with, under each name that it lacks, the value of its ``earlier`` name."""
        lacking = {new: old for new, old in earlier.items() if new not in self.names}
        added: dict[str, Any] = {
            role: {new: values[old] for new, old in lacking.items() if old in values}
            for role, values in self._roles.items()
        }
        return self.with_values_of(Variant(**added))

    def as_plain(self) -> dict[str, Plain]:
        """Without the content of binary files."""
        binary = {name: [each.kind, each.digest] for name, each in self.binary.items()}
        roles = self._roles | {"binary": binary}
        return {role: each for role, each in roles.items() if each or role in _ALWAYS_STORED}

    @classmethod
    def from_plain(cls, plain: Plain, content: Callable[[str], bytes]) -> "Variant":
        """``content`` gives a binary file by its digest."""
        listed = plain.get("binary", {}).items()
        binary = {n: shared(Binary(kind, digest, content(digest))) for n, (kind, digest) in listed}
        return cls(**plain | {"binary": binary})

    def digest(self, names: Collection[str]) -> str:
        """Of what was drawn under these names."""
        roles = self.as_plain().values()
        drawn = sorted(json.dumps([n, each[n]]) for each in roles for n in names if n in each)
        return hashlib.sha256("".join(drawn).encode()).hexdigest()

    @cached_property
    def files(self) -> Mapping[str, str]:
        """The CSV files that the student gets."""
        return {f"{name}.csv": csv_text(columns) for name, columns in self.data.items()}

    @cached_property
    def binary_files(self) -> Mapping[str, Binary]:
        return {name + each.suffix: each for name, each in self.binary.items()}

    @property
    def contents(self) -> dict[str, bytes]:
        """Every data file, by name."""
        texts = {name: text.encode() for name, text in self.files.items()}
        return texts | {name: each.content for name, each in self.binary_files.items()}

    @property
    def file_names(self) -> tuple[str, ...]:
        return (*self.files, *self.binary_files)

    def value(self, name: str) -> Any:
        """What was drawn under this name, as a solution receives it."""
        if name in self.data:
            return (thaw_frame if name in self.frames else thaw_table)(self.data[name])
        if name in self.binary:
            return thaw_binary(self.binary[name])
        return thaw({**self.given, **self.hidden, **self.readings}[name])


def freeze(value: Any) -> Plain:
    if isinstance(value, np.ndarray) and value.ndim:
        return {"__array__": value.tolist()}
    if isinstance(value, np.generic | np.ndarray):
        return value.item()
    if is_pandas(value):
        plain = plain_labelled(value)
        return {"__pandas__": {"value": plain} if isinstance(plain, list) else plain}
    if hasattr(value, "std_dev"):
        return {"__ufloat__": [float(value.nominal_value), float(value.std_dev)]}
    if isinstance(value, Mapping):
        return {str(name): freeze(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [freeze(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    raise TypeError(
        f"a {type(value).__name__} cannot be frozen; return numbers, text, arrays, lists, dicts "
        "or DataFrames"
    )


def thaw(plain: Plain) -> Any:
    if not isinstance(plain, dict):
        return tuple(map(thaw, plain)) if isinstance(plain, list) else plain
    if "__array__" in plain:
        return read_only(np.array(plain["__array__"]))
    if "__pandas__" in plain:
        return labelled_from(plain["__pandas__"])
    if "__ufloat__" in plain:
        from uncertainties import ufloat

        return ufloat(*plain["__ufloat__"])
    return MappingProxyType({name: thaw(item) for name, item in plain.items()})


def labelled_from(plain: Plain) -> Any:
    """The Series or DataFrame that has this plain form."""
    import pandas as pd

    levels = plain.get("index")
    index = pd.DataFrame(levels).set_index(list(levels)).index if levels else None
    return (
        pd.DataFrame(plain["table"], index)
        if "table" in plain
        else pd.Series(plain["value"], index)
    )
