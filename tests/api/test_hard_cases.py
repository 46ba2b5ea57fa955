"""Hard cases through `cv_glm`, for each way of holding the predictors."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import foldwise as fw

random = np.random.default_rng(0)
X = random.normal(size=(200, 3))
ETA, FOLDS = X[:, 0] - 0.5 * X[:, 1], np.arange(200) % 5
RESPONSES = {
    "gaussian": ETA + random.normal(size=200),
    "binomial": 1 * (ETA + random.logistic(size=200) > 0),
    "poisson": random.poisson(np.exp(ETA / 2)),
}
every_family = pytest.mark.parametrize("family", RESPONSES)


@pytest.fixture(params=["array", "sparse", "frame", "parquet"])
def fit(request, tmp_path):
    def fit(X, y, **options):
        if request.param == "sparse":
            X = sparse.csr_array(X)
        elif request.param != "array":
            X = pl.DataFrame(X, schema=["x0", "x1", "x2"], orient="row")
        if request.param == "parquet":
            X.write_parquet(X := tmp_path / "data.parquet")
        return fw.cv_glm(X, y, **{"folds": FOLDS, "lambdas": 10} | options)

    return fit


def assert_same_curve(a, b, rtol=1e-6):
    assert_allclose(
        [a.lambdas, a.curve.mean, a.curve.se], [b.lambdas, b.curve.mean, b.curve.se], rtol=rtol
    )


@every_family
def test_storage_shift_and_scale_change_nothing(fit, family):
    y, options = RESPONSES[family], {"family": family, "folds": 5, "lambdas": 10, "tol": 1e-8}
    moved = X * [1, 1e-9, 1e9] + [1e9, 0, 0]
    assert_same_curve(fit(moved, y, **options), fw.cv_glm(X, y, **options), rtol=1e-5)


@every_family
def test_whole_weights_are_repeated_or_deleted_rows(fit, family):
    y, weights, options = RESPONSES[family], np.arange(200) % 3, {"family": family, "tol": 1e-10}
    rows = np.repeat(np.arange(200), weights)
    repeated = fit(X[rows], y[rows], folds=FOLDS[rows], **options)
    assert_same_curve(fit(X, y, weights=weights, **options), repeated)


@every_family
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_the_fold_with_a_wild_value_is_named(family, store):
    def findings(X):
        fit = fw.cv_glm(store(X), RESPONSES[family], family=family, folds=FOLDS)
        assert fit.coef()[0] > 0.2
        return " ".join(each.message for each in fit.curve.read().findings)

    wild = X.copy()
    wild[7, 2] = 1e12
    assert "x2" not in findings(X)
    assert all(words in findings(wild) for words in ("old 2", "row 7", "x2 is 1e+12"))


@every_family
def test_threads_can_fit_at_once(family):
    def fit(seed):
        return fw.cv_glm(X, RESPONSES[family], family=family, seed=seed, lambdas=20)

    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(fit, range(4)))
    for seed, result in enumerate(together):
        assert_same_curve(result, fit(seed), rtol=1e-12)


@pytest.mark.parametrize("write", ["save", "report"])
def test_no_output_replaces_the_streamed_data(tmp_path, write):
    pl.DataFrame({"x": X[:, 0], "y": ETA}).write_parquet(path := tmp_path / "data.parquet")
    with pytest.raises(fw.InputError, match="would be overwritten"):
        getattr(fw.cv_glm(path, "y"), write)(path)


def test_the_wrappers_of_r_mean_what_they_do_there_or_are_refused(policies):
    assert fw.cv_glm(policies, "Surv(time, status == 2) ~ age", folds=3).family.name == "cox"
    with pytest.raises(fw.InputError, match="successes and failures"):
        fw.cv_glm(policies, "cbind(wins, trials) ~ age", family="binomial")


def test_a_group_lasso_says_so_even_when_loaded(policies, tmp_path):
    fw.cv_glm(policies, "cost ~ age + area", column_groups="factors").save(tmp_path / "m.json")
    assert str(fw.load(tmp_path / "m.json")).startswith("Gaussian group lasso for cost")


def test_none_means_that_nothing_is_dropped_or_missing(policies):
    fit = fw.cv_glm(policies[["age", "cost"]], "cost", drop=None, categorical=None, na=None)
    assert fit.feature_names == ["age"]
