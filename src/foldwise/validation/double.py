"""Double cross-validation (Mosier 1951): fit each half of a sample, and predict the other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression

from foldwise.errors import InputError
from foldwise.metrics import METRICS
from foldwise.validation.double_result import DoubleValidation, Equation
from foldwise.validation.experiment import Experiment, MetricLike, resolve_metrics
from foldwise.validation.findings import leaks
from foldwise.validation.models import Candidate
from foldwise.validation.ordinary import LeastSquares
from foldwise.validation.result import validate_all
from foldwise.validation.sample import Sample, gather, is_frame


def double_cv(
    X: Any,
    y: Any,
    *,
    estimator: Any = None,
    folds: Any = None,
    metric: MetricLike | Sequence[MetricLike] | None = None,
    seed: int = 0,
    repeats: int = 1,
    groups: Any = None,
    weights: Any = None,
    name: str | None = None,
    feature_names: Sequence[str] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> DoubleValidation:
    """Fit an equation on each half, and correlate its predictions with the other half's criterion.

    The model is least squares unless an `estimator` is given; a frame's text columns are then
    coded, and its gaps filled from the fitted half. The halves are random, or the two labels in
    `folds`. `repeats` shows how much the result depends on the split. `metric` adds scores of your
    choice. The other options are those of `cross_validate`.
    """
    sample, folds = gather(X, y, weights, groups, 2 if folds is None else folds)
    if sample.y.ndim != 1 or sample.y.dtype.kind not in "bfiu":
        raise InputError(
            "Double cross-validation correlates predictions with one numeric criterion. "
            "Code two classes as 0 and 1, or use cross_validate."
        )
    sample, found = replace(sample, y=sample.y.astype(float)), leaks(sample)
    names = [str(name) for name in sample.X.columns] if is_frame(sample.X) else None
    if estimator is None:
        if gap := sample.first_gap():
            raise InputError(f"{gap} Correct it, or pass a data frame to have gaps filled.")
        (sample, names), estimator = _as_numbers(sample), LeastSquares()
        name = name or "Least squares"
    model = Candidate.of(estimator, sample, seed, name)
    experiment = Experiment.design(
        [model],
        sample,
        ["correlation", "r2", *resolve_metrics(metric)],
        folds,
        seed=seed,
        repeats=repeats,
        train_score=True,
        describe=_equation,
    )
    if (
        experiment.plan.assignments is None
        or experiment.plan.n_splits != 2 * experiment.plan.se_repeats
    ):
        raise InputError(
            f"Double cross-validation needs two halves, not {experiment.plan.description}. "
            "Leave out folds, or give each row one of two labels."
        )
    validation = validate_all(experiment, n_jobs, progress)[0]
    if validation.failures:
        raise InputError(f"Both halves are needed, but {validation.failures[0]}")
    names = _names(feature_names or names, validation.record.details[0])
    whole, r2 = _fit_all_rows(model, sample)
    return DoubleValidation(validation, names, [*validation.warnings, *found], whole, r2)


def _names(given: Sequence[str] | None, equation: Equation | None) -> list[str]:
    size = len(equation.coefficients) if equation else 0
    if equation and given is not None and len(given) != size:
        raise InputError(f"There are {len(given)} feature names for {size} columns. Give one each.")
    return [f"x{j}" for j in range(size)] if given is None else list(given)


def _as_numbers(sample: Sample) -> tuple[Sample, list[str] | None]:
    if not is_frame(sample.X):
        return sample, None
    from foldwise.tables import as_table, build_design

    design = build_design(as_table(sample.X))
    return replace(sample, X=design.X), list(design.encoding.feature_names)


def _equation(model: Any) -> Equation | None:
    """A Pipeline has none, because its coefficients belong to transformed columns."""
    coefficients = np.asarray(getattr(model, "coef_", None))
    if coefficients.ndim != 1 or hasattr(model, "predict_proba"):
        return None
    intercept = float(getattr(model, "intercept_", 0.0))
    return Equation(intercept, coefficients, int(getattr(model, "rank_", len(coefficients))))


def _fit_all_rows(model: Candidate, sample: Sample) -> tuple[Equation | None, float]:
    """The shrinkage formulas hold only for least squares with an intercept, on equal rows."""
    template = model.template
    is_plain = (
        type(template) is LinearRegression and template.fit_intercept and not template.positive
    )
    if sample.weights is not None or not (is_plain or isinstance(template, LeastSquares)):
        return None, np.nan
    rows = sample.counted()
    fitted = model.fit(sample, rows)
    predictions = fitted.predict(sample.features(rows))
    return _equation(fitted), float(METRICS["r2"].score_many(sample.y, predictions[None])[0])
