"""The two kinds of predictor, each with all that was learnt about it from the training table."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import TypeAlias

import numpy as np
import polars as pl

from foldwise.arrays import Floats, Ints
from foldwise.errors import InputError
from foldwise.tables import cells
from foldwise.tables.bases import Basis
from foldwise.tables.limits import MAX_LEVELS
from foldwise.tables.syntax import Node
from foldwise.tables.table import Table
from foldwise.tables.transforms import evaluate, evaluate_labels
from foldwise.tables.wording import quoted

Level: TypeAlias = str | None  # None is the level of the rows with no value.
UNSEEN = -1


@dataclass(frozen=True)
class Numeric:
    """A number for each row, or a basis of several."""

    name: str
    expression: Node
    basis: Basis | None = None

    @property
    def width(self) -> int:
        return self.basis.width if self.basis else 1

    @property
    def column_names(self) -> list[str]:
        if self.width == 1:
            return [self.name]
        return [f"{self.name}[{number + 1}]" for number in range(self.width)]

    def values(self, table: Table) -> Floats:
        """Rows by `width`, NaN where the value is missing."""
        values = evaluate(self.expression, table)
        return self.basis(values) if self.basis else values[:, None]


@dataclass(frozen=True)
class Factor:
    """A category for each row. The first level is the reference where one is needed."""

    name: str
    expression: Node
    levels: tuple[Level, ...]

    def __post_init__(self) -> None:
        check_level_count(self.name, len(self.levels) - (None in self.levels))

    @property
    def width(self) -> int:
        return len(self.levels)

    @property
    def column_names(self) -> list[str]:
        return [f"{self.name}[{'(missing)' if level is None else level}]" for level in self.levels]

    def codes(self, table: Table) -> Ints:
        """The position of each row's level, or UNSEEN."""
        column = evaluate_labels(self.expression, table)
        values, positions = factorize(column)
        if column.dtype.is_float():
            self._check_spelling_is_not_needed(values)
        return np.array(self._match(values), dtype=np.int16)[positions]

    def _check_spelling_is_not_needed(self, values: list[Level]) -> None:
        counts = Counter(map(_meaning, self.levels))
        for value in values:
            if value is not None and counts[_meaning(value)] > 1:
                raise InputError(
                    f"{quoted(self.name)} holds only numbers here, so {value} could be any of "
                    "several levels that differ in spelling. Give the column as categories."
                )

    def _match(self, values: list[Level]) -> list[int]:
        """By text, or else by meaning: a new file may have 7 for 07, or TRUE for yes."""
        exact = {level: code for code, level in enumerate(self.levels)}
        if all(value in exact for value in values):
            return [exact[value] for value in values]
        meanings = [_meaning(level) for level in self.levels]
        counts = Counter(meanings)
        loose = {meaning: code for code, meaning in enumerate(meanings) if counts[meaning] == 1}
        return [exact.get(value, loose.get(_meaning(value), UNSEEN)) for value in values]


Variable: TypeAlias = Numeric | Factor


def check_level_count(name: str, count: int) -> None:
    if count > MAX_LEVELS:
        raise InputError(
            f"{quoted(name)} has {count:,} levels, and the limit is {MAX_LEVELS:,}. "
            "Merge its rare levels, or leave it out with --drop."
        )


def factorize(column: pl.Series) -> tuple[list[Level], Ints]:
    """A column's distinct values as text, and which of them each row has."""
    column = cells.as_text(column)
    distinct = column.unique().drop_nulls()
    positions = column.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32)
    values = distinct.to_list() + [None] * column.has_nulls()
    return values, positions.fill_null(len(distinct)).to_numpy()


def learn_levels(name: str, column: pl.Series) -> tuple[Level, ...]:
    """The levels that occur in a column, in their declared order if it has one."""
    distinct = (cells.as_text(column) if column.dtype == pl.Object else column).unique()
    check_level_count(name, len(distinct.drop_nulls()))
    if column.dtype == pl.Enum:
        return tuple(distinct.sort(nulls_last=True).to_list())
    return sort_levels(cells.as_text(distinct))


def sort_levels(levels: Iterable[Level]) -> tuple[Level, ...]:
    """Distinct levels: numbers by size, then words regardless of case, then the missing level.

    The levels of a table in several parts are this function of all the parts' levels.
    """

    def order(level: Level) -> tuple[int, Decimal, str, str]:
        if level is None:
            return 2, Decimal(0), "", ""
        number = _number(level)
        return int(number is None), number or Decimal(0), level.casefold(), level.swapcase()

    return tuple(sorted(set(levels), key=order))


def _number(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _meaning(level: Level) -> object:
    if level is None or level in cells.GAPS:
        return None
    word = cells.folded(level)
    number = _number(word)
    return cells.TRUTH.get(word, word) if number is None else number
