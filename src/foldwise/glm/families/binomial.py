"""Two classes, with the logit link. The response is the share of the second class."""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.families.base import Family, log_or_zero


def _lesser_odds(eta: Floats) -> Floats:
    """The odds of the less likely class, which cannot overflow."""
    odds: Floats = np.abs(eta)
    return np.exp(np.negative(odds, out=odds), out=odds)


@dataclass(frozen=True)
class Binomial(Family):
    """Logistic regression."""

    name = "binomial"
    link_name = "logit"
    effect_name = "odds ratio"
    metrics = ("deviance", "auc", "class", "accuracy", "brier", "mse", "rmse", "mae")
    needs = "two classes, or proportions from 0 to 1"

    def mean(self, eta: Floats) -> Floats:
        against: Floats = np.negative(eta)
        with np.errstate(over="ignore"):
            np.exp(against, out=against)
        against += 1
        return np.reciprocal(against, out=against)

    def link(self, mean: Floats) -> Floats:
        return np.log(mean / (1 - mean))

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        saturated = y * log_or_zero(y) + (1 - y) * log_or_zero(1 - y)
        softplus = np.log1p(_lesser_odds(eta)) + eta * (eta > 0)
        deviance: Floats = 2 * (softplus - y * eta + saturated)
        return deviance

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        residual = self.mean(eta)
        residual -= y
        return residual

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        odds = _lesser_odds(eta)
        odds /= (odds + 1) ** 2
        return odds

    def accepts(self, y: Floats) -> Bools:
        return (y >= 0) & (y <= 1)

    def kinds(self, y: Floats) -> Floats:
        return np.concatenate([1 - y, y])
