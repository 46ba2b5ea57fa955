"""The penalty as the user states it, and as it falls on each column."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.errors import InputError
from foldwise.glm.matrix import INDEX


@dataclass(frozen=True)
class Penalty:
    """lambda * sum of factor * (l1_ratio * |b| + (1 - l1_ratio) * b^2 / 2), within limits.

    The arrays have one entry per column. Columns with the same label in `groups` share one
    Euclidean norm, weighted by the square root of their number, in place of their |b|.
    """

    l1_ratio: float = 1.0
    factors: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    groups: Ints | None = None
    max_predictors: int | None = None
    standardize: bool = True

    def __post_init__(self) -> None:
        if not (isinstance(self.l1_ratio, Real) and 0 <= self.l1_ratio <= 1):
            raise InputError(
                f"l1_ratio is {self.l1_ratio!r}, but must be from 0 (ridge) to 1 (lasso)."
            )
        cap = self.max_predictors
        if cap is not None and not (isinstance(cap, Integral) and cap >= 1):
            raise InputError(f"max_predictors is {cap!r}, but must be a whole number from 1 up.")


def _per_column(
    values: Floats | None,
    default: float,
    allowed: Callable[[Floats], Bools],
    what: tuple[str, str],
    n_columns: int,
    name: Callable[[int], str],
) -> Floats:
    if values is None:
        return np.full(n_columns, default)
    values = np.array(np.broadcast_to(values, n_columns), dtype=float)
    for j in np.flatnonzero(~allowed(values))[:1]:
        raise InputError(f"The {what[0]} of {name(j)} is {values[j]:g}, but must be {what[1]}.")
    return values


class ColumnPenalty:
    """A `Penalty` checked against the columns, with the factors rescaled to average 1."""

    def __init__(self, penalty: Penalty, n_columns: int, name: Callable[[int], str]) -> None:
        known = n_columns, name
        factors = _per_column(
            penalty.factors, 1, lambda f: f >= 0, ("penalty factor", "0 or more"), *known
        )
        self.lower = _per_column(
            penalty.lower, -np.inf, lambda b: b <= 0, ("lower limit", "0 or less"), *known
        )
        self.upper = _per_column(
            penalty.upper, np.inf, lambda b: b >= 0, ("upper limit", "0 or more"), *known
        )
        self.included = np.isfinite(factors)
        self.n_included = int(np.count_nonzero(self.included))
        if not self.n_included:
            raise InputError("Every penalty factor is infinite. Leave at least one column in.")
        self.limited = bool(np.isfinite(self.lower).any() or np.isfinite(self.upper).any())
        factors = np.where(self.included, factors, 0.0)
        factors *= self.n_included / (factors.sum() or 1.0)
        self.l1_ratio = float(penalty.l1_ratio)
        self.groups: Ints | None = None
        self.norm_weight = factors
        if penalty.groups is not None:
            self.groups = np.unique(penalty.groups, return_inverse=True)[1]
            sizes = np.bincount(self.groups, self.included)[self.groups]
            factors = np.bincount(self.groups, factors)[self.groups] / np.maximum(sizes, 1)
            self.norm_weight = factors * np.sqrt(sizes)
        self.l1 = self.l1_ratio * self.norm_weight
        self.l2 = (1 - self.l1_ratio) * factors
        self.unpenalised = self.included & (factors == 0)

    def pull(
        self, gradient: Floats, grouped_outputs: bool, columns: Ints | slice = slice(None)
    ) -> Floats:
        """By column, the size of the gradient (..., outputs, columns) that its l1 term resists."""
        if self.groups is None and not grouped_outputs:
            sizes = np.abs(gradient)
            return sizes[..., 0, :] if sizes.shape[-2] == 1 else sizes.max(axis=-2)
        squares = np.square(gradient, dtype=float, order="C")
        if grouped_outputs:
            squares = squares.sum(axis=-2, keepdims=True)
        if self.groups is not None:
            groups = self.groups[columns]
            for line in squares.reshape(-1, len(groups)):
                line[:] = np.bincount(groups, line)[groups]
        return np.asarray(np.sqrt(squares.max(axis=-2)))

    def lambda_max(self, gradient: Floats, grouped_outputs: bool) -> float:
        """The least penalty that holds every penalised column at zero; for ridge, glmnet's."""
        penalised = self.norm_weight > 0
        ratios = self.pull(gradient, grouped_outputs)[penalised] / self.norm_weight[penalised]
        return float(ratios.max(initial=0.0)) / max(self.l1_ratio, 1e-3)

    def grouping(
        self, columns: Ints, n_outputs: int, grouped_outputs: bool, intercepts: bool
    ) -> tuple[Ints, Ints, Floats]:
        """(starts, members, l1) of the kernels' `Terms`, for coefficients by output and column.

        With `intercepts`, each output has one more coefficient after its columns.
        """
        l1 = np.append(self.l1[columns], 0.0) if intercepts else self.l1[columns]
        size = n_outputs * len(l1)
        l1 = np.tile(l1, n_outputs) if n_outputs > 1 else l1
        if self.groups is None and not grouped_outputs:
            return np.arange(size + 1, dtype=INDEX), np.arange(size, dtype=INDEX), l1
        label = np.full((n_outputs, size // n_outputs), -1)
        label[:, : len(columns)] = columns if self.groups is None else self.groups[columns]
        label = label * n_outputs + (0 if grouped_outputs else np.arange(n_outputs)[:, None])
        label = np.where(l1 > 0, label.ravel(), -1 - np.arange(size))
        members = np.argsort(label, kind="stable")
        starts = np.unique(label[members], return_index=True)[1]
        return np.append(starts, size).astype(INDEX), members.astype(INDEX), l1[members[starts]]
