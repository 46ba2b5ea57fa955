"""Finding a fold that by itself sets the mean."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from foldwise.curve.scores import FoldScores, moments

if TYPE_CHECKING:
    from foldwise.curve.curve import Curve


@dataclass(frozen=True)
class Dominance:
    """At the value in position `index`, the mean is `mean` with `fold` and `without` it."""

    fold: int
    index: int
    mean: float
    without: float


def find_dominance(curve: "Curve", folds: FoldScores) -> Dominance | None:
    """The dominant fold at the best value or, failing that, wherever it dominates most.

    A fold dominates if it is an outlier among the others, and moves their mean by over twice its
    SE and by over a tenth. Away from the best value it must double the mean: one wild row can
    spoil every value that uses its column, and so decide the choice without showing at it.
    """
    found = [each for rows in folds.rounds() for each in _in_round(curve, folds, rows)]
    return max(
        found,
        key=lambda each: (each.index == curve.best_index, abs(each.mean - each.without)),
        default=None,
    )


def _in_round(curve: "Curve", folds: FoldScores, rows: slice) -> list[Dominance]:
    from scipy.special import stdtrit

    columns = curve.candidates
    losses, weights = curve.sign * folds.scores[rows, columns], folds.weights[rows, columns]
    everything = moments(losses, weights)
    n = int(everything.n.min())
    if n < 3:
        return []
    excess = np.where(weights > 0, losses - everything.mean, 0.0) * (weights / weights.max())
    worst, each = excess.argmax(axis=0), np.arange(len(columns))
    weights[worst, each] = 0
    rest = moments(losses, weights)
    spread = rest.sd
    if curve.metric.is_rate:  # One mistake in one fold is no outlier, though the others have none.
        rate = np.clip(np.abs(everything.mean), 0, 1)
        spread = np.maximum(spread, np.sqrt(rate * (1 - rate) * n / (curve.n_rows or 10 * n)))
    # The worst of n normal scores passes this limit once in a hundred times.
    limit = stdtrit(n - 2, 1 - 0.01 / n) * np.sqrt(n / (n - 1))
    shift = everything.mean - rest.mean
    dominates = (
        (losses[worst, each] - rest.mean > limit * spread)
        & (shift > 2 * spread / np.sqrt(n - 1))
        & (shift > np.where(columns == curve.best_index, 0.1, 1.0) * np.abs(rest.mean))
    )
    return [
        Dominance(
            rows.start + int(worst[j]),
            int(columns[j]),
            curve.sign * float(everything.mean[j]),
            curve.sign * float(rest.mean[j]),
        )
        for j in np.flatnonzero(dominates)
    ]
