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


@pytest.mark.parametrize("seed", range(4))
def test_one_strong_predictor_is_a_clear_gain_in_auc(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 3))
    curve = fw.cv_glm(X, 2 * X[:, 0] > rng.logistic(size=300), metric="auc", lambdas=10).curve
    assert curve.mean[0] > 0.6  # Some folds use the predictor where the full fit is empty.
    assert curve.read().improves
    assert "against 0.5 for the empty model" in curve.read().level


def test_an_offset_that_does_the_ranking_is_no_gain():
    scores = WOBBLE / 10 * [1, 2] + np.array([0.8, 0.801])
    assert not fw.Curve.from_folds([2, 1], scores, "auc", n_predictors=[0, 3]).read().improves


def test_the_best_of_many_coin_flips_is_seldom_called_better():
    tables = np.random.default_rng(0).binomial(10, 0.5, (100, 10, 100)) / 10
    tables[:, :, -1] = 0.5  # The simplest model is a majority vote on stratified folds.
    readings = [fw.Curve.from_folds(np.arange(1, 101), each, "class").read() for each in tables]
    assert sum(each.gain.clear for each in readings) > 10
    assert sum(each.improves for each in readings) <= 5


def test_a_lasso_on_noise_and_on_signal():
    assert claims(Scenario("gaussian", "mse", 0), 40)[0] <= 0.05
    assert claims(Scenario("gaussian", "mse", 0.5), 40)[0] >= 0.45
