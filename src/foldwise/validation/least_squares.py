"""The hat matrix of least squares and ridge: leave-one-out, and degrees of freedom."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from foldwise.arrays import Floats
from foldwise.validation.models import Candidate, final_step
from foldwise.validation.sample import Sample

# Past this leverage, dividing by 1 - h loses too many digits, and the row is really refitted.
_MAX_LEVERAGE = 1 - 1e-6


class Smoother(NamedTuple):
    """The fit to all rows, rows by responses, and the diagonal of its hat matrix."""

    fitted: Floats
    leverage: Floats


def is_least_squares(model: Any) -> bool:
    last = final_step(model)
    is_known = type(last) in (LinearRegression, Ridge)
    return is_known and not last.positive and np.ndim(getattr(last, "alpha", 0)) == 0


def smoother(model: Any, sample: Sample) -> Smoother:
    """H = X (X'WX + alpha I)^-1 X'W for a fitted model, whose intercept is not penalized."""
    X = sample.features(np.arange(len(sample)))
    while hasattr(model, "steps"):
        X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
    X = np.asarray(X.toarray() if hasattr(X, "toarray") else X, dtype=float)
    y = sample.y.reshape(len(sample), -1).astype(float)
    w = sample.all_weights()
    share = w / w.sum() if model.fit_intercept else np.zeros(len(y))
    X, centre = X - share @ X, share @ y
    root = np.sqrt(w)[:, None]
    left, singular, right = np.linalg.svd(root * X, full_matrices=False)
    kept = singular > singular[0] * max(X.shape) * np.finfo(float).eps
    left, singular, right = left[:, kept], singular[kept], right[kept]
    gain = singular / (singular**2 + getattr(model, "alpha", 0))
    coef = right.T @ (gain[:, None] * (left.T @ (root * (y - centre))))
    return Smoother(centre + X @ coef, share + left**2 @ (singular * gain))


def leave_one_out(candidate: Candidate, sample: Sample) -> tuple[Floats, Floats] | None:
    """The fit to all rows, and each row's prediction from the others: y - e / (1 - h).

    Rows that need a real refit are NaN. None means that the shortcut does not apply.
    """
    if not _has_fixed_columns(candidate.template) or hasattr(sample.X, "toarray"):
        return None
    try:
        model = candidate.fit(sample, sample.counted())
        own = np.asarray(model.predict(sample.features(np.arange(len(sample)))))
    except Exception:  # The refits will meet the same error, and report it with their fold.
        return None
    fitted, leverage = smoother(model, sample)
    y = sample.y.reshape(fitted.shape)
    # An iterative solver, or one that drops small singular values, is not this linear smoother.
    tolerance = 1e-4 if own.dtype == np.float32 else 1e-7
    if np.abs(own.reshape(y.shape) - fitted).max() > tolerance * y.std():
        return None
    room = np.where(leverage < _MAX_LEVERAGE, 1 - leverage, np.nan)
    held_out = y - (y - fitted) / room[:, None]
    return fitted.reshape(sample.y.shape), held_out.reshape(sample.y.shape)


def _has_fixed_columns(model: Any) -> bool:
    """Whether leaving out a row can change nothing but the last step's coefficients."""
    if type(model) is not Pipeline:
        return not hasattr(model, "steps") and is_least_squares(model)
    *earlier, last = (step for _, step in model.steps)
    if hasattr(last, "steps") or not is_least_squares(last):
        return False
    powers = [step for step in earlier if type(step) is PolynomialFeatures]
    scalers = [step for step in earlier if type(step) is StandardScaler]
    # Scaling learns from the rows, but cannot move least squares on a complete polynomial.
    ignores_scaling = (
        type(last) is LinearRegression
        and last.fit_intercept
        and len(powers) <= 1
        and all(np.ndim(step.degree) == 0 for step in powers)
    )
    return len(powers) + len(scalers) == len(earlier) and (ignores_scaling or not scalers)
