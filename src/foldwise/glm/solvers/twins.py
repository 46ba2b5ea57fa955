"""Columns that a model's training rows cannot tell apart.

Two rare words that occur in the same training row are one column once standardized. The lasso may
share their coefficient in any way, yet held-out rows tell the ways apart: on word counts, by a
third of a standard error. Leaving out all but the first makes the answer unique.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm import matrix
from foldwise.glm.moments import Origin, column_sums, training_weights
from foldwise.glm.scaling import Scaling
from foldwise.parallel import thread_map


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
    return np.abs(prints, out=prints)


def later_twins(scaling: Scaling, origin: Origin) -> Bools:
    """By model: the columns that equal an earlier one, with the same lasso penalty."""
    problem, penalty = scaling.problem, scaling.problem.columns
    twins = np.zeros(scaling.scale.shape, bool)
    lasso = penalty.l1_ratio == 1 and penalty.groups is None and not penalty.limited
    # Only columns that repeat a value can differ in held-out rows alone without being copies.
    discrete = (matrix.dense(problem.rows.X[:16]) == problem.centre).sum(axis=0) > 1
    if not (lasso and problem.centred and discrete.any()):
        return twins
    prints = thread_map(partial(_fingerprints, scaling, origin), range(2), origin.workers)
    for later, first, second in zip(twins, *prints, strict=True):
        order = np.argsort(first)
        order = order[first[order] > 1e-9]
        differs = (np.diff(first[order], prepend=-1) > 1e-13) | (
            np.abs(np.diff(second[order], prepend=-1)) > 1e-13
        )
        later[order] = True
        later[np.minimum.reduceat(order, np.flatnonzero(differs))] = False
    return twins
