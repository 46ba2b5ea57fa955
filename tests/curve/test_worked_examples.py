"""Textbook numbers, and the readings that go with them."""

import numpy as np
import pytest

import foldwise as fw

STEADY = [0.48, 0.50, 0.52, 0.49, 0.51]
LOOSE = [0.46, 0.54, 0.49, 0.53, 0.48]
HALVED = [1.6, 0.8, 0.4, 0.2, 0.1, 0.05]


@pytest.mark.parametrize(
    ("losses", "mean", "sd", "se"),
    [
        ([0.52, 0.49, 0.55, 0.51, 0.53], 0.5200, 0.02236, 0.0100),
        (STEADY, 0.5000, 0.01581, 0.0071),
        (LOOSE, 0.5000, 0.03391, 0.0152),
        ([0.30, 0.34, 0.32, 0.36], 0.3300, 0.02582, 0.0129),
    ],
)
def test_fold_summaries(losses, mean, sd, se):
    curve = fw.Curve.from_folds([1.0], np.array(losses)[:, None])
    working = curve.explain(1.0)
    assert (curve.mean[0], working.mean) == pytest.approx((mean, mean), abs=5e-5)
    assert (curve.fold_sd[0], working.sd) == pytest.approx((sd, sd), abs=5e-6)
    assert (curve.se[0], working.se) == pytest.approx((se, se), abs=5e-5)


def test_the_working_shows_each_step():
    text = str(fw.Curve.from_folds([0.4, 0.2], np.transpose([STEADY, LOOSE])).explain(0.2))
    assert "   1   0.46      -0.04   0.0016" in text
    for step in ("2.5 / 5 = 0.5", "0.0046 / 4 = 0.00115", "0.03391 / 2.236 = 0.01517"):
        assert step in text


def test_equal_means_with_unequal_variability():
    reading = fw.Curve.from_folds([0.4, 0.2], np.transpose([STEADY, LOOSE])).read()
    assert reading.steps == ["noisy"]
    assert not reading.improves
    assert (
        "The means at penalty 0.4 and 0.2 are equal, but the folds vary about twice as much at 0.2 "
        "(fold SD 0.0339 against 0.0158)."
    ) in str(reading)


def test_six_point_curve():
    curve = fw.Curve.from_summary(
        HALVED, [0.68, 0.58, 0.53, 0.515, 0.512, 0.511], [0.025, 0.02, 0.015, 0.012, 0.013, 0.014]
    )
    reading = curve.read()
    assert (curve.best, curve.one_se) == (0.05, 0.2)
    assert reading.steps == ["sharp", "sharp", "gradual", "flat", "flat"]
    assert reading.steepest == (1.6, 0.8)
    assert reading.improves
    assert [finding.kind for finding in reading.findings] == ["best_at_edge"]
    assert reading.summary == (
        "Mean squared error (lower is better) is lowest at penalty 0.05, clearly better than the "
        "simplest model (penalty 1.6). The one-SE choice, penalty 0.2, gives up 0.004 (0.78%) for "
        "4 times the penalty."
    )
    assert "flat from 0.2 to 0.05. The steepest step is from 1.6 to 0.8 (0.1)." in reading.shape
    steps = [curve.compare(0.1, 0.2), curve.compare(0.05, 0.1)]
    assert [step.gain for step in steps] == pytest.approx([0.003, 0.001])
    assert not any(step.clear for step in steps)


def test_flat_is_not_called_equal():
    reading = fw.Curve.from_summary(HALVED[:3], [0.602, 0.6, 0.601], [0.018, 0.02, 0.019]).read()
    assert reading.steps == ["flat", "flat"]
    assert not reading.improves
    assert "does not show that these models perform equally" in str(reading)


def test_shape_without_standard_errors():
    curve = fw.Curve.from_summary(HALVED[:5], [0.70, 0.60, 0.55, 0.54, 0.539])
    reading = curve.read()
    assert curve.se is None
    assert reading.steps == ["sharp", "sharp", "gradual", "flat"]
    assert "from 1.6 to 0.8 (0.1)" in reading.shape
    assert "uncertainty unknown" in reading.shape
    assert not reading.improves


@pytest.mark.parametrize(
    ("metric", "means", "best", "opening"),
    [
        ("mse", [0.41, 0.44], 0.2, "Mean squared error (lower is better) is lowest"),
        ("auc", [0.71, 0.75], 0.1, "AUC (higher is better) is highest"),
    ],
)
def test_two_bare_numbers_give_only_the_better_estimate(metric, means, best, opening):
    curve = fw.Curve.from_summary([0.2, 0.1], means, metric=metric)
    reading = curve.read()
    assert curve.best == best
    assert not reading.improves
    assert reading.summary.startswith(opening)
    assert "better estimate" in reading.summary
    assert "Fold variability is needed before calling" in reading.variability
    assert all(str(mean) in reading.level for mean in means)
    assert reading.shape == ""
