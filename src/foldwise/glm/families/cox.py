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

# exp(eta) is taken relative to the largest; it stays a normal double down to about -700.
_DEEPEST = -600.0


def _lines(eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """eta and the weights as matching float64 lines, with eta at -inf where a row is absent."""
    weights = (
        np.broadcast_to(weights, eta.shape).reshape(-1, eta.shape[-1]).astype(float, order="C")
    )
    return np.where(weights > 0, eta.reshape(weights.shape), np.float64(-np.inf)), weights


def _risk(eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """weights * exp(eta - top), and top."""
    top = eta.max(axis=1, keepdims=True)
    risk = eta - top
    np.exp(np.maximum(risk, _DEEPEST, out=risk), out=risk)
    risk *= weights
    return risk, top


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
        expected = y.expected(_risk(lines, weights)[0], weights, self.ties == "efron")
        return expected.reshape(eta.shape), None

    def residuals(self, y: "SurvivalTimes", eta: Floats, weights: Floats) -> Floats:
        residuals = self.row_hessians(y, eta, weights)[0]
        residuals -= weights * y.event
        return residuals

    def hessian(self, y: "SurvivalTimes", eta: Floats, weights: Floats, design: Floats) -> Floats:
        """The exact Hessian in the coefficients of `design`, for one linear predictor.

        It is X' diag(expected) X less, for each event, W/m times the outer product of the mean x
        at risk, (A - f D) / (S - f S_D); A and D total risk * x over those at risk and the events.
        """
        lines, weights = _lines(eta, weights)
        risk, efron = _risk(lines, weights)[0], self.ties == "efron"
        left, share, fraction, _ = y.terms(risk, weights, efron)[:, 0]
        at_risk = np.maximum(y.at_risk(risk)[0], 1e-300)
        exposed = np.multiply(design.T, risk, order="C")
        means = y.at_risk(exposed) / at_risk, y.by_time(exposed[:, y.sets.event_row]) / at_risk
        share = share * (np.repeat(at_risk, np.diff(y.sets.first_event)) / left) ** 2
        a, b, c = y.by_time(share * fraction ** np.arange(3)[:, None])
        rooted = design * np.sqrt(y.expected(risk, weights, efron).T).astype(design.dtype)
        between = (a * means[0] - b * means[1]) @ means[0].T
        hessian: Floats = rooted.T @ rooted - between - (c * means[1] - b * means[0]) @ means[1].T
        return hessian

    def _log_risk_sums(
        self, y: "SurvivalTimes", lines: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """For each event, log(S - f S_D) over its value in a saturated model; and W/m.

        A risk set far below the largest eta has underflowed. It cannot hold any of the top rows,
        so it is summed again without them, for as many rounds as the spread of eta needs.
        """
        risk, top = _risk(lines, weights)
        left, share, fraction, tied = y.terms(risk, weights, self.ties == "efron")
        logs = np.log(left / (tied * (1 - fraction)))
        lost = logs < 0.8 * _DEEPEST
        logs += top
        while lost.any():
            lines = np.where(lines > top + _DEEPEST / 2, -np.inf, lines)
            risk, top = _risk(lines, weights)
            left = y.terms(risk, weights, self.ties == "efron")[0]
            again = np.log(left / (tied * (1 - fraction)))
            logs[lost] = (again + top)[lost]
            lost &= again < 0.8 * _DEEPEST
        return logs, share

    def total_deviance(self, y: "SurvivalTimes", eta: Floats, weights: Floats) -> Floats:
        lines, weights = _lines(eta, weights)
        with np.errstate(invalid="ignore"):
            logs, share = self._log_risk_sums(y, lines, weights)
        fitted = np.vecdot(weights * y.event, eta.reshape(lines.shape))
        deviance: Floats = 2 * (np.vecdot(share, logs) - fitted)
        return deviance.reshape(eta.shape[:-2])

    def baseline_hazard(
        self, y: Floats, eta: Floats, weights: Floats | None
    ) -> dict[int, tuple[Floats, Floats]]:
        """By stratum code: the event times, and the log cumulative hazard there at eta = 0."""
        times = self.prepare(y, float)
        lines, weights = _lines(eta.reshape(1, -1), np.ones(1) if weights is None else weights)
        risk, top = _risk(lines, weights)
        left, share = times.terms(risk, weights, self.ties == "efron")[:2, 0]
        jumps = times.by_time(share / left)
        curves = {}
        for stratum in np.unique(y[3]):
            own = (times.strata == stratum) & (jumps > 0)
            curves[int(stratum)] = times.times[own], np.log(np.cumsum(jumps[own])) - top.item()
        return curves
