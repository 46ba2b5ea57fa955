"""At tol=1e-10, `cv_glm` equals converged cv.glmnet 5.0 and R's survival package to 1e-6."""

from functools import cache

import numpy as np
import pytest

import foldwise as fw

from .cases import CASES, family, numbers

pytestmark = pytest.mark.filterwarnings("error::foldwise.FoldwiseWarning")

TOLERANCE = 1e-6
CAPPED = [name for name in CASES if "max_predictors" in CASES[name].options]
RELAXED = [name for name in CASES if "relax" in CASES[name].options]
COX = [name for name in CASES if name.startswith("cox")]
# glmnet counts a binomial error twice, once for each class.
DOUBLED = {"binomial-mse", "binomial-mae"}


def cases(names=CASES, but=()):
    return pytest.mark.parametrize("name", [name for name in names if name not in but])


def arguments(name):
    job = CASES[name].job()
    del job["shown"]
    chosen = family(job)
    return job | {"family": chosen, "tol": 1e-10}


def path(name, **options):
    model = {key: value for key, value in arguments(name).items() if key not in ("folds", "metric")}
    return fw.glm_path(**model, **options)


@cache
def fitted(name):
    return fw.cv_glm(**arguments(name), lambdas=numbers()[name]["lambdas"])


def shown_rows(name, *roles):
    job = CASES[name].job()
    return {role: job[role][job["shown"]] for role in ("X", *roles) if role in job}


def assert_agrees(ours, theirs, tolerance=TOLERANCE):
    np.testing.assert_allclose(ours, theirs, rtol=tolerance)


def assert_agrees_overall(ours, theirs, tolerance=TOLERANCE):
    """Relative to the largest value, for numbers that may be near zero."""
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


def test_there_are_numbers_for_every_case():
    assert list(numbers()) == list(CASES)


@cases()
def test_the_grid_starts_at_lambda_max(name):
    assert_agrees(path(name, lambdas=1).lambdas[0], numbers()[name]["lambda_max"])


@cases(but=CAPPED + RELAXED)
def test_mean_and_standard_error(name):
    curve, r = fitted(name).curve, numbers()[name]
    times = 2 if name in DOUBLED else 1
    assert_agrees(times * curve.mean, r["mean"])
    assert_agrees(times * curve.se, r["se"])


@cases(but=CAPPED)
def test_both_choices(name):
    fit, r = fitted(name), numbers()[name]
    assert_agrees([fit.lambda_min, fit.lambda_1se], [r["min"]["at"]["s"], r["1se"]["at"]["s"]])


@cases(but=CAPPED)
def test_predictions_and_coefficients(name):
    fit = fitted(name)
    for at in ("min", "1se"):
        r = numbers()[name][at]
        predictions = fit.predict(**shown_rows(name, "offset", "exposure"), at=at)
        assert_agrees_overall(predictions, r["prediction"])
        if r["coefficients"] is not None:
            coef = fit.coef(at)[np.isfinite(arguments(name).get("penalty_factor", 1))].ravel()
            ours = coef if name in COX else [fit.intercept(at), *coef]
            assert_agrees_overall(ours, r["coefficients"])


@cases([name for name in CASES if "metric" not in CASES[name].options], but=CAPPED + RELAXED)
def test_default_settings_meet_the_accuracy_rule(name):
    r = numbers()[name]
    curve = fw.cv_glm(**arguments(name) | {"tol": None}, lambdas=r["lambdas"]).curve
    allowed = np.maximum(0.05 * np.array(r["se"]), 1e-4 * np.array(r["mean"]))
    assert np.max(np.abs(curve.mean - r["mean"]) / allowed) <= 1


@cases(RELAXED)
def test_every_relaxed_curve(name):
    fit, r = fitted(name), numbers()[name]
    for gamma, mean, se in zip(r["gammas"], r["mean"], r["se"], strict=True):
        tolerance = TOLERANCE if gamma else 1e-4  # glmnet computes gamma 0 as 1e-5.
        assert_agrees(fit.curves_by_gamma[gamma].mean, mean, tolerance)
        assert_agrees(fit.curves_by_gamma[gamma].se, se, tolerance)
    assert (fit.gamma_min, fit.gamma_1se) == (r["min"]["at"]["gamma"], r["1se"]["at"]["gamma"])


@cases(CAPPED)
def test_a_capped_path_is_glmnets_without_the_point_that_passes_the_cap(name):
    fit, r = path(name), numbers()[name]
    assert_agrees(fit.lambdas, r["lambdas"][:-1])
    counts = [np.count_nonzero(fit.coef(penalty)) for penalty in fit.lambdas]
    assert counts == r["n_predictors"][:-1]


@cases(COX)
def test_survival_curves(name):
    r = numbers()[name]["survival"]
    curves = fitted(name).survival(**shown_rows(name, "offset", "strata"), times=r["times"])
    assert_agrees_overall(curves.probabilities, r["probability"])
