"""From the held-out scores of paths to one curve, and the choice of l1_ratio and gamma."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.curve import Curve, paired_difference
from foldwise.curve.selection import first_best, near_best
from foldwise.folds import FoldPlan
from foldwise.folds.plan import SplitSeries
from foldwise.glm import PathValidation
from foldwise.metrics import Metric

STANDINGS = ("l1_ratio", "lambda_min", "mean", "se", "n_predictors", "behind", "low", "high")


@dataclass(frozen=True)
class Tuning:
    """What cross-validation adds to a path. `candidates` has the `STANDINGS` of each l1_ratio."""

    curve: Curve
    gammas: Floats
    gamma_1se: float
    scheme: str
    candidates: Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Candidate:
    """A cross-validated path at one l1_ratio. `gammas` is the blend scored at each penalty."""

    validation: PathValidation
    curve: Curve
    gammas: Floats
    gamma_1se: float
    curves_by_gamma: dict[float, Curve]

    @property
    def l1_ratio(self) -> float:
        return self.validation.problem.penalty.l1_ratio

    @classmethod
    def of(cls, validation: PathValidation, plan: FoldPlan, metric: Metric) -> "Candidate":
        size = len(validation.lambdas)
        curves = {
            gamma: _curve(validation, plan, metric, np.full(size, position))
            for position, gamma in enumerate(validation.gammas)
        }
        if len(curves) == 1:
            return cls(validation, curves[1.0], np.ones(size), 1.0, curves)
        chosen, one_se = _best_blends(list(curves.values()))
        curve = _curve(validation, plan, metric, chosen)
        gammas = np.array(validation.gammas)
        return cls(validation, curve, gammas[chosen], float(gammas[one_se]), curves)


def best_candidate(candidates: Sequence[Candidate]) -> Candidate:
    """The one with the best score; if several tie, the nearest to the lasso."""
    if len(candidates) == 1:
        return candidates[0]
    ordered = sorted(candidates, key=lambda each: -each.l1_ratio)
    losses = [each.curve.sign * each.curve.mean[each.curve.best_index] for each in ordered]
    return ordered[int(first_best(np.array(losses)))]


def compare_candidates(candidates: Sequence[Candidate], best: Candidate) -> dict[str, list[Any]]:
    """Each l1_ratio at its own best penalty, and how far it is behind the best, fold by fold."""
    rows = [_standing(each, best.curve) for each in candidates]
    return dict(zip(STANDINGS, map(list, zip(*rows, strict=True)), strict=True))


def _standing(candidate: Candidate, best: Curve) -> tuple[Any, ...]:
    curve, index = candidate.curve, candidate.curve.best_index
    interval = None
    if curve is not best and curve.folds and best.folds:
        interval = paired_difference(
            best.folds.scores[:, best.best_index],
            curve.folds.scores[:, index],
            curve.folds.sizes,
            higher_is_better=curve.metric.higher_is_better,
            test_train_ratio=curve.folds.test_train_ratio,
        ).gain_interval
    return (
        candidate.l1_ratio,
        curve.best,
        float(curve.mean[index]),
        None if curve.se is None else float(curve.se[index]),
        int(candidate.validation.path().n_predictors[index]),
        abs(float(curve.mean[index] - best.mean[best.best_index])),
        *(interval or (None, None)),
    )


def _best_blends(curves: Sequence[Curve]) -> tuple[Ints, int]:
    """For each penalty, which of the curves (in descending gamma) to follow; and the one-SE one.

    Following the best gamma at each penalty gives one curve whose minimum and one-SE penalties are
    those over all (lambda, gamma). At the one-SE penalty the rule takes the largest gamma that is
    within its margin, which leaves both penalties where they are.
    """
    losses = np.array([np.where(c.eligible, c.sign * c.mean, np.inf) for c in curves]).T
    with np.errstate(invalid="ignore"):
        chosen: Ints = first_best(losses)
    best, gamma = divmod(int(first_best(losses.ravel())), len(curves))
    if (se := curves[gamma].se) is not None:
        simplest, gamma = np.argwhere(near_best(losses.ravel(), se[best]).reshape(losses.shape))[0]
        if simplest != best:
            chosen[simplest] = gamma
    return chosen, gamma


def _curve(validation: PathValidation, plan: FoldPlan, metric: Metric, blends: Ints) -> Curve:
    lambdas, each = validation.lambdas, np.arange(len(blends))
    context: dict[str, Any] = {
        "n_rows": plan.n_rows,
        "n_predictors": validation.path().n_predictors,
        "eligible": validation.converged,
    }
    if validation.pooled_scores is not None:
        pooled = validation.pooled_scores[blends, each]
        return Curve.from_summary(lambdas, pooled, None, metric, pooled=True, **context)
    return Curve.from_folds(
        lambdas,
        validation.fold_scores[blends, :, each].T,
        metric,
        validation.fold_weights,
        repeats=plan.se_repeats if isinstance(plan, SplitSeries) else plan.repeats,
        test_train_ratio=plan.test_train_ratio,
        fold_names=plan.names,
        **context,
    )
