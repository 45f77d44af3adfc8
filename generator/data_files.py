"""What a `data` function returns: as it is frozen, as a file, and as a solution gets it back."""

import csv
import hashlib
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from generator.plain import Plain, has_labels, is_pandas

Columns = Mapping[str, list[Plain]]

MOST_MB = 100
_READ_AS_GAPS = frozenset(
    {"#N/A", "#N/A N/A", "#NA", "-NaN", "-nan", "<NA>", "N/A", "NA", "NULL", "NaN", "None"}
    | {"n/a", "nan", "null", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
"""By ``pandas.read_csv``, even between quotes."""


@dataclass(frozen=True)
class Binary:
    """An array or a FITS file. Its content is stored by digest, and so once for a class."""

    kind: Literal["array", "hdu", "hdus"]
    digest: str
    content: bytes = field(default=b"", repr=False, compare=False)

    @property
    def suffix(self) -> str:
        return ".npy" if self.kind == "array" else ".fits"


def is_binary(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "writeto")


def freeze_binary(value: Any) -> Binary:
    file = io.BytesIO()
    if isinstance(value, np.ndarray):
        np.save(file, value.filled(np.nan) if np.ma.is_masked(value) else np.asarray(value), False)  # type: ignore[attr-defined]
    else:
        value.writeto(file)
    if file.tell() > MOST_MB * 2**20:
        raise ValueError(f"the file is over {MOST_MB} MB")
    kind: Any = "array" if isinstance(value, np.ndarray) else "hdu"
    content = file.getvalue()
    digest = hashlib.sha256(content).hexdigest()
    return shared(Binary("hdus" if isinstance(value, list) else kind, digest, content))


@lru_cache(maxsize=8)
def shared(binary: Binary) -> Binary:
    """The first that was equal to it, so that a class's copies take the memory of one."""
    return binary


@lru_cache(maxsize=8)
def thaw_binary(binary: Binary) -> Any:
    if binary.kind == "array":
        return read_only(np.load(io.BytesIO(binary.content)))
    from astropy.io import fits

    hdus = fits.open(io.BytesIO(binary.content), lazy_load_hdus=False)
    for each in hdus:
        if each.data is not None:
            read_only(each.data)
    return hdus if binary.kind == "hdus" else hdus[-1]


def freeze_table(table: Any) -> dict[str, list[Plain]]:
    if is_pandas(table):
        table = table.reset_index() if has_labels(table) else table
    if not hasattr(table, "keys") or (is_pandas(table) and table.ndim == 1):
        raise TypeError(
            "@data must return a mapping of columns, a DataFrame, an array or an HDU; "
            "for one number use @given"
        )
    columns = {str(name): np.atleast_1d(table[name]) for name in table.keys()}  # noqa: SIM118
    if len({column.shape for column in columns.values()}) != 1 or any(
        column.ndim != 1 for column in columns.values()
    ):
        shapes = ", ".join(f"{name} {column.shape}" for name, column in columns.items())
        raise TypeError(f"the columns must be flat and of one length, but they are {shapes}")
    return {
        name: column.tolist() if column.dtype.kind in "biuf" else _text(name, column)
        for name, column in columns.items()
    }


def _text(name: str, column: Any) -> list[Plain]:
    """A gap is ``None``, and is written as an empty cell."""
    if column.dtype.kind == "M":
        cells = np.where(np.isnat(column), "", np.datetime_as_string(column, unit="auto")).tolist()
    elif column.dtype.kind == "O":
        from pandas import isna

        cells = ["" if isna(each) else str(each) for each in column]
    else:
        cells = column.astype(str).tolist()
    if misread := _READ_AS_GAPS.intersection(cells):
        raise ValueError(
            f"the column `{name}` holds the text {min(misread)!r}, which pandas reads as a gap. "
            "Spell it otherwise, or give None where a value is missing"
        )
    return [each or None for each in cells]


def thaw_table(columns: Columns) -> Mapping[str, Any]:
    return MappingProxyType({name: _column(cells) for name, cells in columns.items()})


def _column(cells: list[Plain]) -> Any:
    if None not in cells:
        return read_only(np.array(cells))
    return read_only(np.array([math.nan if each is None else each for each in cells], dtype=object))


def thaw_frame(columns: Columns) -> Any:
    """What ``pandas.read_csv`` gives a student."""
    from pandas import read_csv

    return read_csv(io.StringIO(csv_text(columns)))


def read_only(array: Any) -> Any:
    """A solution that edited its input in place would change every answer computed after it."""
    array.flags.writeable = False
    return array


def csv_text(columns: Columns) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()
