"""The numbers behind the held-out diagnostics: calibration, lift and survival by risk."""

from typing import NamedTuple

import numpy as np

from foldwise.api.assessment import HeldOut
from foldwise.arrays import Floats, Ints


class Rates(NamedTuple):
    """One output per unit of exposure, which then counts in the weight."""

    actual: Floats
    predicted: Floats
    weights: Floats

    @classmethod
    def of(cls, rows: HeldOut, output: int = 0) -> "Rates":
        """Otherwise a plot would mostly show that a longer exposure has more events."""
        is_log = rows.family.link_name == "log"
        exposure = np.exp(rows.offset[output]) if is_log else np.ones_like(rows.weights)
        actual, predicted = rows.y[output], rows.predictions[output]
        return cls(actual / exposure, predicted / exposure, rows.weights * exposure)


def quantile_groups(values: Floats, weights: Floats, n_groups: int) -> Ints:
    """Groups of about equal weight, from the lowest values up. Equal values stay together."""
    rank = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(rank, weights)
    groups = (n_groups * (totals.cumsum() - totals / 2) / totals.sum()).astype(int)
    return np.asarray(np.unique(groups, return_inverse=True)[1][rank])


def calibration(rates: Rates, n_groups: int = 10) -> tuple[Floats, Floats, Floats]:
    """For each group by prediction: the mean prediction, the mean outcome, and the latter's SE."""
    group = quantile_groups(rates.predicted, rates.weights, n_groups)
    shares = rates.weights / np.bincount(group, rates.weights)[group]
    predicted, actual = (np.bincount(group, shares * each) for each in rates[1::-1])
    se = np.sqrt(np.bincount(group, (shares * (rates.actual - actual[group])) ** 2))
    return np.asarray(predicted, float), np.asarray(actual, float), se


def gains(rates: Rates) -> tuple[Floats, Floats]:
    """Taking rows from the highest prediction down: their share of the weight and the outcome."""
    rank = np.unique(-rates.predicted, return_inverse=True)[1]
    totals = (np.bincount(rank, rates.weights * each).cumsum() for each in (1, rates.actual))
    taken, caught = (np.append(0.0, total / (total[-1] or 1)) for total in totals)
    return taken, caught


def kaplan_meier(rows: HeldOut) -> tuple[Floats, Floats]:
    """The product-limit estimate, at each event time and at the end. Rows may enter late."""
    start, stop, event, _ = rows.y
    times = np.unique(np.append(stop[event > 0], stop.max()))

    def weight_before(ends: Floats) -> Floats:
        first = np.searchsorted(times, ends, side="right")
        return np.bincount(first, rows.weights, len(times) + 1).cumsum()[:-1]

    at_risk = weight_before(start) - weight_before(stop)
    events = np.bincount(np.searchsorted(times, stop), rows.weights * event, len(times))
    return times, np.cumprod(np.clip(1 - events / at_risk, 0, 1), dtype=float)
