"""What the families for counts and amounts share."""

from collections.abc import Sequence

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.families.base import Family


class LogLinkFamily(Family):
    """A response that is never negative, with a mean of exp(eta)."""

    link_name = "log"
    effect_name = "relativity"
    needs = "a response of zero or more"

    def mean(self, eta: Floats) -> Floats:
        return np.exp(eta)

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def accepts(self, y: Floats) -> Bools:
        return y >= 0

    def kinds(self, y: Floats) -> Floats:
        return y

    def kind_names(self, classes: Sequence[str] | None, count: int) -> list[str]:
        return ["responses above zero"]
