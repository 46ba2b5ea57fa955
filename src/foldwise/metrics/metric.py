"""A metric: a way to score predictions, and the direction in which it improves.

Rows lie along the last axis, and C candidates are scored at once:

    truth (n,)      predictions (C, n)      one response; or two classes and P(second class)
    truth (K, n)    predictions (C, K, n)   several responses; or indicators and probabilities
    truth (4, n)    predictions (C, n)      start, stop, event, stratum; and risk scores
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.arrays import Array, Floats
from foldwise.errors import InputError


class Metric:
    """A score of your own, such as `Metric("median error", f, higher_is_better=False)`.

    `function(truth, prediction)` gets the held-out response and what the model's `predict` gives
    for it, and returns one number. With weights it also gets `sample_weight=`.
    `probabilities=True` asks a classifier for its probabilities instead of its classes.
    """

    is_rate = False
    is_row_mean = False
    is_built_in = False

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        higher_is_better: bool,
        probabilities: bool = False,
    ) -> None:
        if not isinstance(name, str) or not callable(function):
            raise InputError(
                "A metric is a name and a function of (truth, prediction), in that order: "
                "Metric('my loss', function, higher_is_better=False)."
            )
        self.name = self.label = name
        self.function = function
        self.higher_is_better = bool(higher_is_better)
        self.probabilities = probabilities

    def __repr__(self) -> str:
        return f"Metric({self.name!r}, higher_is_better={self.higher_is_better})"

    def score_many(self, truth: Array, predictions: Array, weights: Floats | None = None) -> Floats:
        """One score for each candidate, or NaN where it is undefined."""
        if weights is not None and not weights.all():
            # A row of no weight is a deleted row, even if its loss is infinite.
            kept = weights > 0
            truth, predictions, weights = truth[..., kept], predictions[..., kept], weights[kept]
        if truth.shape[-1] == 0:
            return np.full(len(predictions), np.nan)
        return self._score(truth, predictions, weights)

    def row_losses(self, truth: Array, predictions: Array) -> Floats:
        """The (C, n) losses whose weighted mean is the score."""
        raise InputError(
            f"{self.name!r} is not a mean over rows. "
            "Use mse, mae, deviance, brier, class or accuracy."
        )

    def _score(self, truth: Array, predictions: Array, weights: Floats | None) -> Floats:
        options = {} if weights is None else self._weight_option(weights)
        # Copies, because the function may write to its arguments.
        scores = [self.function(truth.T.copy(), each.T.copy(), **options) for each in predictions]
        if any(score is None or np.size(score) != 1 for score in scores):
            raise InputError(
                f"The metric {self.name!r} did not return one number. "
                "Return a summary of all the rows, such as their mean."
            )
        return np.array(scores, dtype=float).reshape(len(predictions))

    def _weight_option(self, weights: Floats) -> dict[str, Floats]:
        try:
            inspect.signature(self.function).bind_partial(sample_weight=weights)
        except TypeError:
            raise InputError(
                f"There are weights, but the metric {self.name!r} cannot take them. "
                "Give its function a third argument named sample_weight."
            ) from None
        return {"sample_weight": weights.copy()}


class BuiltIn(Metric):
    """A metric whose `function(truth, predictions, weights)` scores all candidates at once."""

    is_built_in = True

    def __init__(
        self, name: str, label: str, function: Callable[..., Floats], *, higher: bool = False
    ) -> None:
        super().__init__(name, function, higher_is_better=higher)
        self.label = label

    def _score(self, truth: Array, predictions: Array, weights: Floats | None) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            scores: Floats = self.function(truth, predictions, weights)
        return scores


class RowMean(BuiltIn):
    """The weighted mean of `function(truth, predictions)`, which gives one loss per row."""

    is_row_mean = True

    def row_losses(self, truth: Array, predictions: Array) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            losses: Floats = self.function(truth, predictions)
        return losses

    def _score(self, truth: Array, predictions: Array, weights: Floats | None) -> Floats:
        return row_mean(self.row_losses(truth, predictions), weights)


class Rate(RowMean):
    """A share of the rows, whose standard error cannot be below the binomial one."""

    is_rate = True


def row_mean(values: Array, weights: Floats | None) -> Floats:
    """The weighted mean along the last axis. Identical candidates get identical means."""
    if weights is None:
        return np.asarray(values.sum(axis=-1) / values.shape[-1])
    return np.asarray(np.einsum("...n,n->...", values, weights) / weights.sum())
