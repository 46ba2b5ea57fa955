"""What a model needs from new data, and reading that data in the way that the old was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.api.outcome import Observed, Outcome
from foldwise.api.samples import (
    Sample,
    as_matrix,
    is_table,
    response_columns,
    role_vector,
)
from foldwise.arrays import Array, Ints, Matrix, array_place
from foldwise.display import count, listing
from foldwise.errors import InputError, warn
from foldwise.streaming.detection import computed

if TYPE_CHECKING:
    from foldwise.tables import Encoding, Table

PREDICTION_ROLES = ("offset", "exposure")
ROLES = (*PREDICTION_ROLES, "strata", "trials", "weights")


@dataclass(frozen=True)
class Schema:
    """`roles` maps each role in the fit to its column, or to None if it was given by value."""

    outcome: Outcome
    n_features: int
    roles: Mapping[str, str | None]
    encoding: "Encoding | None" = None
    given_names: Sequence[str] | None = None
    imputes: bool = False
    na: tuple[str, ...] = ()

    @cached_property
    def feature_names(self) -> list[str]:
        if self.encoding is not None:
            return list(self.encoding.feature_names)
        return list(self.given_names or (f"x{j}" for j in range(self.n_features)))

    def sample(self, X: Any, **given: Any) -> Sample:
        """New rows. Each keyword is a role; None takes it from the column that the fit used."""
        X = computed(X)
        if not is_table(X):
            matrix = self._matrix(X)
            return Sample(matrix, self._roles(given, None, matrix.shape[0]))
        from foldwise.tables import as_table

        return self._from_table(as_table(X, na=self.na), given)

    def labelled(self, X: Any, y: Any, **given: Any) -> tuple[Sample, Observed]:
        """Test rows with their response. If it is in the table, rows without one are skipped."""
        X, y = computed(X), computed(y)
        if y is not None and not isinstance(y, str):
            sample = self.sample(X, **given)
            return sample, sample.observed(*response_columns(y, sample.X.shape[0]))
        from foldwise.tables import as_table

        if not is_table(X):
            raise InputError("X is an array, so it holds no response. Pass the values of y.")
        table = as_table(X, na=self.na)
        names = self.outcome.names if y is None else [table.resolve(y)]
        found = read_targets(table, names)
        if found is None:
            raise InputError(f"The table has no values of {listing(names)}. Add them, or pass y.")
        columns, rows = found
        sample = self._from_table(table, given, rows)
        return sample, sample.observed(columns, names, False)

    def _from_table(
        self, table: "Table", given: Mapping[str, Any], rows: Ints | None = None
    ) -> Sample:
        kept = table if rows is None else table.take(rows)
        by_value = {
            role: role_vector(role, value, table.n_rows)[rows]
            for role, value in given.items()
            if rows is not None and value is not None and not isinstance(value, str)
        }
        roles = self._roles({**given, **by_value}, kept, kept.n_rows)
        if self.encoding is not None:
            X, notes = self.encoding.transform(kept)
            return Sample(X, roles, kept.place, notes)
        names = self.feature_names
        if self.given_names is None and not all(name in kept for name in names):
            names = kept.frame.columns
            self._check_width(len(names))
            warn("The model was fitted to an array, so the columns are matched by position.")
        X = np.column_stack([kept.numbers(name) for name in names])
        return Sample(self._finite(X, kept.place), roles, kept.place)

    def _roles(
        self, given: Mapping[str, Any], table: "Table | None", n_rows: int
    ) -> dict[str, Array]:
        roles = {}
        for role, value in given.items():
            if value is not None and role not in self.roles and role not in ("weights", "trials"):
                raise InputError(f"The model was fitted with no {role}. Leave it out here too.")
            column = self.roles.get(role)
            if value is None and table is not None and column is not None and column in table:
                value = column
            if isinstance(value, str) and table is not None:
                from foldwise.tables import read_role

                roles[role] = read_role(table, role, value)
            elif value is not None:
                roles[role] = role_vector(role, value, n_rows)
            elif role in self.roles and role != "weights":
                raise _missing_role(role, column)
        return roles

    def _matrix(self, X: Any) -> Matrix:
        encoding = self.encoding
        if encoding is not None and hasattr(X, "iloc"):
            raise InputError("X is a Series. Pass a frame, even for one row or one column.")
        if encoding is not None and encoding.feature_names != encoding.columns:
            raise InputError(
                "The model codes its predictors from named columns, which an array lacks. "
                f"Pass a frame with {listing(encoding.columns)}."
            )
        matrix = as_matrix(X)
        if matrix.shape == (self.n_features, 1) and np.ndim(X) == 1:
            matrix = matrix.T
        self._check_width(matrix.shape[1])
        return self._finite(matrix, array_place)

    def _check_width(self, width: int) -> None:
        if width != self.n_features:
            remedy = "Give the same columns" if self.encoding is None else "Pass a frame"
            raise InputError(
                f"X has {count(width, 'column')}, but the model was fitted to "
                f"{self.n_features:,}. {remedy}, as in the fit."
            )

    def _finite(self, X: Matrix, place: Any) -> Matrix:
        entries = None if isinstance(X, np.ndarray) else X.tocoo()
        values = X if entries is None else entries.data
        bad = np.isinf(values) if self.imputes else ~np.isfinite(values)
        if not bad.any():
            return X
        first = np.unravel_index(bad.argmax(), bad.shape)
        row, column = first if entries is None else (entries.row[first], entries.col[first])
        value = "NaN" if np.isnan(values[first]) else values[first]
        raise InputError(
            f"X is {value} at {place(int(row))}, column {self.feature_names[column]}. "
            "Fill it in, or drop that row."
        )


def read_targets(table: "Table", names: Sequence[str]) -> tuple[list[Array], Ints] | None:
    """The response's columns on the rows that have them all, and those rows; None if none has."""
    from foldwise.tables import read_target

    found = [each for name in names if (each := read_target(table, name)) is not None]
    counts = np.zeros(table.n_rows, dtype=int)
    for _, rows in found:
        counts[rows] += 1
    complete = counts == len(names)
    if not complete.any():
        return None
    return [values[complete[rows]] for values, rows in found], np.flatnonzero(complete)


def _missing_role(role: str, column: str | None) -> InputError:
    remedy = f"Give {role}" if column is None else f"Add the column {column!r}, or give {role}"
    unit = {"exposure": " (1 gives the rate per unit)", "offset": " (0 leaves it out)"}
    return InputError(
        f"The model was fitted with {role}, and needs it for new rows too. "
        f"{remedy}{unit.get(role, '')}."
    )
