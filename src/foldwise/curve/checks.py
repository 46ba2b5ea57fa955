"""Checks on the numbers that are given for each value of a curve."""

from typing import Any

import numpy as np

from foldwise.arrays import Array, Bools, Floats, Ints
from foldwise.curve.axis import Axis, show
from foldwise.errors import InputError

# Beyond this, sums and squares overflow. No real score comes near it, except by overflowing too.
LARGEST = 1e150


def as_floats(given: Any, name: str) -> Floats:
    """A float copy in which numbers beyond `LARGEST` are infinite."""
    try:
        array = np.array(given, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} must hold only numbers, in rows of equal length. Use NaN for a missing one."
        ) from error
    array[np.abs(array) > LARGEST] *= np.inf
    return array


def per_value(given: Any, name: str, values: Array) -> Floats:
    """One number for each value."""
    array = as_floats(given, name)
    if array.shape != values.shape:
        raise InputError(
            f"There are {len(values)} values, but {name} has shape {array.shape}. "
            "Give one number for each value."
        )
    return array


def allowed(eligible: Any, values: Array) -> Any:
    """Which values may be chosen: all, unless the caller says otherwise."""
    return True if eligible is None else per_value(eligible, "eligible", values) != 0


def standard_errors(given: Any, values: Array, eligible: Bools, axis: Axis) -> Floats | None:
    """The SEs, or None if none is known."""
    if given is None or np.isnan(se := per_value(given, "se", values)).all():
        return None
    wrong = (se < 0) | (eligible & ~np.isfinite(se))
    if wrong.any():
        point = int(np.argmax(wrong))
        problem = "missing" if np.isnan(se[point]) else f"{se[point]:g}"
        raise InputError(
            f"The SE at {axis.name} {show(values[point])} is {problem}, but a standard error is a "
            "finite number and never negative. Correct it, or leave out all the SEs."
        )
    return se


def predictor_counts(given: Any, values: Array) -> Ints | None:
    """The size of each model, if known."""
    if given is None:
        return None
    counts = per_value(given, "n_predictors", values)
    if not ((counts >= 0) & (counts < 2**53)).all():
        raise InputError("A number of predictors is negative or missing. Give a count for each.")
    return counts.astype(int)
