import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from foldwise.metrics import METRICS


def every_pair(truth, risk, weights):
    start, stop, event, stratum = truth[:, None, :]
    time = stop.T
    outlasts = (stop > time) | ((stop == time) & (event == 0))
    pairs = (
        event.T * (start < time) * outlasts * (stratum == stratum.T) * np.outer(weights, weights)
    )
    return (pairs * (np.sign(risk[:, None] - risk) + 1) / 2).sum() / pairs.sum()


@pytest.mark.parametrize("seed", range(12))
def test_c_index_with_ties_weights_start_times_and_strata(seed):
    random, n = np.random.default_rng(seed), 80
    stop = random.integers(1, 12, n)
    start = np.where(random.random(n) < seed % 2 / 2, stop - random.integers(1, 6, n), -np.inf)
    truth = np.array([start, stop, random.random(n) < 0.6, random.integers(0, 1 + seed % 3, n)])
    risks, weights = random.normal(size=(3, n)).round(seed % 4), random.integers(0, 4, n) / 3
    expected = [every_pair(truth, risk, weights) for risk in risks]
    assert METRICS["cindex"].score_many(truth, risks, weights) == pytest.approx(expected)


def test_c_index_without_a_comparable_pair_is_undefined():
    truth = np.array([[-np.inf] * 3, [1, 2, 3], [0, 0, 1], [0, 0, 0]])
    assert np.isnan(METRICS["cindex"].score_many(truth, np.array([[1.0, 2, 3]]))).all()


def test_auc_across_batches_of_candidates():
    random = np.random.default_rng(0)
    y, scores = random.integers(0, 2, 9000), random.normal(size=(7, 9000))
    scores[0], scores[4] = 0.3, scores[4].round(1)
    expected = [roc_auc_score(y, each) for each in scores]
    assert METRICS["auc"].score_many(y.astype(float), scores) == pytest.approx(expected)
