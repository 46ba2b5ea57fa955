"""Folds that the user supplies, as labels or as pairs of rows: checked, then stored compactly."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from foldwise.arrays import Array, Ints
from foldwise.errors import InputError
from foldwise.folds.labels import encode, one_per_row
from foldwise.folds.plan import FoldPlan, Partition, Split, SplitSeries, complement

# The training rows are left out (None) when they are simply all the others.
_Stored = tuple[Ints | None, Ints]


def plan_from_labels(labels: Array, n_rows: int, groups: Ints | None) -> Partition:
    """One label per row, or one such row of labels for each repeat."""
    if not (labels.ndim == 2 and labels.shape[1] == n_rows):
        labels = one_per_row(labels, n_rows, "folds")[None]
    distinct, codes = encode(labels.ravel(), "The fold label")
    if len(distinct) < 2:
        raise InputError("Every row has the same fold label. At least 2 folds are needed.")
    assignments = codes.reshape(labels.shape)
    for folds in assignments:
        if not np.bincount(folds, minlength=len(distinct)).all():
            raise InputError("The repeats have different fold labels. Use the same in each.")
        if groups is not None:
            fold_of_group = np.empty(groups.max() + 1, dtype=np.intp)
            fold_of_group[groups] = folds
            _refuse_strays(np.flatnonzero(fold_of_group[groups] != folds))
    return Partition(assignments, len(distinct), distinct)


def plan_from_pairs(pairs: Iterable[Any], n_rows: int, groups: Ints | None) -> FoldPlan:
    """(train, test) pairs, recognised as a partition if they form one."""
    stored = [_checked(pair, number, n_rows, groups) for number, pair in enumerate(pairs, 1)]
    if not stored:
        raise InputError("folds holds no splits. A generator can be used only once: pass a list.")
    description = "1 given split" if len(stored) == 1 else f"{len(stored)} given splits"
    return _as_partition(stored, n_rows) or SplitSeries(
        n_rows, len(stored), partial(_restore, stored, n_rows), description
    )


def _checked(pair: Any, number: int, n_rows: int, groups: Ints | None) -> _Stored:
    if not hasattr(pair, "__len__") or len(pair) != 2:
        raise InputError(f"Split {number} is not a pair. Give (training rows, held-out rows).")
    train = _positions(pair[0], n_rows, f"The training set of split {number}")
    test = _positions(pair[1], n_rows, f"The held-out set of split {number}")
    if len(shared := _also_in(train, test, n_rows)):
        raise InputError(
            f"Split {number} both trains on and holds out row index {train[shared[0]]}. "
            "Keep the two sets apart."
        )
    if groups is not None:
        _refuse_strays(train[_also_in(groups[train], groups[test], n_rows)])
    is_rest = len(train) + len(test) == n_rows and np.array_equal(
        np.sort(train), complement(test, n_rows)
    )
    return None if is_rest else train, test


def _positions(rows: Any, n_rows: int, what: str) -> Ints:
    positions = np.asarray(rows)
    if positions.dtype == bool and positions.shape == (n_rows,):
        positions = np.flatnonzero(positions)
    if positions.size == 0:
        raise InputError(f"{what} is empty. Give it at least one row, or drop that split.")
    if positions.ndim != 1 or positions.dtype.kind not in "iu":
        raise InputError(f"{what} is not a list of row positions. Give whole numbers from 0.")
    if (outside := (positions < 0) | (positions >= n_rows)).any():
        raise InputError(
            f"{what} has row index {positions[outside][0]}. Use positions 0 to {n_rows - 1}."
        )
    return positions.astype(np.intp)


def _also_in(values: Ints, others: Ints, limit: int) -> Ints:
    seen = np.zeros(limit, dtype=bool)
    seen[others] = True
    return seen[values].nonzero()[0]


def _refuse_strays(rows: Ints) -> None:
    if len(rows):
        raise InputError(
            f"The folds divide the group of row index {rows[0]}, so it would be both trained on "
            "and held out. Give a number of folds or a grouped splitter, or leave out groups."
        )


def _restore(stored: list[_Stored], n_rows: int, index: int) -> Split:
    train, test = stored[index]
    return complement(test, n_rows) if train is None else train, test


def _as_partition(stored: list[_Stored], n_rows: int) -> Partition | None:
    repeats, extra = divmod(sum(len(test) for _, test in stored), n_rows)
    if extra or len(stored) % repeats or any(train is not None for train, _ in stored):
        return None
    n_folds = len(stored) // repeats
    assignments = np.full((repeats, n_rows), -1, dtype=np.intp)
    for index, (_, test) in enumerate(stored):
        assignments[index // n_folds, test] = index % n_folds
    return Partition(assignments, n_folds) if assignments.min() >= 0 else None
