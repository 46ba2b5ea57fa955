"""Proportional hazards. The response has four lines: start, stop, event and stratum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.errors import unknown_name
from foldwise.glm.families.base import Family

if TYPE_CHECKING:
    from foldwise.glm.families.survival_times import SurvivalTimes


def _lines(eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """eta as lines of float64, and the weights as one line or as many."""
    n_rows = eta.shape[-1]
    shared = np.broadcast_to(
        weights, eta.shape if weights.size > n_rows else (*weights.shape[:-1], n_rows)
    )
    return np.ascontiguousarray(eta.reshape(-1, n_rows), float), np.array(
        shared, float, order="C"
    ).reshape(-1, n_rows)


@dataclass(frozen=True)
class Cox(Family):
    """Cox regression, with "efron" or "breslow" ties.

    Rows meet in risk sets, so the loss is no sum over them: the elementwise methods take every
    row at once, with unit weights.
    """

    ties: str = "efron"

    name = "cox"
    link_name = "log"
    effect_name = "hazard ratio"
    metrics = ("deviance", "cindex")
    needs = "each stop time after its start, and an event indicator of 0 or 1"
    separable = False
    has_intercept = False

    def __post_init__(self) -> None:
        if self.ties not in ("efron", "breslow"):
            raise unknown_name("tie method", self.ties, ("efron", "breslow"))

    def mean(self, eta: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(eta)

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        """An equal share of the total for each row."""
        total = self.total_deviance(self.prepare(y, float), eta, np.ones(1))
        return np.broadcast_to(total[..., None, None] / y.shape[1], eta.shape).copy()

    def gradient(self, y: Floats, eta: Floats) -> Floats:
        return self.residuals(self.prepare(y, float), eta, np.ones(1))

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        return self.row_hessians(self.prepare(y, float), eta, np.ones(1))[0]

    def accepts(self, y: Floats) -> Bools:
        start, stop, event, stratum = y
        ordered = (start < stop) & np.isfinite(stop)
        return np.stack([~np.isnan(start), ordered, (event == 0) | (event == 1), stratum >= 0])

    def kinds(self, y: Floats) -> Floats:
        return y[2:3]

    def kind_names(self, classes: Sequence[str] | None, count: int) -> list[str]:
        return ["events"]

    def n_outputs(self, y: Floats) -> int:
        return 1

    def prepare(self, y: Floats, dtype: type) -> "SurvivalTimes":
        from foldwise.glm.families.survival_times import SurvivalTimes

        return SurvivalTimes.of(y)

    def row_hessians(self, y: "SurvivalTimes", eta: Floats, weights: Floats) -> tuple[Floats, None]:
        """The expected events of each row: a diagonal that bounds the Hessian from above."""
        lines, weights = _lines(eta, weights)
        expected = y.expected(y.risk(lines, weights)[0], weights, self.ties == "efron")[0]
        return expected.reshape(eta.shape), None

    def residuals(self, y: "SurvivalTimes", eta: Floats, weights: Floats) -> Floats:
        lines, weights = _lines(eta, weights)
        risk = y.risk(lines, weights)[0]
        return y.expected(risk, weights, self.ties == "efron", True)[0].reshape(eta.shape)

    def hessian(self, y: "SurvivalTimes", eta: Floats, weights: Floats, design: Floats) -> Floats:
        """The Hessian in the coefficients of `design`, for one linear predictor.

        It is the covariance of x within each risk set, summed over the events. That is exact for
        Breslow's ties, and close enough to steer by for Efron's.
        """
        lines, weights = _lines(eta, weights)
        risk = y.risk(lines, weights)[0]
        expected, hazards = y.expected(risk, weights, efron=False)
        rooted = design * np.sqrt(expected.T).astype(design.dtype)
        means = y.at_risk(np.multiply(design.T, risk, order="C"))
        means *= np.sqrt(hazards) / np.sqrt(np.maximum(y.at_risk(risk), 1e-300))
        hessian: Floats = rooted.T @ rooted - means @ means.T
        return hessian

    def total_deviance(self, y: "SurvivalTimes", eta: Floats, weights: Floats) -> Floats:
        lines, weights = _lines(eta, weights)
        fitted = np.vecdot(weights * y.event, lines)
        deviance: Floats = 2 * (y.log_risk(lines, weights, self.ties == "efron") - fitted)
        return deviance.reshape(eta.shape[:-2])

    def baseline_hazard(
        self, y: Floats, eta: Floats, weights: Floats | None
    ) -> dict[int, tuple[Floats, Floats]]:
        """By stratum code: the event times, and the log cumulative hazard there at eta = 0."""
        times = self.prepare(y, float)
        lines, weights = _lines(eta.reshape(1, -1), np.ones(1) if weights is None else weights)
        risk, top = times.risk(lines, weights)
        jumps = times.expected(risk, weights, self.ties == "efron")[1][0]
        curves = {}
        for stratum in np.unique(y[3]):
            own = (times.strata == stratum) & (jumps > 0)
            curves[int(stratum)] = times.times[own], np.log(np.cumsum(jumps[own])) - top.item()
        return curves
