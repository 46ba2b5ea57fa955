"""The data that a model is validated on, checked once and otherwise left as the user gave it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.arrays import Array, Floats, Ints, array_place
from foldwise.errors import InputError, unknown_name
from foldwise.folds.labels import as_array, encode, one_per_row
from foldwise.folds.planning import means_leave_one_out


@dataclass(frozen=True)
class Sample:
    """`X` stays an array, a sparse matrix or a frame, so that a Pipeline can pick its columns."""

    X: Any
    y: Array
    weights: Floats | None
    groups: Array | None

    def __len__(self) -> int:
        return len(self.y)

    def features(self, rows: Ints) -> Any:
        """A copy of these rows of X."""
        if isinstance(self.X, np.ndarray):
            return self.X.take(rows, axis=0)
        if isinstance(self.X, list):
            return [self.X[row] for row in rows]
        return self.X.take(rows) if hasattr(self.X, "iloc") else self.X[rows]

    def features_again(self, rows: Ints, used: Any) -> Any:
        """The copy that a model has `used`, unless one of its steps rescaled that in place."""
        spread = slice(None, None, 1 + len(rows) // 64)
        is_intact = isinstance(used, np.ndarray) and np.array_equal(
            used[spread], self.X[rows[spread]]
        )
        return used if is_intact else self.features(rows)

    def first_gap(self) -> str | None:
        """A sentence on the first NaN or infinity in an array X, if it has one."""
        if hasattr(self.X, "tocoo"):
            entries = self.X.tocoo()
            bad = ~np.isfinite(entries.data)
            rows, columns = entries.row[bad], entries.col[bad]
        elif isinstance(self.X, np.ndarray) and self.X.ndim == 2 and self.X.dtype.kind == "f":
            rows, columns = np.nonzero(~np.isfinite(self.X))
        else:
            return None
        if not len(rows):
            return None
        return f"X is {self.X[rows[0], columns[0]]} at {array_place(rows[0])}, column {columns[0]}."

    def weights_of(self, rows: Ints) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def all_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def units(self) -> Ints:
        """Each row's independent unit: its group, or else itself."""
        return np.arange(len(self)) if self.groups is None else encode(self.groups, "groups")[1]

    def counted(self, rows: Ints | None = None) -> Ints:
        """Those of `rows`, or of all rows, that have weight. The rest count as deleted."""
        rows = np.arange(len(self)) if rows is None else rows
        return rows if self.weights is None else rows[self.weights[rows] > 0]


def mean_and_variance(losses: Floats, weights: Floats, units: Ints) -> tuple[float, float]:
    """A weighted mean and its variance, with units independent. For plain rows, var / n."""
    mean = np.average(losses, weights=weights)
    totals = np.bincount(units, weights * (losses - mean))
    n_units = np.count_nonzero(np.bincount(units, weights))
    correction = n_units / (n_units - 1) if n_units > 1 else np.nan
    return float(mean), float(totals @ totals / weights.sum() ** 2 * correction)


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def gather(X: Any, y: Any, weights: Any, groups: Any, folds: Any) -> tuple[Sample, Any]:
    """The sample and the folds. A column that is named for a role is taken out of X."""
    roles = {"y": y, "weights": weights, "groups": groups, "folds": folds}
    named = {
        role: name
        for role, name in roles.items()
        if isinstance(name, str) and not (role == "folds" and _is_scheme(name, X))
    }
    if named:
        X, columns = _take_columns(X, named)
        roles |= columns
    X = _indexable(X)
    n_rows = len(X) if isinstance(X, list) else X.shape[0]
    sample = Sample(
        X,
        _checked_outcome(roles["y"], n_rows),
        None if weights is None else checked_weights(roles["weights"], n_rows),
        None if groups is None else one_per_row(roles["groups"], n_rows, "groups"),
    )
    return sample, roles["folds"]


def _is_scheme(folds: str, X: Any) -> bool:
    return means_leave_one_out(folds) or not is_frame(X)


def _take_columns(X: Any, named: dict[str, str]) -> tuple[Any, dict[str, Array]]:
    for role, name in named.items():
        if not is_frame(X):
            raise InputError(
                f"{role}={name!r} names a column, but X is not a data frame. Pass the values."
            )
        if name not in list(X.columns):
            raise unknown_name("column", name, map(str, X.columns))
    columns = {role: X[name].to_numpy() for role, name in named.items()}
    names = list(dict.fromkeys(named.values()))
    return X.drop(columns=names) if hasattr(X, "iloc") else X.drop(names), columns


def _indexable(X: Any) -> Any:
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X):
        return X.tocsr()
    if isinstance(X, list | tuple):
        try:  # Anything but a table of numbers, such as documents, is for the model to read.
            return np.array(X) if np.array(X[:1]).dtype.kind in "biuf" else list(X)
        except ValueError:
            return list(X)
    if hasattr(X, "compute") or hasattr(X, "collect") or not getattr(X, "shape", ()):
        raise InputError(
            f"X is a {type(X).__name__}. Pass an array, a sparse matrix or a data frame that is "
            "in memory."
        )
    return X


def _checked_outcome(y: Any, n_rows: int) -> Array:
    outcome = as_array(y, "y").copy()
    if outcome.ndim != 2 or outcome.shape[1] == 1 or len(outcome) != n_rows:
        outcome = one_per_row(outcome, n_rows, "y")
    if n_rows < 2:
        raise InputError(f"Validation needs at least 2 rows, not {n_rows}. Add more rows.")
    if outcome.dtype.kind == "O":  # Numbers or booleans in an object column get their own type.
        distinct, codes = encode(outcome.ravel(), "y")
        plain = np.array(distinct.tolist())
        if plain.dtype.kind in "biuf":
            outcome = plain[codes].reshape(outcome.shape)
    if outcome.dtype.kind == "f" and not np.isfinite(outcome).all():
        place = tuple(np.argwhere(~np.isfinite(outcome))[0])
        raise InputError(
            f"y is {outcome[place]} at {array_place(place[0])}. Drop or correct that row."
        )
    if (outcome == outcome[0]).all():
        raise InputError(
            f"y is {outcome[0]} in every row, so there is nothing to predict. Check the outcome."
        )
    return outcome


def checked_weights(weights: Any, n_rows: int, place: Callable[[int], str] = array_place) -> Floats:
    given = one_per_row(weights, n_rows, "weights")
    try:
        values = given.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The weights must all be numbers: {error}.") from error
    if (bad := ~np.isfinite(values) | (values < 0)).any():
        row = int(bad.argmax())
        raise InputError(
            f"The weight at {place(row)} is {values[row]:g}. Give a finite number, 0 or more."
        )
    if not values.any():
        raise InputError("Every weight is 0. Give some rows a positive weight.")
    return values
