"""Turning users' labels (folds, groups, classes, dates) into codes 0, 1, 2, ..."""

from datetime import datetime
from typing import Any

import numpy as np

from foldwise.arrays import Array, Ints, array_place
from foldwise.errors import InputError

QUANTILE_BINS = 10


def as_array(values: Any, what: str) -> Array:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {what} differ in length. Make them all alike.") from error


def one_per_row(values: Any, n_rows: int, what: str) -> Array:
    """`values` as a vector, which must be as long as the data."""
    array = as_array(values, what)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.shape != (n_rows,):
        given = len(array) if array.ndim == 1 else f"shape {array.shape}"
        raise InputError(f"There are {n_rows} rows but {what} has {given}. Give one for each row.")
    return array


def encode(labels: Array, what: str) -> tuple[Array, Ints]:
    """The distinct labels in sorted order, and each row's position among them."""
    if labels.dtype.kind == "O":
        return _encode_objects(labels.tolist(), what)
    if labels.dtype.kind in "fmM" and (missing := labels != labels).any():
        raise _missing_label(int(missing.argmax()), what)
    if (
        labels.dtype.kind in "biu"
        and labels.size
        and 0 <= labels.min() <= labels.max() <= labels.size
    ):
        # Small whole numbers can be counted instead of sorted.
        numbers = labels.astype(np.intp, copy=False)
        present = np.bincount(numbers) > 0
        return np.flatnonzero(present).astype(labels.dtype), (present.cumsum() - 1)[numbers]
    return np.unique(labels, return_inverse=True)


def _encode_objects(labels: list[Any], what: str) -> tuple[Array, Ints]:
    distinct = list(dict.fromkeys(labels))
    for label in distinct:
        # None, or one of NaN, NaT and pandas' NA, none of which equals itself.
        if label is None or (label == label) not in {True}:
            raise _missing_label(next(i for i, each in enumerate(labels) if each is label), what)
    try:
        distinct.sort()
    except TypeError:
        distinct.sort(key=str)
    position = {label: code for code, label in enumerate(distinct)}
    codes = np.fromiter(map(position.__getitem__, labels), np.intp, len(labels))
    return np.fromiter(distinct, object, len(distinct)), codes


def _missing_label(row: int, what: str) -> InputError:
    return InputError(f"{what} is missing at {array_place(row)}. Fill it in, or drop that row.")


def narrowed(codes: Ints) -> Ints:
    """The codes in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(int(codes.max())), copy=False)


def stable_order(codes: Ints) -> Ints:
    """The order that sorts `codes` and keeps ties in place. Narrow integers sort in linear time."""
    return narrowed(codes).argsort(kind="stable")


def group_codes(groups: Any, n_rows: int) -> Ints | None:
    return None if groups is None else encode(one_per_row(groups, n_rows, "groups"), "groups")[1]


def time_codes(times: Any, n_rows: int, pattern: str | None = None) -> Ints:
    """Each row's rank among the distinct times. Text is ISO 8601, or follows `pattern`."""
    distinct, codes = encode(one_per_row(times, n_rows, "the time"), "The time")
    if not isinstance(distinct[0], str):
        return codes
    try:  # Text sorts by its spelling, which is not the order of time.
        written = [datetime.strptime(text, pattern) for text in distinct] if pattern else distinct
        dates = np.array(written, dtype="datetime64")
    except ValueError as error:
        raise InputError(
            f"The times cannot be put in order: {error}. "
            "Give numbers, dates or text such as 2024-03-31, or a pattern with --time-format."
        ) from error
    return encode(dates[codes], "The time")[1]


def strata_of(y: Any, n_rows: int) -> Ints:
    """What to balance: classes, the events of a survival outcome, or a number's deciles."""
    if y is None:
        raise InputError("Stratified folds need the outcome. Pass y.")
    outcome = np.asarray(y)
    if outcome.ndim == 2 and outcome.shape[1] > 1:
        is_indicator = np.isin(outcome, (0, 1)).all() and (outcome.sum(axis=1) == 1).all()
        outcome = outcome.argmax(axis=1) if is_indicator else outcome[:, -1]
    outcome = one_per_row(outcome, n_rows, "y")
    distinct, codes = encode(outcome, "y")
    if outcome.dtype.kind not in "fiu" or len(distinct) <= QUANTILE_BINS:
        return codes
    if 5 * len(distinct) <= n_rows and (distinct % 1 == 0).all():  # Numbered classes, or counts.
        return codes
    counts = np.bincount(codes)
    deciles: Ints = (counts.cumsum() - counts) * QUANTILE_BINS // n_rows
    return deciles[codes]
