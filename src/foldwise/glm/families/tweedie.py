"""Amounts whose variance is a power of their mean."""

import math
from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.errors import InputError
from foldwise.glm.families.base import log_or_zero
from foldwise.glm.families.log_link import LogLinkFamily


def _box_cox(log_ratio: Floats, exponent: float) -> Floats:
    """(ratio^exponent - 1) / exponent, which tends to log(ratio) as the exponent nears 0."""
    return np.expm1(exponent * log_ratio) / exponent if exponent else log_ratio


@dataclass(frozen=True)
class Tweedie(LogLinkFamily):
    """Tweedie regression with the log link. Powers between 1 and 2 suit amounts with zeros."""

    power: float = 1.5

    name = "tweedie"
    needs = "a response of zero or more, and above zero if its power is 2 or more"

    def __post_init__(self) -> None:
        if not 1 <= self.power < math.inf:
            raise InputError(
                f"The Tweedie power is {self.power}, but must be 1 or more. "
                "Claim amounts usually take a power between 1 and 2."
            )
        object.__setattr__(self, "power", float(self.power))

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        low, high = 1 - self.power, 2 - self.power
        log_y = log_or_zero(y)
        log_ratio = eta - log_y
        positive = np.exp(high * log_y) * (_box_cox(log_ratio, high) - _box_cox(log_ratio, low))
        return np.asarray(
            2 * (np.where(y > 0, positive, np.exp(high * eta) / high) if high > 0 else positive)
        )

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        return np.asarray(np.exp((2 - self.power) * eta) - y * np.exp((1 - self.power) * eta))

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        expected = np.exp((2 - self.power) * eta)
        observed = expected - (self.power - 1) * self.gradient(y, eta)
        # Past a power of 2 the loss is not convex where y is far below its mean.
        return np.asarray(observed if self.power <= 2 else np.maximum(observed, expected / 10))

    def accepts(self, y: Floats) -> Bools:
        return y >= 0 if self.power < 2 else y > 0
