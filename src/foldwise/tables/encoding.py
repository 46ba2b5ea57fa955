"""The fixed map from a table's columns to the columns of a design matrix."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from foldwise.arrays import Floats, Ints
from foldwise.display import count
from foldwise.errors import InputError
from foldwise.parallel import thread_map
from foldwise.tables import cells, limits
from foldwise.tables.syntax import columns_in
from foldwise.tables.table import Table
from foldwise.tables.transforms import evaluate_labels
from foldwise.tables.variables import UNSEEN, Factor, Numeric, Variable
from foldwise.tables.wording import listed, quoted

_BLOCK_ROWS = 16_384  # Few enough that writing down a column of a block stays within the cache.


class Part(NamedTuple):
    """A variable within a term. With `contrast`, a factor's first level has no column."""

    variable: int
    contrast: bool = False


Term: TypeAlias = tuple[Part, ...]


@dataclass(frozen=True)
class Encoding:
    """Variables and the terms that multiply them. It holds no rows, and applying it learns nothing.

    Within a term the first variable varies fastest, as in R.
    """

    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]

    @classmethod
    def of_main_effects(cls, variables: Sequence[Variable]) -> "Encoding":
        """One column for a factor of two levels, and one per level otherwise.

        A penalty pulls each level towards the reference, so among many none is given that part.
        """
        terms = (
            (Part(index, isinstance(one, Factor) and one.width - (None in one.levels) <= 2),)
            for index, one in enumerate(variables)
        )
        return cls(tuple(variables), tuple(terms))

    @cached_property
    def widths(self) -> list[int]:
        """The number of columns of each term."""
        return [
            math.prod(self.variables[index].width - contrast for index, contrast in term)
            for term in self.terms
        ]

    @cached_property
    def term_names(self) -> list[str]:
        return [":".join(self.variables[index].name for index, _ in term) for term in self.terms]

    @cached_property
    def feature_names(self) -> list[str]:
        names: list[str] = []
        for term in self.terms:
            parts = [self.variables[index].column_names[contrast:] for index, contrast in term]
            names += (":".join(reversed(pieces)) for pieces in product(*reversed(parts)))
        return names

    @property
    def term_of_column(self) -> Ints:
        return np.repeat(np.arange(len(self.terms)), self.widths)

    @cached_property
    def columns(self) -> list[str]:
        """The columns that a table must have."""
        names = (name for variable in self.variables for name in columns_in(variable.expression))
        return list(dict.fromkeys(names))

    def check_expansion(self) -> None:
        """Refuse interactions and bases that make too many columns."""
        if sum(self.widths) > limits.MAX_FORMULA_COLUMNS:
            raise InputError(
                f"The formula expands to {sum(self.widths):,} columns, and the limit is "
                f"{limits.MAX_FORMULA_COLUMNS:,}. {self._widest()}. Use fewer interactions."
            )

    def transform(self, table: Table) -> tuple[Floats, list[str]]:
        """The matrix for a table's rows, in their order, and notes on gaps and unseen levels."""
        self._check_columns(table)
        X = self._allocate(table.n_rows)
        codes = {
            index: variable.codes(table)
            for index, variable in enumerate(self.variables)
            if isinstance(variable, Factor)
        }

        def fill(start: int) -> Counter[str]:
            rows = slice(start, min(start + _BLOCK_ROWS, table.n_rows))
            block = table.take(np.arange(rows.start, rows.stop))
            values = {index: column[rows] for index, column in codes.items()}
            with np.errstate(over="ignore", invalid="ignore"):
                return self._fill(X[rows], block, values)

        gaps: Counter[str] = Counter()
        for counts in thread_map(fill, range(0, table.n_rows, _BLOCK_ROWS), pl.thread_pool_size()):
            gaps.update(counts)
        return X, self._notes(table, codes, gaps)

    def _widest(self) -> str:
        width, name = max(zip(self.widths, self.term_names, strict=True))
        return f"The widest term, {quoted(name)}, has {count(width, 'column')}"

    def _check_columns(self, table: Table) -> None:
        absent = [quoted(name) for name in self.columns if name not in table]
        if len(absent) > 1:
            raise InputError(f"The model needs columns that the data lacks: {listed(absent)}.")
        claimed: dict[str, str] = {}
        for name in self.columns:
            if (other := claimed.setdefault(table.resolve(name), name)) != name:
                raise InputError(
                    f"The model needs both {quoted(other)} and {quoted(name)}, and the data has "
                    "only one such column. Add the other."
                )

    def _allocate(self, n_rows: int) -> Floats:
        n_columns = sum(self.widths)
        size, limit = 8 * n_rows * n_columns, limits.max_design_bytes()
        if size > limit:
            raise InputError(
                f"A design of {n_rows:,} rows and {n_columns:,} columns needs {size / 1e9:,.1f} GB,"
                f" and the limit is {limit / 1e9:,.1f} GB, half of the memory. {self._widest()}. "
                "Merge rare levels, leave out columns with --drop, or use fewer rows."
            )
        return np.zeros((n_rows, n_columns))

    def _fill(self, X: Floats, block: Table, codes: dict[int, Ints]) -> Counter[str]:
        """Write one block's rows into zeros, and count the gaps in each variable."""
        gaps: Counter[str] = Counter()
        uses = Counter(index for term in self.terms for index, _ in term)
        numbers: dict[int, Floats] = {}
        start = 0
        for term, width in zip(self.terms, self.widths, strict=True):
            parts = []
            for index, contrast in term:
                variable = self.variables[index]
                if isinstance(variable, Numeric):
                    if index not in numbers:
                        numbers[index] = variable.values(block)
                        gaps[variable.name] += int(np.count_nonzero(np.isnan(numbers[index][:, 0])))
                    uses[index] -= 1
                    parts.append(numbers[index] if uses[index] else numbers.pop(index))
                elif len(term) == 1:
                    rows = np.flatnonzero(codes[index] >= contrast)
                    X[:, start:][rows, codes[index][rows] - contrast] = 1.0
                else:
                    parts.append(codes[index][:, None] == np.arange(contrast, variable.width))
            if parts:
                X[:, start : start + width] = _row_products(parts)
            start += width
        return gaps

    def _notes(self, table: Table, codes: dict[int, Ints], gaps: Counter[str]) -> list[str]:
        notes = []
        if imputed := [f"{name} ({total:,})" for name, total in gaps.most_common() if total]:
            notes.append(f"Missing numbers take the training mean: {listed(imputed, 8)}.")
        for index, column in codes.items():
            if len(unseen := np.flatnonzero(column == UNSEEN)):
                factor = self.variables[index]
                values = cells.as_text(evaluate_labels(factor.expression, table.take(unseen)))
                distinct = values.fill_null("(missing)").unique(maintain_order=True)
                is_contrast = any(Part(index, True) in term for term in self.terms)
                like = f", like the reference {factor.column_names[0]}" if is_contrast else ""
                notes.append(
                    f"{factor.name}: {count(len(unseen), 'row')} with a level not seen in "
                    f"training, scored with no effect{like}: "
                    f"{listed(list(map(quoted, distinct)), 5)}."
                )
        return notes


def _row_products(parts: Sequence[Floats]) -> Floats:
    """For each row, every product of one entry from each part."""
    result = parts[0]
    for part in parts[1:]:
        result = (part[:, :, None] * result[:, None, :]).reshape(len(part), -1)
    return result
