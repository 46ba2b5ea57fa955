import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import sem
from sklearn import metrics

import foldwise as fw
from foldwise.api import diagnostics
from foldwise.api.assessment import HeldOut

RIGHT = " ~ age + noise + area"
GRID = {"lambdas": [0.1, 0.01]}


def test_a_mean_loss_has_the_standard_error_of_a_mean(policies):
    fit, test = fw.cv_glm(policies[:200], "cost" + RIGHT, **GRID), policies[200:].copy()
    losses = (test["cost"] - fit.predict(test)) ** 2
    score = fit.score(test)
    assert (score.value, score.se) == pytest.approx((losses.mean(), sem(losses)))
    test.loc[200:209, "cost"] = np.nan
    assert fit.score(test).value == pytest.approx(losses[10:].mean())


def test_the_score_uses_the_weights_and_exposure_of_the_table(policies):
    options = {"family": "poisson", "exposure": "years", "weights": "trials", **GRID}
    fit = fw.cv_glm(policies, "claims" + RIGHT, **options)
    expected = metrics.mean_poisson_deviance(
        policies["claims"], fit.predict(policies), sample_weight=policies["trials"]
    )
    assert fit.score(policies).value == pytest.approx(expected)
    with pytest.raises(fw.InputError, match="Cannot score row 0"):
        fit.score(policies.assign(claims=-1))
    with pytest.raises(fw.InputError, match="auc"):
        fit.score(policies, metric="auc")


def test_the_standard_error_of_auc_is_near_delongs(policies):
    fit = fw.cv_glm(policies, "lapsed" + RIGHT, **GRID)
    p, yes = fit.predict(policies), (policies["lapsed"] == "yes").to_numpy()
    wins = p[yes][:, None] > p[~yes]
    score = fit.score(policies, metric="auc")
    assert score.value == pytest.approx(wins.mean())
    delong = np.hypot(sem(wins.mean(axis=0)), sem(wins.mean(axis=1)))
    assert score.se == pytest.approx(delong, rel=0.15)


def test_roc_and_confusion_equal_scikit_learns(policies):
    fit = fw.cv_glm(policies, "lapsed" + RIGHT, **GRID)
    yes = policies["lapsed"] == "yes"
    for data, p in [(None, fit.out_of_fold()), (policies, fit.predict(policies))]:
        false, true, _ = metrics.roc_curve(yes, p, drop_intermediate=False)
        roc = fit.roc(data)
        assert_allclose([roc.false_positive_rate, roc.true_positive_rate], [false, true])
        assert roc.auc == pytest.approx(metrics.roc_auc_score(yes, p))
        expected = metrics.confusion_matrix(yes, p > 0.3)
        assert_allclose(fit.confusion(data, threshold=0.3).counts, expected)


def test_a_test_set_may_lack_a_class_but_not_add_one(policies):
    fit = fw.cv_glm(policies, "band" + RIGHT, **GRID)
    test = policies[policies["band"] != "low"]
    assigned = fit.predict(test, scale="class")
    expected = metrics.confusion_matrix(test["band"], assigned, labels=fit.classes)
    assert_allclose(fit.confusion(test).counts, expected)
    with pytest.raises(fw.InputError, match="no class 'other'"):
        fit.score(test.assign(band="other"))


def test_repeats_do_not_multiply_the_rows(policies):
    fit = fw.cv_glm(policies, "lapsed" + RIGHT, repeats=3, **GRID)
    counts = policies["lapsed"].value_counts().sort_index()
    assert_allclose(fit.confusion().counts.sum(axis=1), counts)


def test_odds_ratios_are_ratios_of_odds(policies):
    fit = fw.cv_glm(policies, "lapsed" + RIGHT, **GRID)
    before, after = fit.predict(policies[:2].assign(age=[0, 1], noise=0, area="west"))
    assert fit.exp_coef()[0] == pytest.approx(after / (1 - after) * (1 - before) / before)
    assert_allclose(fit.coef_table().to_frame()["odds_ratio"], fit.exp_coef())
    with pytest.raises(fw.InputError, match="identity link"):
        fw.cv_glm(policies, "cost" + RIGHT).exp_coef()


def test_survival_curves_follow_breslows_formula_within_strata(policies):
    formula = "Surv(time, status == 2) ~ age + noise"
    fit = fw.cv_glm(policies, formula, family=fw.Cox(ties="breslow"), strata="area", **GRID)
    risk, time = fit.predict(policies), policies["time"].to_numpy()
    curves = fit.survival(policies[:6], [0.0, 0.55, 9.0])
    for row in range(6):
        same = (policies["area"] == policies["area"][row]).to_numpy()
        deaths = time[same & (policies["status"] == 2)]
        jumps = np.array([1 / risk[same & (time >= t)].sum() for t in deaths])
        hazard = np.array([jumps[deaths <= t].sum() for t in curves.times])
        assert_allclose(curves.probabilities[row], np.exp(-hazard * risk[row]))
    with pytest.raises(fw.InputError, match="strata"):
        fit.survival(policies.drop(columns="area"))


def test_held_out_risks_do_not_depend_on_the_origin_of_a_column(policies):
    def risks(frame):
        fit = fw.cv_glm(frame, "Surv(time, status == 2) ~ age", family="cox", tol=1e-10, **GRID)
        return fit.held_out().eta

    assert_allclose(risks(policies.assign(age=policies["age"] + 50)), risks(policies), atol=1e-6)


def test_kaplan_meier_counts_late_entry_and_censoring():
    y = np.array([[0, 0, 0, 1], [1, 2, 3, 4], [1, 1, 0, 0], [0, 0, 0, 0]], dtype=float)
    rows = HeldOut(fw.Cox(), y, np.zeros((1, 4)), np.ones(4), np.zeros((1, 4)))
    assert_allclose(diagnostics.kaplan_meier(rows), [[1, 2, 4], [2 / 3, 4 / 9, 4 / 9]])


def test_calibration_and_lift_weigh_the_rows():
    rates = diagnostics.Rates(*np.array([[0, 1, 2, 5], [1, 2, 3, 4], [3, 1, 2, 2]], dtype=float))
    assert_allclose(diagnostics.calibration(rates, 2)[:2], [[1.25, 3.5], [0.25, 3.5]])
    taken, caught = diagnostics.gains(rates)
    assert_allclose([taken * 8, caught * 15], [[0, 2, 4, 5, 8], [0, 10, 14, 15, 15]])
