"""A typed table that remembers where each of its rows came from."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from foldwise.arrays import Floats, Ints, array_place
from foldwise.errors import InputError, unknown_name
from foldwise.tables import cells
from foldwise.tables.wording import listed, quoted


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns, with notes on how they were read.

    `rows` selects rows of `frame` in ascending order without copying them; None means all.
    `locate` words the position of a row of `frame` for error messages. `padded` keeps the text
    of numbers with leading zeros, in case they turn out to be codes. `row_labels` is the unnamed
    first column that R and pandas write, which is not data.
    """

    frame: pl.DataFrame
    notes: tuple[str, ...] = ()
    locate: Callable[[int], str] = field(default=array_place, repr=False)
    rows: Ints | None = None
    padded: Mapping[str, pl.Series] = field(default_factory=dict, repr=False)
    row_labels: pl.Series | None = field(default=None, repr=False)

    @property
    def n_rows(self) -> int:
        return self.frame.height if self.rows is None else len(self.rows)

    @property
    def positions(self) -> Ints:
        """The position in `frame` of each row."""
        return np.arange(self.n_rows) if self.rows is None else self.rows

    @cached_property
    def _columns(self) -> dict[str, pl.Series]:
        return cells.columns_of(self.frame)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for name in self._columns:
            spellings[_folded(name)].append(name)
        return dict(spellings)

    def __contains__(self, name: object) -> bool:
        return str(name) in self._columns or _folded(str(name)) in self._spellings

    def resolve(self, name: object) -> str:
        """The column called `name`: exactly, or else but for letter case and spaces."""
        if str(name) in self._columns:
            return str(name)
        matches = self._spellings.get(_folded(str(name)), [])
        if not matches:
            raise unknown_name("column", name, self._columns)
        if len(matches) > 1:
            choices = listed([quoted(match) for match in matches])
            raise InputError(f"{name!r} could be any of the columns {choices}. Spell it exactly.")
        return matches[0]

    def take(self, rows: Ints) -> "Table":
        """The table with only these rows, given in ascending order."""
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def place(self, row: int) -> str:
        """Where a row is in the file or frame, such as 'line 12 of claims.csv'."""
        return self.locate(int(row if self.rows is None else self.rows[row]))

    def dtype(self, name: str) -> pl.DataType:
        return self._columns[self.resolve(name)].dtype

    def column(self, name: str) -> pl.Series:
        """One column, without a copy if the rows are consecutive."""
        return self._selected(self._columns[self.resolve(name)])

    def labels(self, name: str) -> pl.Series:
        """One column for use as categories: 007 is not 7."""
        name = self.resolve(name)
        return self._selected(self.padded.get(name, self._columns[name]))

    def _selected(self, column: pl.Series) -> pl.Series:
        if self.rows is None:
            return column
        if len(self.rows) == 0:
            return column.clear()
        first = int(self.rows[0])
        span = column.slice(first, int(self.rows[-1]) - first + 1)
        return span if len(span) == len(self.rows) else span.gather(self.rows - first)

    def numbers(self, name: str) -> Floats:
        """One column as floats, NaN in the gaps. A cell that is no number is an error."""
        column = self.column(name)
        if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)):
            column = self._parsed(column)
        return column.cast(pl.Float64).to_numpy()

    def _parsed(self, column: pl.Series) -> pl.Series:
        text = cells.without_gap_words(cells.as_text(column))
        numbers = cells.to_numbers(text)
        if numbers is None:
            row = cells.words_among_numbers(text).arg_max() or 0
            raise InputError(
                f"Column {quoted(column.name)} should hold numbers, but {self.place(row)} has "
                f"{quoted(text[row])}. Correct the cell, or declare that value missing with --na."
            )
        return numbers


def _folded(name: str) -> str:
    return "".join(cells.folded(name).replace("_", " ").split())
