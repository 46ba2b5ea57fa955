"""Rows as the user gave them, in arrays or in a table, brought to one form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from foldwise.api.outcome import Observed, Outcome, as_numbers
from foldwise.arrays import Array, Floats, Matrix, array_place
from foldwise.display import count
from foldwise.errors import InputError
from foldwise.folds.labels import as_array, one_per_row
from foldwise.glm import Rows


@dataclass(frozen=True)
class Sample:
    """Encoded predictors, and a vector for each role that was given: "weights", "offset", ..."""

    X: Matrix
    roles: Mapping[str, Array]
    place: Callable[[int], str] = array_place
    notes: Sequence[str] = ()

    def observed(self, columns: Sequence[Array], names: Sequence[str], labels: bool) -> Observed:
        """These columns as the response of the rows; `labels` says that they hold classes."""
        trials, strata, weights = map(self.roles.get, ("trials", "strata", "weights"))
        return Observed(columns, names, self.place, labels, trials, strata, weights)

    def offset(self, outcome: Outcome) -> Floats | None:
        """The offset plus the log of the exposure, with one line per output."""
        total, n_outputs = None, max(len(outcome.outputs), 1)
        if "offset" in self.roles:
            lines = np.atleast_2d(self.roles["offset"].T)
            if len(lines) == 1 and not lines.any():
                lines = lines.repeat(n_outputs, axis=0)
            if len(lines) != n_outputs:
                raise InputError(
                    f"offset has {count(len(lines), 'column')}, but the model has "
                    f"{count(n_outputs, 'output')}. Give one column for each."
                )
            total = np.array([self._checked(line, "offset", -np.inf) for line in lines])
        if "exposure" in self.roles:
            if outcome.family.link_name != "log":
                raise InputError(
                    f"exposure needs a family with a log link, such as poisson, not "
                    f"{outcome.family.name}. Choose such a family, or use weights or an offset."
                )
            logs = np.log(self._checked(self.roles["exposure"], "exposure", 0.0))[None]
            total = logs if total is None else total + logs
        return total

    def rows(self, outcome: Outcome, observed: Observed) -> Rows:
        """What the solver takes: trials multiply the weights, and the exposure joins the offset."""
        y, weights = outcome.code(observed)
        if "weights" in self.roles:
            given = as_numbers(self.roles["weights"], "weights", self.place)
            weights = given if weights is None else given * weights
        return Rows(self.X, y, weights, self.offset(outcome))

    def _checked(self, values: Array, role: str, above: float) -> Floats:
        numbers = as_numbers(values, role, self.place)
        valid = (numbers > above) & (numbers < np.inf)
        if not valid.all():
            row = int(valid.argmin())
            raise InputError(
                f"The {role} is {numbers[row]:g} at {self.place(row)}, but must be a "
                f"{'positive' if above == 0 else 'finite'} number. Correct it, or drop that row."
            )
        return numbers


def is_table(data: Any) -> bool:
    """Whether `data` has named columns. No frame library is imported to find out."""
    if isinstance(data, np.ndarray):
        return False
    kind = type(data)
    return hasattr(kind, "columns") or hasattr(kind, "resolve")


def as_matrix(X: Any) -> Matrix:
    """A two-dimensional float array or sparse array. A vector is one predictor."""
    if hasattr(X, "tocsc"):
        return X if X.ndim == 2 else X.reshape(-1, 1)
    try:
        matrix = X.astype(float).filled(np.nan) if hasattr(X, "filled") else np.asarray(X)
        if matrix.dtype.kind in "cmM":
            raise TypeError(f"it holds {matrix.dtype} values")
        matrix = matrix if matrix.dtype.kind == "f" else matrix.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"X is not a matrix of numbers: {error}. "
            "For text or categories, pass a pandas or polars frame."
        ) from error
    if matrix.ndim not in (1, 2):
        raise InputError(f"X has shape {matrix.shape}. Give one row per case, one column each.")
    return matrix if matrix.ndim == 2 else matrix[:, None]


def role_vector(role: str, given: Any, n_rows: int) -> Array:
    """One value for each row. A single value serves them all; an offset may have columns."""
    if isinstance(given, str):
        raise InputError(
            f"{role}={given!r} names a column, but X is an array. "
            "Pass a frame, or pass the values themselves."
        )
    values = as_array(given, role)
    if values.ndim == 0 and role != "groups":
        return np.full(n_rows, values)
    if role == "offset" and values.ndim == 2 and len(values) == n_rows:
        return values
    return one_per_row(values, n_rows, role)


def response_columns(y: Any, n_rows: int) -> tuple[list[Array], list[str], bool]:
    """The columns of a response that was given by value, their names, and if they are labels."""
    names: Sequence[Any] = ()
    if is_table(y):
        names = list(y.columns)
        columns = [np.asarray(y[name]) for name in names]
    elif isinstance(y, np.ndarray) and y.dtype.names:
        # scikit-survival puts the event first, and every other library puts it last.
        names = sorted(y.dtype.names, key=lambda name: y.dtype[name].kind == "b")
        columns = [y[name] for name in names]
    elif isinstance(y, tuple) and len(y) != n_rows and all(np.ndim(each) == 1 for each in y):
        columns = [np.asarray(each) for each in y]
    else:
        array = y.toarray() if hasattr(y, "toarray") else as_array(y, "y")
        columns = list(array.T) if array.ndim == 2 else [array]
        names = [y.name] if isinstance(getattr(y, "name", None), str) and y.name else ()
    if not columns:
        raise InputError("y has no columns. Give the response, one value for each row.")
    columns = [one_per_row(column, n_rows, "y") for column in columns]
    names = names or (["y"] if len(columns) == 1 else [f"y{j}" for j in range(len(columns))])
    declared = type(getattr(y, "dtype", None)).__name__.startswith(("Categorical", "Enum"))
    return columns, [str(name) for name in names], declared or holds_labels(columns[0])


def holds_labels(column: Array) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind in "bUST"
    return any(isinstance(each, bool) or not isinstance(each, Real) for each in column[:1])
