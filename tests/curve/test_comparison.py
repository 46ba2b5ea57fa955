import numpy as np
import pytest
from scipy import stats

import foldwise as fw
from foldwise.curve import paired_difference

RNG = np.random.default_rng(0)
A = RNG.normal(5, 1, 20)
B = A + RNG.normal(0.2, 0.2, 20)


def test_without_overlap_it_is_the_paired_t_test():
    found, expected = paired_difference(A, B, test_train_ratio=0), stats.ttest_rel(A, B)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


@pytest.mark.parametrize(("repeats", "k"), [(1, 20), (4, 5)])
def test_the_correction_for_overlapping_training_sets(repeats, k):
    found = fw.Curve.from_folds([2, 1], np.transpose([A, B]), repeats=repeats).compare(2, 1)
    se = np.sqrt((1 / 20 + 1 / (k - 1)) * np.var(A - B, ddof=1))
    assert found.interval == pytest.approx(stats.t.interval(0.95, 19, np.mean(A - B), se))
    assert (found.folds_won, found.n_folds) == ((A < B).sum(), 20)


def test_the_difference_keeps_its_sign_and_the_gain_follows_the_metric():
    loss, score = (paired_difference(A, B, higher_is_better=higher) for higher in (False, True))
    assert loss.difference == score.difference == score.gain == -loss.gain < 0
    assert loss.folds_won == score.folds_lost
    assert "better for a than for b" in str(loss)
    assert "better for b than for a" in str(score)


def test_pairing_finds_a_gain_that_the_bars_hide():
    curve = fw.Curve.from_folds([2, 1], np.transpose([B, A]))
    assert curve.read().improves
    assert not fw.Curve.from_summary([2, 1], curve.mean, curve.se).read().improves


def test_the_difference_is_that_of_the_weighted_means():
    curve = fw.Curve.from_folds([2, 1], np.transpose([A, B]), fold_sizes=np.arange(20))
    assert curve.compare(2, 1).difference == pytest.approx(curve.mean[0] - curve.mean[1])
    assert curve.compare(2, 1).n_folds == 19


def test_rounding_is_not_a_difference():
    found = paired_difference(np.full(10, 0.1 + 0.2), np.full(10, 0.3))
    assert (found.clear, found.p_value, found.folds_lost) == (False, 1, 0)


def test_one_fold_gives_no_interval():
    found = paired_difference([1, np.nan], [2, 3])
    assert (found.difference, found.interval, found.clear) == (-1, None, False)
