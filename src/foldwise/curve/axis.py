"""What the values of a curve are, where they lie, and which of them are simpler."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.display import number
from foldwise.errors import InputError


@dataclass(frozen=True)
class Axis:
    """The tuned quantity. `simpler=None` says that no value is simpler than another.

    Values that are not all numbers are categories; "smaller" then means earlier in the list.
    """

    name: str = "value"
    log: bool = False
    simpler: str | None = None  # "larger" or "smaller"

    def __post_init__(self) -> None:
        if self.simpler not in ("larger", "smaller", None):
            raise InputError(f"simpler must be 'larger', 'smaller' or None, not {self.simpler!r}.")

    @property
    def noun(self) -> str:
        """The name as a sentence uses it, without the step of a pipeline: "degree"."""
        return self.name.rpartition("__")[2] or self.name

    def positions(self, values: Array) -> Floats:
        """Where the values lie: in doublings on a log axis, one apart for categories."""
        if not is_numeric(values):
            return np.arange(len(values), dtype=float)
        if not self.log:
            return values.astype(float)
        positive = values > 0
        positions = np.log2(np.where(positive, values, 1.0))
        if positive.any() and not positive.all():
            # Zero, the unpenalized fit, has no logarithm: it goes a typical step past the rest.
            ranked = np.sort(positions[positive])
            step = np.median(np.diff(ranked)) if len(ranked) > 1 else 1.0
            positions[~positive] = ranked[0] - max(step, 1.0)
        return positions

    def simplest_first(self, values: Array) -> Ints:
        """Indices of the values from simplest to most complex; ascending if none is simpler."""
        order = np.argsort(values) if is_numeric(values) else np.arange(len(values))
        return order[::-1] if self.simpler == "larger" else order

    def check(self, values: Any) -> Array:
        """The values as a new array: of numbers if they all are numbers, else of objects."""
        array = _as_array(values)
        if not len(array):
            raise InputError(f"A curve needs at least one {self.name}, but none was given.")
        if is_numeric(array):
            self._check_numbers(array)
        keys = array.tolist() if is_numeric(array) else [repr(value) for value in array]
        if len(set(keys)) < len(keys):
            first: dict[object, int] = {}
            again = next(i for i, key in enumerate(keys) if first.setdefault(key, i) != i)
            raise InputError(
                f"The {self.name} {show(array[again])} appears more than once (points "
                f"{first[keys[again]] + 1} and {again + 1}). Give each value once, "
                "and read one curve at a time."
            )
        return array

    def _check_numbers(self, values: Array) -> None:
        sizes = np.abs(values)
        usable = (sizes < 1e100) & ((sizes > 1e-100) | (sizes == 0))
        if not usable.all():
            point = int(np.argmin(usable))
            raise InputError(
                f"The {self.name} at point {point + 1} is {values[point]}. "
                "Give zero or a number whose size is from 1e-100 to 1e100, or remove that point."
            )
        if self.log and values.min() < 0:
            raise InputError(
                f"The {self.name} {show(values.min())} is negative, so it has no place on a log "
                "axis. If the values are logarithms, give the values themselves; if they are "
                "not penalties, ask for a linear axis."
            )


PENALTY = Axis("penalty", log=True, simpler="larger")


def is_numeric(values: Array) -> bool:
    """Whether checked values are numbers, and not categories."""
    return values.dtype != object


def show(value: object) -> str:
    """One value of an axis as text."""
    return number(value) if _is_number(value) else " ".join(str(value).split())


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _as_array(values: Any) -> Array:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "fi":
        return np.array(values, dtype=float if values.dtype.kind == "f" else int)
    if isinstance(values, str) or not np.iterable(values) or getattr(values, "ndim", 1) != 1:
        raise InputError("The values of a curve must be a flat list, with one for each point.")
    items = [item.item() if isinstance(item, np.generic) else item for item in values]
    if not all(map(_is_number, items)):
        return np.fromiter(items, dtype=object)
    whole = all(isinstance(item, int) and abs(item) < 2**53 for item in items)
    return np.array(items, dtype=int if whole else float)
