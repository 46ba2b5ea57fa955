"""From any form of the `folds` option to one plan."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

import numpy as np

from foldwise.arrays import Ints
from foldwise.errors import InputError
from foldwise.folds.drawing import check_count, draw_partition, leave_one_out
from foldwise.folds.given import plan_from_labels, plan_from_pairs
from foldwise.folds.labels import group_codes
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
    if isinstance(folds, str) and folds.casefold() in ("loo", "loocv", "leave-one-out"):
        return leave_one_out(n_rows, codes)
    if isinstance(folds, str | type) or folds is None:
        raise InputError(
            f"folds={folds!r} is not understood. Give a count, 'loo', one label per row, "
            "a list of (train, test) rows, or a splitter such as KFold(5)."
        )
    if callable(getattr(folds, "split", None)):
        rows = np.empty((n_rows, 0)) if X is None else X
        return plan_from_pairs(_splits_of(folds, rows, y, groups), n_rows, codes)
    if isinstance(folds, Iterator) or _holds_pairs(folds):
        return plan_from_pairs(folds, n_rows, codes)
    return plan_from_labels(np.asarray(folds), n_rows, codes)


def _splits_of(splitter: Any, X: Any, y: Any, groups: Any) -> Iterator[Any]:
    try:
        yield from splitter.split(X, y, groups)
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split these rows: {error}") from error


def _holds_pairs(folds: Any) -> bool:
    if not isinstance(folds, list | tuple):
        return False
    return not folds or (isinstance(folds[0], list | tuple) and np.ndim(folds[0][0]) > 0)
