"""The splits of one data set, drawn once and then shared by every candidate."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from foldwise.arrays import Array, Ints
from foldwise.folds.labels import narrowed, stable_order

Split: TypeAlias = tuple[Ints, Ints]


class FoldPlan(ABC):
    """Which rows train, and which are held out, in each split.

    `assignments` holds fold numbers from 0, repeats by rows, if each repeat holds every row out
    once and trains on all the others. Split `repeat * K + fold` is then that fold of that repeat.
    """

    n_rows: int
    n_splits: int
    repeats: int = 1
    assignments: Ints | None = None
    is_leave_one_out: bool = False

    @abstractmethod
    def split(self, index: int) -> Split:
        """The training rows and the held-out rows."""

    @property
    @abstractmethod
    def test_train_ratio(self) -> float:
        """Held-out rows per training row, for the corrected t test."""

    @property
    @abstractmethod
    def description(self) -> str:
        """The scheme in a few words."""

    @cached_property
    def names(self) -> Sequence[str]:
        return [str(index + 1) for index in range(self.n_splits)]

    @property
    def fold_ids(self) -> Array | None:
        """Each row's fold label. Passing these as `folds` gives the same plan."""
        return None

    def splits(self) -> Iterator[Split]:
        return map(self.split, range(self.n_splits))

    def held_out(self) -> tuple[Ints, Ints]:
        """The held-out rows of one split after another, and the split that each belongs to."""
        tests = [test for _, test in self.splits()]
        return np.concatenate(tests), np.repeat(np.arange(len(tests)), [len(t) for t in tests])

    @cached_property
    def se_repeats(self) -> int:
        """The repeats for the SE. Splits whose held-out rows overlap each count as one."""
        overlap = self.assignments is None and np.bincount(self.held_out()[0]).max() > 1
        return self.n_splits if overlap else self.repeats

    def __repr__(self) -> str:
        return f"<{self.description} of {self.n_rows} rows>"


class Partition(FoldPlan):
    """Folds that take turns at being held out. `labels` are the user's names for them."""

    assignments: Ints

    def __init__(self, assignments: Ints, n_folds: int, labels: Array | None = None) -> None:
        self.assignments = assignments
        self.repeats, self.n_rows = assignments.shape
        self.n_folds = n_folds
        self.n_splits = self.repeats * n_folds
        self.is_leave_one_out = self.repeats == 1 and n_folds == self.n_rows
        self.labels = np.arange(1, n_folds + 1) if labels is None else labels

    @cached_property
    def _compact(self) -> Ints:
        return narrowed(self.assignments)

    def split(self, index: int) -> Split:
        repeat, fold = divmod(index, self.n_folds)
        held_out = self._compact[repeat] == fold
        return (~held_out).nonzero()[0], held_out.nonzero()[0]

    def held_out(self) -> tuple[Ints, Ints]:
        splits = (self.assignments + self.n_folds * np.arange(self.repeats)[:, None]).ravel()
        order = stable_order(splits)
        return order % self.n_rows, splits[order]

    @property
    def test_train_ratio(self) -> float:
        return 1 / (self.n_folds - 1)

    @property
    def description(self) -> str:
        if self.is_leave_one_out:
            return "leave-one-out cross-validation"
        times = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{self.n_folds}-fold cross-validation{times}"

    @cached_property
    def names(self) -> Sequence[str]:
        folds = [str(label).removesuffix(".0") for label in self.labels.tolist()]
        if self.repeats == 1:
            return folds
        return [f"{fold} of repeat {r + 1}" for r in range(self.repeats) for fold in folds]

    @property
    def fold_ids(self) -> Array:
        return self.labels[self.assignments if self.repeats > 1 else self.assignments[0]]


class SplitSeries(FoldPlan):
    """Any other splits. Each is made on demand, so that memory does not grow with their number."""

    def __init__(
        self, n_rows: int, n_splits: int, make_split: Callable[[int], Split], description: str
    ) -> None:
        self.n_rows, self.n_splits = n_rows, n_splits
        self._make_split = make_split
        self._description = description

    def split(self, index: int) -> Split:
        return self._make_split(index)

    @cached_property
    def test_train_ratio(self) -> float:
        trained, tested = np.sum([(len(a), len(b)) for a, b in self.splits()], axis=0)
        return float(tested / trained)

    @property
    def description(self) -> str:
        return self._description


def complement(rows: Ints, n_rows: int) -> Ints:
    """Every row that is not among `rows`."""
    others = np.ones(n_rows, dtype=bool)
    others[rows] = False
    return others.nonzero()[0]
