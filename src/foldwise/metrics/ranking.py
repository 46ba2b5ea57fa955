"""AUC and the C-index: the weighted share of pairs in the right order. Ties count half."""

from collections.abc import Callable

import numpy as np

from foldwise.arrays import Floats, Ints

# Candidates are ranked together, as many as keep the working arrays in cache.
_BATCH_CELLS = 2**15


def auc(truth: Floats, predictions: Floats, weights: Floats | None) -> Floats:
    """For several classes, the mean AUC of each class that is present against the rest."""
    if truth.ndim == 2:
        present = np.flatnonzero(truth.any(axis=1))
        mean: Floats = np.mean([auc(truth[k], predictions[:, k], weights) for k in present], axis=0)
        return mean
    scale = 1.0 if weights is None else weights
    positive, negative = truth * scale, (1 - truth) * scale
    pairs = positive.sum() * negative.sum()
    if pairs == 0:
        return np.full(len(predictions), np.nan)
    return _in_batches(lambda batch: _ordered_pairs(batch, positive, negative) / pairs, predictions)


def concordance(truth: Floats, predictions: Floats, weights: Floats | None) -> Floats:
    """Harrell's C: each event against the rows of its stratum that are at risk and outlast it."""
    from foldwise.metrics.risk_sweep import concordant_share, schedule

    rows, actions = schedule(truth)
    scale = np.ones(truth.shape[1]) if weights is None else np.array(weights, dtype=float)

    def score(batch: Floats) -> Floats:
        risks = np.array(batch, dtype=float, order="C")
        return np.array([concordant_share(r, r.argsort(), scale, rows, actions) for r in risks])

    return _in_batches(score, predictions)


def _in_batches(score: Callable[[Floats], Floats], predictions: Floats) -> Floats:
    size = max(1, _BATCH_CELLS // predictions.shape[1])
    batches = [predictions[first : first + size] for first in range(0, len(predictions), size)]
    scores = np.concatenate([score(batch) for batch in batches])
    return np.where(np.isnan(predictions.min(axis=1)), np.nan, scores)


def _ordered_pairs(predictions: Floats, positive: Floats, negative: Floats) -> Floats:
    """Over the positives, the weight of negatives below each plus half of those level with it."""
    order: Ints = predictions.argsort(axis=1)
    ranked = np.take_along_axis(predictions, order, axis=1)
    own = negative[order]
    through = own.cumsum(axis=1)
    below = through - own
    tied = ranked[:, 1:] == ranked[:, :-1]
    if tied.any():  # Every member of a tie takes the sums at the tie's two ends.
        below[:, 1:][tied] = 0
        below = np.maximum.accumulate(below, axis=1)
        through[:, :-1][tied] = np.inf
        through = np.minimum.accumulate(through[:, ::-1], axis=1)[:, ::-1]
    total: Floats = (positive[order] * (below + through)).sum(axis=1) / 2
    return total
