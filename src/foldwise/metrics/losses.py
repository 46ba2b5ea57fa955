"""Losses per row, and the scores built on squared error. Shapes are those of `metric.py`."""

import numpy as np

from foldwise.arrays import Floats
from foldwise.metrics.metric import row_mean

# glmnet's bound, which keeps one confident mistake from deciding the whole curve.
PROBABILITY_FLOOR = 1e-5


def squared_error(truth: Floats, predictions: Floats) -> Floats:
    errors = predictions - truth
    return _sum_outputs(errors * errors)


def absolute_error(truth: Floats, predictions: Floats) -> Floats:
    return _sum_outputs(np.abs(predictions - truth))


def brier(truth: Floats, predictions: Floats) -> Floats:
    """Squared error per trial: a proportion y adds the y(1 - y) that varies within its row."""
    return squared_error(truth, predictions) + _sum_outputs((truth * (1 - truth))[None])


def correct(truth: Floats, predictions: Floats) -> Floats:
    """The share of each row that is in the predicted class. Ties go to the first class."""
    if truth.ndim == 1:
        return np.where(
            np.isnan(predictions), np.nan, np.where(predictions > 0.5, truth, 1 - truth)
        )
    share = truth[predictions.argmax(axis=1), np.arange(truth.shape[1])]
    return np.where(np.isnan(predictions).any(axis=1), np.nan, share)


def incorrect(truth: Floats, predictions: Floats) -> Floats:
    return 1 - correct(truth, predictions)


def class_deviance(truth: Floats, predictions: Floats) -> Floats:
    """2 sum_k y_k log(y_k / p_k)."""
    clipped = np.clip(predictions, PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR)
    if truth.ndim == 2:
        return 2 * _sum_outputs(_y_log_y(truth) - truth * np.log(clipped))
    other = 1 - truth
    if not (truth * other).any():  # Plain classes need one logarithm in place of two.
        return -2 * np.log(np.abs(other - clipped))
    fitted = truth * np.log(clipped) + other * np.log1p(-clipped)
    deviance: Floats = 2 * (_y_log_y(truth) + _y_log_y(other) - fitted)
    return deviance


def root_mean_squared_error(truth: Floats, predictions: Floats, weights: Floats | None) -> Floats:
    return np.sqrt(row_mean(squared_error(truth, predictions), weights))


def r_squared(truth: Floats, predictions: Floats, weights: Floats | None) -> Floats:
    """One less the squared error over that of these rows' own mean."""
    spread = row_mean(_centred(truth, weights) ** 2, weights).sum()
    return 1 - row_mean(squared_error(truth, predictions), weights) / (spread or np.nan)


def correlation(truth: Floats, predictions: Floats, weights: Floats | None) -> Floats:
    """Pearson's r, averaged over the responses if there are several."""
    y, fitted = _centred(truth, weights), _centred(predictions, weights)
    spread = np.sqrt(row_mean(y * y, weights)) * np.sqrt(row_mean(fitted * fitted, weights))
    r = np.clip(row_mean(y * fitted, weights) / np.where(spread > 0, spread, np.nan), -1, 1)
    mean: Floats = r.reshape(len(predictions), -1).mean(axis=1)
    return mean


def _centred(values: Floats, weights: Floats | None) -> Floats:
    shifted = values - values[..., :1]  # So that a constant becomes exactly zero.
    return shifted - row_mean(shifted, weights)[..., None]


def _sum_outputs(losses: Floats) -> Floats:
    return losses if losses.ndim == 2 else losses.sum(axis=1)


def _y_log_y(y: Floats) -> Floats:
    return y * np.log(np.where(y > 0, y, 1))
