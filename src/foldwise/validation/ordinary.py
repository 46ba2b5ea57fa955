"""Ordinary least squares for tables as they come: gaps, redundant columns and any units."""

from typing import Any, Self

import numpy as np

from foldwise.arrays import Floats


class LeastSquares:
    """Gaps take the training mean. A column that earlier ones determine gets coefficient 0.

    So of a factor's indicator columns the last is the baseline, and `rank_` counts the rest.
    """

    def fit(self, X: Any, y: Floats, sample_weight: Floats | None = None) -> Self:
        X = _dense(X)
        w = np.ones(len(X)) if sample_weight is None else sample_weight
        known = w @ ~np.isnan(X)
        self.means_ = w @ np.nan_to_num(X) / np.where(known > 0, known, 1)
        root, centre = np.sqrt(w), np.average(y, weights=w)
        centred = root[:, None] * np.nan_to_num(X - self.means_)
        norms = np.linalg.norm(centred, axis=0)
        varying = np.flatnonzero(norms > 1e-13 * np.abs(self.means_) * np.sqrt(w.sum()))
        scaled = centred[:, varying] / norms[varying]
        kept = _independent(scaled)
        solution = np.linalg.lstsq(scaled[:, kept], root * (y - centre))[0]
        self.coef_ = np.zeros(X.shape[1])
        self.coef_[varying[kept]] = solution / norms[varying[kept]]
        self.intercept_ = float(centre - self.means_ @ self.coef_)
        self.rank_ = len(kept)
        return self

    def predict(self, X: Any) -> Floats:
        X = _dense(X)
        return np.asarray(np.where(np.isnan(X), self.means_, X) @ self.coef_ + self.intercept_)


def _dense(X: Any) -> Floats:
    values = np.asarray(X.toarray() if hasattr(X, "toarray") else X, dtype=float)
    values = values.reshape(len(values), -1)
    if np.isinf(values).any():
        raise ValueError(
            f"column {np.isinf(values).any(axis=0).argmax()} of X has an infinite value"
        )
    return values


def _independent(columns: Floats) -> list[int]:
    """Of unit columns, those that lie outside the span of the ones before them."""
    reduced = np.asarray(np.linalg.qr(columns, mode="r"))
    kept = []
    for j in range(reduced.shape[1]):
        length = np.linalg.norm(reduced[:, j])
        if length > 1e-7:
            direction = reduced[:, j] / length
            reduced[:, j:] -= np.outer(direction, direction @ reduced[:, j:])
            kept.append(j)
    return kept
