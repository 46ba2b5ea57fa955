"""From any form of the `folds` option to one plan."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

import numpy as np

from foldwise.arrays import Ints
from foldwise.errors import InputError
from foldwise.folds.drawing import check_count, draw_partition, leave_one_out
from foldwise.folds.given import plan_from_labels, plan_from_pairs
from foldwise.folds.labels import as_array, group_codes
from foldwise.folds.plan import FoldPlan
from foldwise.folds.splitters import Splitter


def plan_folds(
    folds: Any,
    n_rows: int,
    *,
    seed: int = 0,
    repeats: int = 1,
    groups: Any = None,
    strata: Ints | None = None,
    X: Any = None,
    y: Any = None,
) -> FoldPlan:
    """Draw or check the folds: a count, "loo", labels, (train, test) pairs, or a splitter.

    `strata` are codes from 0 that a count of folds will balance. `X` and `y` go to a splitter.
    Whatever the form, no group is ever both trained on and held out.
    """
    if isinstance(folds, Splitter) and repeats == 1:
        return folds.plan(n_rows, y, groups)
    codes = group_codes(groups, n_rows)
    if isinstance(folds, Number):
        count: Any = folds
        return draw_partition(
            n_rows, count, seed=seed, repeats=repeats, strata=strata, groups=codes
        )
    check_count("repeats", repeats, 1)
    if repeats != 1:
        raise InputError(
            f"repeats={repeats} would repeat the very same splits. "
            "Give folds as a count, or leave out repeats."
        )
    if means_leave_one_out(folds):
        return leave_one_out(n_rows, codes)
    if isinstance(folds, str | type) or folds is None:
        raise InputError(
            f"folds={folds!r} is not understood. Give a count, 'loo', one label per row, "
            "a list of (train, test) rows, or a splitter such as KFold(5)."
        )
    if callable(getattr(folds, "split", None)):
        rows = np.empty((n_rows, 0)) if X is None else X
        return plan_from_pairs(_splits_of(folds, rows, y, groups), n_rows, codes)
    if isinstance(folds, Iterator) or holds_pairs(folds):
        return plan_from_pairs(folds, n_rows, codes)
    return plan_from_labels(as_array(folds, "folds"), n_rows, codes)


def for_kept_rows(folds: Any, kept: Ints, n_given: int) -> Any:
    """Labels or (train, test) positions for all the rows given, restated for those kept."""
    if isinstance(folds, Iterator):
        folds = list(folds)
    if isinstance(folds, str) or not hasattr(folds, "__len__") or not len(folds):
        return folds
    if not holds_pairs(folds):
        labels = as_array(folds, "folds")
        return labels[..., kept] if labels.shape[-1] == n_given else labels
    position = np.full(n_given, -1)
    position[kept] = np.arange(len(kept))
    try:
        moved = [[position[np.asarray(rows)] for rows in pair] for pair in folds]
    except IndexError as error:
        raise InputError(f"A split does not fit the table's {n_given:,} rows: {error}.") from error
    return [[rows[rows >= 0] for rows in pair] for pair in moved]


def means_leave_one_out(folds: object) -> bool:
    return isinstance(folds, str) and folds.casefold() in ("loo", "loocv", "leave-one-out")


def _splits_of(splitter: Any, X: Any, y: Any, groups: Any) -> Iterator[Any]:
    try:
        yield from splitter.split(X, y, groups)
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split these rows: {error}") from error


def holds_pairs(folds: Any) -> bool:
    """Whether `folds` lists (train, test) pairs rather than labels."""
    match folds:
        case [] | [[], *_]:
            return True
        case [[train, *_], *_]:
            return np.ndim(train) > 0
    return False
