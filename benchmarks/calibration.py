"""How often the reading claims an improvement, on pure noise and on a real signal.

Run `python benchmarks/calibration.py`. It exits with status 1 if a rate misses its target.
"""

import argparse
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import foldwise as fw
from foldwise.arrays import Floats
from foldwise.display import Table, to_text

N_ROWS, N_PREDICTORS, N_FOLDS = 100, 20, 10
MOST_FALSE_CLAIMS, LEAST_POWER = 0.05, 0.45


class Scenario(NamedTuple):
    family: str
    metric: str
    slope: float  # Of each of the first two predictors.


SCENARIOS = [
    Scenario("gaussian", "mse", 0),
    Scenario("binomial", "deviance", 0),
    Scenario("binomial", "class", 0),
    Scenario("binomial", "auc", 0),
    Scenario("gaussian", "mse", 0.5),
]


def data_sets(scenario: Scenario, count: int) -> Iterator[tuple[Floats, Floats]]:
    """Standard normal predictors, with unit normal noise or a fair coin."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(N_ROWS, N_PREDICTORS))
        y = scenario.slope * (X[:, 0] + X[:, 1]) + rng.normal(size=N_ROWS)
        yield X, (y > 0).astype(float) if scenario.family == "binomial" else y


def claims(scenario: Scenario, count: int) -> tuple[float, float]:
    """The share of curves that claim to improve: with their fold scores, and from bars alone."""
    paired = bars = 0
    for X, y in data_sets(scenario, count):
        curve = fw.cv_glm(X, y, family=scenario.family, metric=scenario.metric, folds=N_FOLDS).curve
        summary = fw.Curve.from_summary(curve.values, curve.mean, curve.se, curve.metric)
        paired += curve.read().improves
        bars += summary.read().improves
    return paired / count, bars / count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=1000, help="for each scenario")
    count = parser.parse_args().data_sets
    rows, missed = [], False
    for scenario in SCENARIOS:
        paired, bars = claims(scenario, count)
        met = paired >= LEAST_POWER if scenario.slope else paired <= MOST_FALSE_CLAIMS
        missed |= not met
        data = f"two slopes of {scenario.slope}" if scenario.slope else "noise"
        shares = (paired, math.sqrt(paired * (1 - paired) / count), bars)
        rows.append(
            [data, scenario.metric, *(f"{x:.1%}" for x in shares), "met" if met else "missed"]
        )
    columns = ["data", "metric", "improves", "its SE", "from bars alone", "target"]
    print(to_text([Table(columns, rows, f"{count:,} data sets each")]))
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
