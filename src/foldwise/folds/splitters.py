"""Splitters that follow scikit-learn's protocol without importing it.

All of them shuffle from a fixed seed, and all keep `groups` whole if given any.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from foldwise.arrays import Ints
from foldwise.errors import InputError
from foldwise.folds.drawing import (
    check_count,
    draw_partition,
    generator,
    leave_one_out,
    shuffled_by_stratum,
)
from foldwise.folds.labels import encode, group_codes, one_per_row, strata_of
from foldwise.folds.plan import FoldPlan, Split, SplitSeries, complement


class Splitter(ABC):
    """A scheme for splitting. A subclass supplies `draw`."""

    needs_groups: ClassVar[bool] = False

    @abstractmethod
    def draw(self, n_rows: int, y: Any, groups: Any) -> FoldPlan:
        """The splits for this many rows."""

    def plan(self, n_rows: int, y: Any = None, groups: Any = None) -> FoldPlan:
        if self.needs_groups and groups is None:
            raise InputError(f"{type(self).__name__} needs each row's group. Pass groups.")
        return self.draw(n_rows, y, groups)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """The training rows and held-out rows of each split."""
        return self.plan(_count_rows(X, y, groups), y, groups).splits()

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if hasattr(self, "n_splits"):
            return int(self.n_splits * getattr(self, "repeats", 1))
        return self.plan(_count_rows(X, y, groups), y, groups).n_splits

    def get_metadata_routing(self) -> Any:
        """Asks scikit-learn for `groups`, where its metadata routing is switched on."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request


def _count_rows(*data: Any) -> int:
    for each in data:
        if each is not None:
            return int(each.shape[0]) if hasattr(each, "shape") else len(each)
    raise InputError("These splits depend on the data. Pass X.")


@dataclass(frozen=True)
class KFold(Splitter):
    """Folds of even size, drawn afresh for each repeat."""

    n_splits: int = 10
    _: KW_ONLY
    repeats: int = 1
    seed: int = 0
    stratify: ClassVar[bool] = False

    def draw(self, n_rows: int, y: Any, groups: Any) -> FoldPlan:
        return draw_partition(
            n_rows,
            self.n_splits,
            seed=self.seed,
            repeats=self.repeats,
            strata=strata_of(y, n_rows) if self.stratify else None,
            groups=group_codes(groups, n_rows),
        )


class StratifiedKFold(KFold):
    """Folds that share out y evenly: its classes, its events (last column) or its deciles."""

    stratify = True


class GroupKFold(KFold):
    """Folds of whole groups, which refuses to run without them."""

    needs_groups = True


class StratifiedGroupKFold(StratifiedKFold):
    """Folds of whole groups that share out y as evenly as the groups allow."""

    needs_groups = True


@dataclass(frozen=True)
class LeaveOneOut(Splitter):
    """Holds out each row in turn."""

    def draw(self, n_rows: int, y: Any, groups: Any) -> FoldPlan:
        return leave_one_out(n_rows, group_codes(groups, n_rows))


class LeaveOneGroupOut(LeaveOneOut):
    """Holds out each group in turn."""

    needs_groups = True


@dataclass(frozen=True, kw_only=True)
class RebalancedLeaveOneOut(Splitter):
    """Holds out each row, and drops one random row of every other class from its training set.

    All training sets then have the same class counts, so none leans against its held-out row
    (Austin, Pe'er and Korem, 2025).
    """

    seed: int = 0

    def draw(self, n_rows: int, y: Any, groups: Any) -> FoldPlan:
        if y is None or groups is not None:
            raise InputError(
                "Rebalanced leave-one-out needs classes in y, and cannot keep groups whole. "
                "Pass y alone, or use StratifiedGroupKFold."
            )
        classes, codes = encode(one_per_row(y, n_rows, "y"), "y")
        counts = np.bincount(codes)
        if counts.min() < 2:
            raise InputError(
                f"Rebalancing needs 2 rows of each class, and {classes.tolist()[counts.argmin()]!r}"
                " has 1. Merge or drop that class, or use LeaveOneOut if y is a number."
            )
        picks = generator(self.seed).integers(counts, size=(n_rows, len(counts)))
        dropped = codes.argsort(kind="stable")[counts.cumsum() - counts + picks]
        dropped[np.arange(n_rows), codes] = np.arange(n_rows)
        make_split = partial(_rebalanced_split, dropped)
        return SplitSeries(n_rows, n_rows, make_split, "rebalanced leave-one-out cross-validation")


def _rebalanced_split(dropped: Ints, row: int) -> Split:
    return complement(dropped[row], len(dropped)), np.array([row])


@dataclass(frozen=True)
class RandomSubsampling(Splitter):
    """Independent random splits. `test_size` is a share or a count, of the rows or the groups."""

    n_splits: int = 25
    _: KW_ONLY
    test_size: float = 0.1
    stratify: bool = False
    seed: int = 0

    def draw(self, n_rows: int, y: Any, groups: Any) -> FoldPlan:
        check_count("n_splits", self.n_splits, 1)
        units = leave_one_out(n_rows, group_codes(groups, n_rows))
        unit_of_row, n_units = units.assignments[0], units.n_folds
        n_test = _held_out_count(self.test_size, n_units)
        strata = None
        if self.stratify:  # A group counts under the highest stratum among its rows.
            strata = np.zeros(n_units, dtype=np.intp)
            np.maximum.at(strata, unit_of_row, strata_of(y, n_rows))
        random = generator(self.seed)
        held_out = np.zeros((self.n_splits, n_units), dtype=bool)
        for chosen in held_out:
            # Even steps from a random start take each stratum's share, to within one.
            steps = (np.arange(n_test) * n_units + random.integers(n_units)) // n_test
            chosen[shuffled_by_stratum(n_units, strata, random)[steps]] = True
        kind = "one random split" if self.n_splits == 1 else f"{self.n_splits} random splits"
        description = f"{kind} holding out {n_test / n_units:.0%}"
        return SplitSeries(
            n_rows, self.n_splits, partial(_masked_split, held_out, unit_of_row), description
        )


class Holdout(RandomSubsampling):
    """One random split."""

    def __init__(self, test_size: float = 0.25, *, stratify: bool = False, seed: int = 0) -> None:
        super().__init__(1, test_size=test_size, stratify=stratify, seed=seed)


def _held_out_count(size: float, n_units: int) -> int:
    if isinstance(size, Real) and 0 < size < 1:
        return min(max(1, round(float(size) * n_units)), n_units - 1)
    if isinstance(size, int | np.integer) and 0 < size < n_units:
        return int(size)
    raise InputError(
        f"Cannot hold out test_size={size!r} of {n_units}. "
        f"Use a share between 0 and 1, or a count below {n_units}."
    )


def _masked_split(held_out: Any, unit_of_row: Ints, index: int) -> Split:
    mask = held_out[index][unit_of_row]
    return (~mask).nonzero()[0], mask.nonzero()[0]
