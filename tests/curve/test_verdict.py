import numpy as np
import pytest

import foldwise as fw
from benchmarks.calibration import Scenario, claims

WOBBLE = np.resize([-0.1, 0.1], 10)[:, None]


@pytest.mark.parametrize(("best", "improves"), [(0.55, False), (0.75, True)])
def test_an_auc_must_beat_chance_and_not_only_the_empty_model(best, improves):
    scores = WOBBLE + np.array([0.4, best])
    reading = fw.Curve.from_folds([2, 1], scores, "auc", n_predictors=[0, 3]).read()
    assert reading.gain.clear
    assert reading.improves == improves
    assert ("not clearly above 0.5" in reading.level) != improves


def test_the_best_of_many_coin_flips_is_seldom_called_better():
    tables = np.random.default_rng(0).binomial(10, 0.5, (100, 10, 100)) / 10
    tables[:, :, -1] = 0.5  # The simplest model is a majority vote on stratified folds.
    readings = [fw.Curve.from_folds(np.arange(1, 101), each, "class").read() for each in tables]
    assert sum(each.gain.clear for each in readings) > 10
    assert sum(each.improves for each in readings) <= 5


def test_a_lasso_on_noise_and_on_signal():
    assert claims(Scenario("gaussian", "mse", 0), 40)[0] <= 0.05
    assert claims(Scenario("gaussian", "mse", 0.5), 40)[0] >= 0.45
