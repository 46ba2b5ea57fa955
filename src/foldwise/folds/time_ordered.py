"""Splits that train on the past and hold out what follows."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from foldwise.arrays import Ints
from foldwise.errors import InputError
from foldwise.folds.drawing import check_count
from foldwise.folds.labels import time_codes
from foldwise.folds.plan import FoldPlan, Split, SplitSeries
from foldwise.folds.splitters import Splitter


@dataclass(frozen=True)
class TimeSeriesSplit(Splitter):
    """Holds out successive periods, and trains on what came before each.

    Pass each row's date or time as `groups`: the rows may then be in any order, and one date is
    never split. Without it, the rows' own order is the order of time. `test_size`, `gap` and
    `window` count distinct times. Training expands, or slides if it is limited to a `window`.
    """

    n_splits: int = 5
    _: KW_ONLY
    test_size: int | None = None
    gap: int = 0
    window: int | None = None

    def draw(self, n_rows: int, y: Any, groups: Any) -> FoldPlan:
        check_count("n_splits", self.n_splits, 1)
        check_count("gap", self.gap, 0)
        for name, value in (("test_size", self.test_size), ("window", self.window)):
            if value is not None:
                check_count(name, value, 1)
        times = np.arange(n_rows) if groups is None else time_codes(groups, n_rows)
        n_times = int(times.max()) + 1
        size = self.test_size or max(1, n_times // (self.n_splits + 1))
        first = n_times - self.n_splits * size
        if first <= self.gap:
            raise InputError(
                f"{self.n_splits} held-out periods of {size}, after a gap of {self.gap}, leave "
                f"none of the {n_times} distinct times to train on. "
                "Use fewer splits, shorter periods or a smaller gap."
            )
        kind = "an expanding" if self.window is None else "a sliding"
        description = f"time-ordered validation on {self.n_splits} periods, with {kind} window"
        make_split = partial(self._period, times, first, size)
        return SplitSeries(n_rows, self.n_splits, make_split, description)

    def _period(self, times: Ints, first: int, size: int, index: int) -> Split:
        start = first + index * size
        end_of_training = start - self.gap
        earliest = 0 if self.window is None else end_of_training - self.window
        train = np.flatnonzero((earliest <= times) & (times < end_of_training))
        test = np.flatnonzero((start <= times) & (times < start + size))
        # In order of time, so that a model's own time-ordered search sees them rightly.
        return train[times[train].argsort(kind="stable")], test
