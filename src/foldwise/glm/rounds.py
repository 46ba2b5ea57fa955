"""Splits that are fitted together, sharing their passes over the rows.

Rows that every split treats alike form a cell; in k-fold, a cell is a fold. Any sum over a
training set is then a sum of a few cell totals. It is never a total less the held-out part, which
would cancel when that part holds an outlier.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Bools, Ints
from foldwise.folds import FoldPlan
from foldwise.glm.rows import Rows


class EmptyTrainingSetError(Exception):
    """The training rows of split args[0] have none of args[1]."""


@dataclass(frozen=True)
class Round:
    """Model 0 trains on every cell; model m > 0 is split `splits[m - 1]`.

    A row's cell is `cell_of_label` of its label: an entry of `labels` or, for streamed rows, their
    own fold number in this `repeat`.
    """

    train: Bools
    test: Bools
    splits: range
    cell_of_label: Ints
    labels: Ints | None = None
    repeat: int = 0

    @property
    def n_models(self) -> int:
        return len(self.train)

    @property
    def n_cells(self) -> int:
        return int(self.train.shape[1])

    def cells(self, rows: Rows) -> Ints:
        if not self.splits:
            return np.zeros(len(rows), np.uint8)
        labels = self.labels if rows.folds is None else rows.folds[self.repeat]
        return self.cell_of_label[labels]


FULL_FIT = Round(np.ones((1, 1), bool), np.zeros((0, 1), bool), range(0), np.zeros(1, np.uint8))


def _partition_rounds(plan: FoldPlan, most: int) -> list[Round]:
    n_folds = plan.n_splits // plan.repeats
    size = -(-n_folds // -(-n_folds // most))
    rounds = []
    for repeat in range(plan.repeats):
        for first in range(0, n_folds, size):
            count = min(size, n_folds - first)
            cell_of_fold = np.full(n_folds, count, np.uint8)  # The other folds share one cell.
            cell_of_fold[first : first + count] = np.arange(count)
            held_out = np.eye(count + 1, count + (count < n_folds), k=-1, dtype=bool)
            start = repeat * n_folds + first
            labels = None if plan.assignments is None else plan.assignments[repeat]
            splits = range(start, start + count)
            rounds.append(Round(~held_out, held_out[1:], splits, cell_of_fold, labels, repeat))
    return rounds


def _irregular_rounds(plan: FoldPlan, most: int) -> list[Round]:
    """Add splits to a round for as long as they cut its rows into few cells."""
    rounds = []
    first = 0
    while first < plan.n_splits:
        cells, roles = np.zeros(plan.n_rows, np.int64), np.ones((1, 1), np.int8)
        for index in range(first, min(first + most, plan.n_splits)):
            train, test = plan.split(index)
            role = np.zeros(plan.n_rows, np.int8)
            role[train] |= 1
            role[test] |= 2
            keys, refined = np.unique(4 * cells + role, return_inverse=True)
            if index > first and len(keys) > min(most + 1, 2 * len(roles) + 8):
                break
            cells, roles = refined, np.vstack([roles[:, keys // 4], keys % 4])
        splits = range(first, first + len(roles) - 1)
        identity = np.arange(roles.shape[1], dtype=np.uint8)
        rounds.append(
            Round(roles & 1 > 0, roles[1:] & 2 > 0, splits, identity, cells.astype(np.uint8))
        )
        first = splits.stop
    return rounds


def rounds_of(plan: FoldPlan, most: int, streamed: bool) -> list[Round]:
    """The plan's splits, in rounds of at most `most` (below 255)."""
    partition = streamed or plan.assignments is not None
    return (_partition_rounds if partition else _irregular_rounds)(plan, most)
