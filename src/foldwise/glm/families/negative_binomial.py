"""Counts with a variance of mean + mean^2 / theta."""

import math
from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Floats
from foldwise.errors import InputError
from foldwise.glm.families.base import log_or_zero
from foldwise.glm.families.log_link import LogLinkFamily


@dataclass(frozen=True)
class NegativeBinomial(LogLinkFamily):
    """Negative binomial regression with the log link and a known theta."""

    theta: float

    name = "negative_binomial"

    def __post_init__(self) -> None:
        if not 0 < self.theta < math.inf:
            raise InputError(
                f"The negative binomial's theta is {self.theta}, but must be finite and above 0. "
                "For an infinite theta, use the Poisson family."
            )
        object.__setattr__(self, "theta", float(self.theta))

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        growth = np.log1p(np.exp(eta) / self.theta) - np.log1p(y / self.theta)
        deviance: Floats = 2 * (y * (log_or_zero(y) - eta) + (y + self.theta) * growth)
        return deviance

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        mean = np.exp(eta)
        return (mean - y) / (1 + mean / self.theta)

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        mean = np.exp(eta)
        return np.asarray(mean * (1 + y / self.theta) / (1 + mean / self.theta) ** 2)
