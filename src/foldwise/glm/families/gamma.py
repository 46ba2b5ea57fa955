"""Positive amounts whose SD is proportional to their mean."""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.families.log_link import LogLinkFamily


@dataclass(frozen=True)
class Gamma(LogLinkFamily):
    """Gamma regression with the log link."""

    name = "gamma"
    needs = "a response above zero (a Tweedie family allows zeros)"

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        log_ratio = np.log(y) - eta
        return np.asarray(2 * (np.exp(log_ratio) - 1 - log_ratio))

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        return 1 - y / np.exp(eta)

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        return y / np.exp(eta)

    def accepts(self, y: Floats) -> Bools:
        return y > 0
