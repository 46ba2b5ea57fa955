"""Cross-validating one model."""

from collections.abc import Sequence
from typing import Any

from foldwise.validation.experiment import Experiment, MetricLike
from foldwise.validation.models import Candidate
from foldwise.validation.result import Validation, validate_all
from foldwise.validation.sample import gather


def cross_validate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    folds: Any = 10,
    metric: MetricLike | Sequence[MetricLike] | None = None,
    seed: int = 0,
    repeats: int = 1,
    groups: Any = None,
    weights: Any = None,
    name: str | None = None,
    train_score: bool | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Validation:
    """Score any model with `fit` and `predict` on rows that it was not fitted to.

    `X` is an array, a sparse matrix or a data frame; with a frame, `y`, `weights`, `groups` and
    `folds` may name its columns. `metric` is one metric or a list: by default "mse", and for
    classes "deviance" ("class" if the model gives no probabilities). Weights reach both the fit
    and the score. `seed` draws the folds, and seeds a model whose `random_state` is None.
    `name` is what the summary calls the model. A training set of over 1,000 rows is scored on a
    part of it; `train_score=True` scores all of it, and False none. Without `n_jobs`, worker
    processes start only once the work proves long enough.
    """
    sample, folds = gather(X, y, weights, groups, folds)
    candidates = [Candidate.of(estimator, sample, seed, name)]
    experiment = Experiment.design(
        candidates, sample, metric, folds, seed=seed, repeats=repeats, train_score=train_score
    )
    return validate_all(experiment, n_jobs, progress)[0]
