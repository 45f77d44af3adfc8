"""A Series or a DataFrame, compared row by row under its labels."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from generator.forms import label
from generator.kinds.numeric import Numeric, columns_differ
from generator.kinds.words import order_rule
from generator.language import translate
from generator.nodes import Measured
from generator.plain import (
    Plain,
    column_name,
    has_labels,
    is_pandas,
    level_names,
    plain_cells,
    plain_labelled,
)

_MOST_PAIRED = 2000
"""Rows with no labels that are paired one by one, where sorting does not pair them."""


class _Rows(NamedTuple):
    labels: list[tuple[str, ...]]
    columns: dict[str, Any]
    """An array of numbers, or of each text's `forms.label`."""


@dataclass(frozen=True)
class Frame(Numeric):
    name = "frame"
    like: Any = field(default=None, compare=False)
    """The right value. A student's is made to look like it, so that later steps can take it."""

    @property
    def needs_labels(self) -> bool:
        return True

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(level_names(self.like)) if has_labels(self.like) else ()

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._models)

    @cached_property
    def text(self) -> tuple[str, ...]:
        return tuple(name for name, each in self._models.items() if not holds_numbers(each))

    @property
    def is_series(self) -> bool:
        return is_pandas(self.like) and self.like.ndim == 1

    @property
    def form(self) -> tuple[Any, ...]:
        unit = super().form[1]
        if self.is_series:
            return "series", unit, self.columns[0], self.keys, bool(self.text)
        return "frame", unit, self.columns, self.keys, self.text

    def plain(self, expected: Any) -> Plain:
        if is_pandas(expected):
            return plain_labelled(expected)
        if hasattr(expected, "keys"):
            entries = {column_name(name): np.asarray(expected[name]) for name in expected.keys()}  # noqa: SIM118
            return {
                "table": {n: plain_cells(e) if e.ndim else e.item() for n, e in entries.items()}
            }
        return plain_cells(np.asarray(expected))

    def read(self, plain: Plain) -> Any:
        import pandas as pd

        labels, cells = super().read(plain)
        columns = {
            name: _respelt(each, model) if name in self.text else np.array(each, dtype=float)
            for (name, model), each in zip(self._models.items(), cells, strict=True)
        }
        table = pd.DataFrame(columns)
        table.index = self._index(labels, len(table), plain)
        if not is_pandas(self.like):
            return {name: table[name].to_numpy() for name in self.columns}
        if self.is_series:
            value = table.iloc[:, 0].rename(self.like.name)
        else:
            value = table.set_axis(self.like.columns, axis=1)
        order = self.keys and not self.answer.ordered and self._order(self._rows(value))
        return value.iloc[order] if order else value

    def gap(self, value: Any, expected: Any) -> float:
        own, right = (
            self._rows(value),
            self._right if expected is self.like else self._rows(expected),
        )
        if (order := self._order(own, right)) is None:
            return math.inf
        gap = max(gap for _, gap in self._gaps(own, right, order))
        if not self.answer.ordered or np.array_equal(_places(right)[order], _places(right)):
            return gap
        if own.labels != right.labels:
            return math.inf
        return max(gap for _, gap in self._gaps(own, right, range(len(order))))

    def rule(self, language: str) -> str:
        if self.is_series:
            form = translate("a Series", language)
        else:
            listed = ", ".join(f"`{name}`" for name in self.columns)
            form = translate("a DataFrame of %(columns)s", language, columns=listed)
        if named := self.keys and ", ".join(f"`{name}`" for name in self.like.index.names if name):
            form = translate("%(form)s by %(labels)s", language, form=form, labels=named)
        rule = form if self.text == self.columns else self._rule(form, language)
        if isinstance(self.answer, Measured):
            return rule
        return f"{rule}, {order_rule(bool(self.answer.ordered), language)}"

    def is_finite(self, expected: Any) -> bool:
        """A table may have gaps, but no column of nothing else."""
        numbers = (e for name, e in self._rows(expected).columns.items() if name not in self.text)
        return all(np.isfinite(each).any() and not np.isinf(each).any() for each in numbers)

    def carries(self, value: Any) -> bool:
        columns = self._rows(value).columns
        numbers = [each for name, each in columns.items() if name not in self.text]
        return all(np.nan_to_num(each).any() for each in numbers)

    def hint(self, value: Any, expected: Any, language: str) -> str:
        own, right = self._rows(value), self._rows(expected)
        if len(own.labels) < len(right.labels):
            return translate("A row is missing, or several are.", language)
        if len(own.labels) > len(right.labels):
            return translate("There are more rows than there should be.", language)
        if (order := self._order(own, right)) is None:
            return translate("The number of rows is right, but a label is not.", language)
        off = [name for name, gap in self._gaps(own, right, order) if gap > 1]
        if not off:
            return translate("The rows are right, but their order is not.", language)
        if all(self._gap(n, np.sort(own.columns[n]), np.sort(right.columns[n])) <= 1 for n in off):
            return translate("The values are right, but they stand in the wrong rows.", language)
        if self.is_series:
            return translate("The rows are right, but their values do not match.", language)
        return columns_differ(off, language)

    @cached_property
    def _models(self) -> dict[str, Any]:
        if self.is_series:
            return {column_name(self.like.name): self.like}
        return {column_name(name): self.like[name] for name in self.like.keys()}  # noqa: SIM118

    def _index(self, labels: Sequence[list[Plain]], count: int, plain: Plain) -> Any:
        import pandas as pd

        if not self.keys:
            return pd.RangeIndex(count)
        right = self.like.index
        is_unnamed = isinstance(plain, dict) and list(plain.get("index", ())) == ["index"]
        is_numbered = is_unnamed and all(type(each) is int for each in plain["index"]["index"])
        if is_numbered and labels and set(map(label, labels[0])) != set(map(label, right)):
            labels = ()  # they are only the numbers of rows
        if not labels:
            return right if count == len(right) else pd.RangeIndex(count)
        known = [set(map(label, each)) for each in _levels(right)]
        if len(labels) == 2 and all(
            k.isdisjoint(map(label, e)) for k, e in zip(known, labels, strict=True)
        ):
            labels = labels[::-1]
        levels = [_respelt(each, right.get_level_values(at)) for at, each in enumerate(labels)]
        if levels[1:]:
            return pd.MultiIndex.from_arrays(levels, names=right.names)
        return pd.Index(levels[0], name=right.name)

    def _rows(self, value: Any) -> _Rows:
        if not is_pandas(value) or (value.ndim == 1) != self.is_series:
            labels, cells = super().read(self.plain(value))
            labels = labels or (
                [] if not self.keys else _levels(self._index((), len(cells[0]), None))
            )
        elif self.is_series:
            labels, cells = _levels(value.index), [value]
        else:
            found = {column_name(name): each for name, each in value.items()}
            labels, cells = _levels(value.index), [found[name] for name in self.columns]
        columns = {
            name: np.array(
                [label(c) for c in plain_cells(np.asarray(each, dtype=object))], dtype=str
            )
            if name in self.text
            else np.array(plain_cells(np.asarray(each, dtype=object)), dtype=float)
            for name, each in zip(self.columns, cells, strict=True)
        }
        rows = zip(*(map(label, each) for each in labels), strict=True)
        return _Rows(list(rows) if self.keys else [()] * len(cells[0]), columns)

    @cached_property
    def _right(self) -> _Rows:
        return self._rows(self.like)

    def _order(self, own: _Rows, right: _Rows | None = None) -> list[int] | None:
        """For each right row, the student's that is meant for it; ``None`` if the labels differ."""
        right = right or self._right
        if Counter(own.labels) != Counter(right.labels):
            return None
        texts = [name for name in self.text if _is_alike(own.columns[name], right.columns[name])]
        by = [*texts, *(name for name in self.columns if name not in texts)]
        order = np.empty(len(own.labels), dtype=int)
        order[_sorting(right, by)] = _sorting(own, by)
        is_settled = len(set(right.labels)) == len(order) or len(order) > _MOST_PAIRED
        if is_settled or all(gap <= 1 for _, gap in self._gaps(own, right, order)):
            return list(order.tolist())
        return self._nearest(own, right)

    def _nearest(self, own: _Rows, right: _Rows) -> list[int]:
        """Rounding, or a wrong column, can change how rows sort. So pair those that agree most."""
        from scipy.optimize import linear_sum_assignment

        mine, theirs = (np.array(list(map(repr, each.labels))) for each in (own, right))
        cost = 1e6 * (theirs[:, None] != mine)
        for name in self.columns:
            value, expected = own.columns[name], right.columns[name]
            if name in self.text:
                cost += 2 * (expected[:, None] != value)
                continue
            widths = np.array([self.tolerance.width(e) for e in np.nan_to_num(expected)]) + 1e-300
            with np.errstate(all="ignore"):
                gaps = np.abs(expected[:, None] - value) / widths[:, None]
                gaps[np.isnan(expected)[:, None] & np.isnan(value)] = 0
            cost += np.where(gaps <= 1, 0, np.where(gaps < 10, 0.1, 1))
        return list(linear_sum_assignment(cost)[1].tolist())

    def _gaps(self, own: _Rows, right: _Rows, order: Any) -> Iterator[tuple[str, float]]:
        for name in self.columns:
            yield name, self._gap(name, own.columns[name][list(order)], right.columns[name])

    def _gap(self, name: str, value: Any, expected: Any) -> float:
        if name in self.text:
            return 0.0 if np.array_equal(value, expected) else math.inf
        both_gaps = np.isnan(value) & np.isnan(expected)
        return self._widest_gap(np.where(both_gaps, 0, value), np.where(both_gaps, 0, expected))


def is_frame(value: Any) -> bool:
    """A Series of numbers with no labels is an array, and a mapping of numbers is by position."""
    if is_pandas(value):
        return bool(value.ndim > 1 or has_labels(value) or not holds_numbers(value))
    columns = [value[name] for name in value.keys()] if hasattr(value, "keys") else []  # noqa: SIM118
    return all(np.ndim(each) == 1 for each in columns) and not all(map(holds_numbers, columns))


def holds_numbers(column: Any) -> bool:
    dtype = column.dtype if hasattr(column, "dtype") else np.asarray(column).dtype
    if dtype.kind != "O" or str(dtype) != "object":
        return bool(dtype.kind in "iuf")
    return all(type(each) in (int, float) for each in plain_cells(column))


def _levels(index: Any) -> list[list[Plain]]:
    return [plain_cells(index.get_level_values(at)) for at in range(index.nlevels)]


def _respelt(cells: Sequence[Plain], model: Any) -> list[Any]:
    """Each as the right value has it, which may be a date or an interval."""
    objects = np.asarray(model, dtype=object)
    spellings = dict(zip(map(label, plain_cells(objects)), objects, strict=True))
    if not spellings.keys() >= set(map(label, cells)):
        spellings = _names_of_periods(spellings) | spellings
    return [spellings.get(label(each), each) for each in cells]


def _names_of_periods(spellings: dict[str, Any]) -> dict[str, Any]:
    """Years, quarters and months go by their own name, their first day or their last."""
    import pandas as pd

    if not all(re.fullmatch(r"(1[7-9]|2[01])\d\d(q[1-4]|-\d\d(-\d\d)?)?", e) for e in spellings):
        return {}
    for length in "YQM":
        with suppress(ValueError):
            periods = [pd.Period(each, length) for each in spellings]
            names = [
                [label(n) for n in (p, p.start_time.date(), p.end_time.date())] for p in periods
            ]
            # All in the same way, or they are only days.
            if list(spellings) in map(list, zip(*names, strict=True)):
                return {
                    n: it for own, it in zip(names, spellings.values(), strict=True) for n in own
                }
    return {}


def _places(rows: _Rows) -> Any:
    """Each row's place in the order. Rows that tie in the numbers that are sorted share one."""
    steps = (np.diff(each) for each in rows.columns.values() if each.dtype.kind == "f")
    sorted_by = [e for e in steps if e.any() and ((e >= 0).all() or (e <= 0).all())]
    if not sorted_by:
        return np.arange(len(rows.labels))
    return np.append(0, np.any(sorted_by, axis=0).cumsum())


def _is_alike(one: Any, other: Any) -> bool:
    return bool(np.array_equal(np.sort(one), np.sort(other)))


def _sorting(rows: _Rows, by: Sequence[str]) -> Any:
    labels = np.array(list(map(repr, rows.labels)), dtype=str)
    return np.lexsort([*(rows.columns[name] for name in reversed(by)), labels])
