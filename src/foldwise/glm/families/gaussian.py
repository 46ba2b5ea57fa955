"""Squared error, for one response or several."""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Floats
from foldwise.glm.families.base import Family


class _SquaredError(Family):
    link_name = "identity"
    default_metric = "mse"
    quadratic = True

    def mean(self, eta: Floats) -> Floats:
        return eta

    def link(self, mean: Floats) -> Floats:
        return mean

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        return (eta - y) ** 2

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        return eta - y

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        return np.ones_like(eta)


@dataclass(frozen=True)
class Gaussian(_SquaredError):
    """Least squares."""

    name = "gaussian"

    def penalty_scales(self, spread: Floats) -> tuple[Floats, Floats]:
        # On glmnet's scale the ridge term is divided by the SD of the response.
        return spread[:, 0], np.ones_like(spread)


@dataclass(frozen=True)
class MultiGaussian(_SquaredError):
    """Least squares for several responses that share their predictors."""

    standardize_response: bool = False

    name = "mgaussian"
    metrics = ("deviance", "mse", "rmse", "mae")
    grouped = True

    def penalty_scales(self, spread: Floats) -> tuple[Floats, Floats]:
        return np.ones(len(spread)), spread if self.standardize_response else np.ones_like(spread)
