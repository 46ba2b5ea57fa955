"""Several classes, with the softmax link. The response has one line of shares per class."""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.families.base import Family, log_or_zero


@dataclass(frozen=True)
class Multinomial(Family):
    """Multinomial logistic regression. If `grouped`, a predictor serves all classes or none."""

    grouped: bool = False

    name = "multinomial"
    link_name = "softmax"
    overparameterised = True
    metrics = ("deviance", "class", "accuracy", "brier", "mse", "rmse", "mae")
    needs = "classes, or proportions from 0 to 1"

    def mean(self, eta: Floats) -> Floats:
        shares: Floats = eta - eta.max(axis=-2, keepdims=True)
        np.exp(shares, out=shares)
        shares /= shares.sum(axis=-2, keepdims=True)
        return shares

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        shifted = eta - eta.max(axis=-2, keepdims=True)
        log_mean = shifted - np.log(np.exp(shifted).sum(axis=-2, keepdims=True))
        deviance: Floats = 2 * y * (log_or_zero(y) - log_mean)
        return deviance

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        residual = self.mean(eta)
        residual -= y
        return residual

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        mean = self.mean(eta)
        return mean * (1 - mean)

    def row_hessians(self, y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        mean = self.mean(eta)
        return mean * weights, mean * np.sqrt(weights)

    def accepts(self, y: Floats) -> Bools:
        return (y >= 0) & (y <= 1)

    def kinds(self, y: Floats) -> Floats:
        return y

    def identify(self, intercepts: Floats, coefs: Floats, lasso: Bools, free: Bools) -> None:
        """Adding one number to every class changes no probability, so centre what is left open.

        An unpenalised column is centred on its mean. The lasso fixes a column's level only to
        between the two middle classes, so with an even number of them it is put half way.
        """
        intercepts -= intercepts.mean(axis=-1, keepdims=True)
        coefs -= free * coefs.mean(axis=-2, keepdims=True)
        if not self.grouped and coefs.shape[-2] % 2 == 0:
            coefs -= lasso * np.median(coefs, axis=-2, keepdims=True)
