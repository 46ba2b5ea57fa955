"""Counts whose variance equals their mean."""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Floats
from foldwise.glm.families.base import log_or_zero
from foldwise.glm.families.log_link import LogLinkFamily


@dataclass(frozen=True)
class Poisson(LogLinkFamily):
    """Poisson regression."""

    name = "poisson"

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (np.exp(eta) - y * eta + y * (log_or_zero(y) - 1))

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        residual = np.exp(eta)
        residual -= y
        return residual

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        return np.exp(eta)
