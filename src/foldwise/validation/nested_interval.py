"""The nested cross-validation interval of Bates, Hastie and Tibshirani (2024).

Fold scores are correlated, so their SE is too small when rows are few or predictors many. Within
each training set, cross-validation is run again and its estimate checked against the fold that it
never saw. That measures the error of a cross-validation estimate directly.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from statistics import NormalDist

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.errors import InputError
from foldwise.folds.plan import Split, SplitSeries
from foldwise.validation.experiment import Experiment
from foldwise.validation.result import Validation
from foldwise.validation.running import run
from foldwise.validation.sample import mean_and_variance


@dataclass(frozen=True)
class NestedInterval:
    """An interval for the error on new data of the model that is fitted to all rows."""

    estimate: float
    se: float
    low: float
    high: float
    level: float


def check_interval(experiment: Experiment, level: float) -> None:
    plan, metric = experiment.plan, experiment.metrics[0]
    if not 0 < level < 1:
        raise InputError(f"level is {level}. Give a number between 0 and 1, such as 0.95.")
    if not metric.is_row_mean:
        raise InputError(
            f"The nested interval needs a mean over rows, which {metric.name!r} is not. "
            "Use mse, mae, deviance, brier, class or accuracy."
        )
    if plan.assignments is not None and plan.n_splits >= 3 * plan.repeats:
        (rows, splits), units = experiment.held_out, experiment.sample.units()
        counted = np.isin(rows, experiment.sample.counted())
        present = np.unique(splits[counted] * plan.n_rows + units[rows[counted]]) // plan.n_rows
        if np.bincount(present, minlength=plan.n_splits).min() >= 2:
            return
    raise InputError(
        "The nested interval needs at least 3 folds that share out all the rows, each with at "
        "least 2 rows or groups. Use folds=5."
    )


def nested_interval(
    outer: Validation, level: float, n_jobs: int | None, progress: bool | None
) -> NestedInterval:
    """Leaving out folds j and k serves both j inside k and k inside j, so each pair is fit once."""
    experiment, plan = outer.experiment, outer.experiment.plan
    assert plan.assignments is not None
    n_folds = plan.n_splits // plan.repeats
    pairs = [(r, *pair) for r in range(plan.repeats) for pair in combinations(range(n_folds), 2)]
    make_split = partial(_without_pair, plan.assignments, pairs)
    inner = replace(
        experiment,
        plan=SplitSeries(plan.n_rows, len(pairs), make_split, "pairs of folds"),
        metrics=experiment.metrics[:1],
        train_score=False,
        describe=None,
    )
    record = run(inner, n_jobs, progress)[0]
    if failures := [*outer.failures, *record.failures]:
        raise InputError(f"The nested interval needs every fit, but {failures[0]}")

    # losses[r, k, i]: row i's loss without fold k and without its own fold, which may be k.
    losses = np.empty((plan.repeats, n_folds, plan.n_rows))
    rows, splits = experiment.held_out
    losses[splits // n_folds, splits % n_folds, rows] = outer.row_losses()
    rows, splits = inner.held_out
    repeat, j, k = np.array(pairs)[splits].T
    losses[repeat, j + k - plan.assignments[repeat, rows], rows] = Validation(
        inner, record
    ).row_losses()

    sample = experiment.sample
    estimate, se = _combine(losses, plan.assignments, sample.all_weights(), sample.units())
    margin = NormalDist().inv_cdf((1 + level) / 2) * se
    # A loss is never negative, and a rate is never above 1.
    top = 1 if outer.metric.is_rate else np.inf
    centre, low, high = np.clip([estimate, estimate - margin, estimate + margin], 0, top).tolist()
    return NestedInterval(centre, se, low, high, level)


def _combine(losses: Floats, folds: Ints, weights: Floats, units: Ints) -> tuple[float, float]:
    repeats, n_folds, _ = losses.shape
    is_outer = folds[:, None, :] == np.arange(n_folds)[:, None]
    outer_weights, inner_weights = is_outer * weights, ~is_outer * weights
    excess = []
    for split in np.ndindex(repeats, n_folds):
        outer_mean, noise = mean_and_variance(losses[split], outer_weights[split], units)
        inner_mean = np.average(losses[split], weights=inner_weights[split])
        excess.append((inner_mean - outer_mean) ** 2 - noise)
    se = np.sqrt(max(0.0, float(np.mean(excess))) * (n_folds - 1) / n_folds)

    # Each unit is scored repeats * (K - 1) times on the inside, but is only one observation.
    copies = np.arange(repeats * n_folds)[:, None] * (units.max() + 1) + units
    inner, variance = mean_and_variance(losses.ravel(), inner_weights.ravel(), copies.ravel())
    naive = np.sqrt(variance * repeats * (n_folds - 1))
    bias = (1 + (n_folds - 2) / n_folds) * (inner - np.average(losses, weights=outer_weights))
    return float(inner - bias), float(np.clip(se, naive, np.sqrt(n_folds) * naive))


def _without_pair(assignments: Ints, pairs: list[tuple[int, int, int]], index: int) -> Split:
    repeat, j, k = pairs[index]
    held_out = (assignments[repeat] == j) | (assignments[repeat] == k)
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
