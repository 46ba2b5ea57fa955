"""Columns that a model's training rows cannot tell apart.

Two rare words that occur in the same training row are one column once standardized. The lasso may
share their coefficient in any way, yet held-out rows tell the ways apart: on word counts, by a
third of a standard error. Leaving out all but the first settles it.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from foldwise.arrays import Floats
from foldwise.glm.moments import Origin, column_sums, training_weights
from foldwise.glm.scaling import Scaling
from foldwise.parallel import thread_map

# An indicator of k rows in n has a standardized mean of about sqrt(k / n).
_RARE = 32


def _fingerprints(scaling: Scaling, origin: Origin, seed: int) -> Floats:
    """Each standardized column's mean under random weights, up to sign, over its penalty."""
    problem, rows = scaling.problem, scaling.problem.rows
    jitter = np.random.default_rng(seed).random(len(rows))
    rows = replace(rows, weights=jitter if rows.weights is None else jitter * rows.weights)
    prints = column_sums(rows, origin)[0]
    prints /= training_weights(rows, origin.round).sum(axis=1, keepdims=True)
    prints -= scaling.mean
    prints *= scaling.scale
    prints *= np.divide(
        1, problem.columns.l1, out=0 * problem.columns.l1, where=problem.columns.l1 > 0
    )
    prints[:, problem.missing] = 0
    # A sign limit tells a column from its negative, and from a free twin. Other limits add up.
    lower, upper = problem.columns.lower, problem.columns.upper
    free, signed = np.isinf(lower) & np.isinf(upper), np.isinf(lower) ^ np.isinf(upper)
    signed &= (lower == 0) | (upper == 0)
    if free.all():
        return np.abs(prints, out=prints)
    marked = 4 + np.where(upper == 0, -prints, prints)
    return np.where(free, np.abs(prints), marked * (signed & (prints != 0)))


def _any_alike(scaling: Scaling) -> bool:
    """Whether two rarely used columns have the same standardized mean, as twins would."""
    means = np.sort(np.abs(scaling.mean * scaling.scale), axis=1)
    rare = (means > 1e-9) & (means < np.sqrt(_RARE / scaling.count[:, None]))
    return bool((rare[:, 1:] & (means[:, 1:] - means[:, :-1] < 1e-13)).any())


def drop_twins(scaling: Scaling, origin: Origin) -> None:
    """Keep each model from using a column that equals an earlier one with the same penalty."""
    problem, penalty = scaling.problem, scaling.problem.columns
    lasso = penalty.l1_ratio == 1 and penalty.groups is None
    if not (lasso and problem.centred and problem.shards.in_memory and _any_alike(scaling)):
        return
    prints = thread_map(partial(_fingerprints, scaling, origin), range(2), origin.workers)
    for scale, first, second in zip(scaling.scale, *prints, strict=True):
        order = np.argsort(first)
        order = order[first[order] > 1e-9]
        gaps = np.abs(np.diff([first[order], second[order]], prepend=-1)).max(axis=0)
        earliest = np.minimum.reduceat(order, np.flatnonzero(gaps > 1e-13))
        kept = scale[earliest]
        scale[order] = 0
        scale[earliest] = kept
