import tracemalloc

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose

import foldwise as fw
from foldwise.streaming import detection, digest, source

EXACT = {"tol": 1e-10, "lambdas": 8}
UNEVEN = ((0, 5, 0, 1, 2000, 994, 0), (3, 1))


@pytest.mark.parametrize("family", ["binomial", "gamma", "multinomial", "mgaussian"])
def test_every_family_equals_the_fit_in_memory(arrays, assert_same, family):
    X, responses, folds = arrays
    y, weights = responses[family], np.arange(len(X)) % 3.0
    fit = fw.cv_glm(
        da.from_array(X, UNEVEN),
        da.from_array(y, 700),
        family=family,
        folds=da.from_array(folds, 1100),
        weights=da.from_array(weights, 3000),
        **EXACT,
    )
    assert_same(fit, fw.cv_glm(X, y, family=family, folds=folds, weights=weights, **EXACT))
    assert (fit.fold_ids == folds).all()


def test_options_and_penalties_off_the_grid(arrays, assert_same):
    X, responses, _ = arrays
    X, y = np.where(X > 515, np.nan, X), responses["gaussian"]
    options = {"l1_ratio": [0.3, 1], "relax": True, "metric": "mae", "missing": "impute", **EXACT}
    options |= {"offset": X[:, 3], "upper": 0.5}
    fit = fw.cv_glm(da.from_array(X, UNEVEN), y, folds=3, repeats=2, **options)
    expected = fw.cv_glm(X, y, folds=fit.fold_ids, **options)
    assert_same(fit, expected)
    assert_allclose(fit.coef(0.0123), expected.coef(0.0123), atol=1e-8)


def test_a_path_without_folds_on_chunks_of_unknown_size(arrays):
    X, responses, _ = arrays
    y, lazy = responses["poisson"], da.from_array(X, 900)
    kept = X[:, 0] > 0
    fit = fw.glm_path(lazy[lazy[:, 0] > 0], y[kept], family="poisson", **EXACT)
    expected = fw.glm_path(X[kept], y[kept], family="poisson", **EXACT)
    assert_allclose(fit.coef(fit.lambdas[-1]), expected.coef(fit.lambdas[-1]), atol=1e-8)


def test_a_large_memory_map_is_never_copied_whole(tmp_path, monkeypatch, assert_same):
    monkeypatch.setattr(detection, "LARGE_MAP_BYTES", 2**20)
    monkeypatch.setattr(source, "BLOCK_VALUES", 2**16)
    monkeypatch.setattr(digest, "SAMPLE_ROWS", 500)
    random = np.random.default_rng(0)
    X = random.integers(9, size=(60_000, 60), dtype=np.int32)
    y = random.poisson(np.exp(X[:, 0] / 9))
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    options = {"family": "poisson", "lambdas": [0.9], "tol": 1e-8, "n_jobs": 1}
    fw.cv_glm(mapped[:5000], y[:5000], **options)  # Imports, which are not to be counted.
    tracemalloc.start()
    fit = fw.cv_glm(mapped, y, folds=3, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert_same(fit, fw.cv_glm(X, y, folds=fit.fold_ids, **options))


def spoiled(values, row, value):
    values = values.astype(float)
    values[row] = value
    return values


def test_errors_name_the_row_among_all(arrays, monkeypatch):
    monkeypatch.setattr(digest, "SAMPLE_ROWS", 50)
    X, responses, _ = arrays
    y, ones = responses["poisson"], np.ones(len(X))
    for message, predictors, options in [
        ("row 2500 .* column 0 is NaN", spoiled(X, 2500, np.nan), {}),
        ("response is -1 in row 2600 ", X, {"y": spoiled(y, 2600, -1)}),
        ("y is missing at row 2700 ", X, {"y": spoiled(y, 2700, np.nan)}),
        ("exposure is 0 at row 2800 ", X, {"exposure": spoiled(ones, 2800, 0)}),
        ("3000 rows but weights has 2999", X, {"weights": da.ones(2999)}),
    ]:
        with pytest.raises(fw.InputError, match=message):
            fw.cv_glm(da.from_array(predictors, UNEVEN), **{"y": y} | options, family="poisson")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "cox"}, "Cox model cannot be streamed"),
        ({"family": "binomial", "metric": "auc"}, "needs a whole fold in memory"),
        ({"folds": "loo"}, "as a count"),
        ({"folds": "approximate-loo"}, "as a count"),
        ({"folds": fw.KFold(3)}, "as a count"),
        ({"folds": np.arange(3000)}, "more than 2,048 folds"),
        ({"folds": np.arange(3000) % 2, "groups": np.arange(3000)}, "one of the two"),
        ({"folds": 1}, "folds=1 is not possible"),
    ],
)
def test_what_cannot_be_streamed_says_so(arrays, options, message):
    X, responses, _ = arrays
    with pytest.raises(fw.InputError, match=message):
        fw.cv_glm(da.from_array(X, 1000), responses["binomial"], **options)


def test_wide_data_and_results_that_need_the_rows_are_refused(arrays):
    X, responses, _ = arrays
    with pytest.raises(fw.InputError, match="more rows than columns"):
        fw.cv_glm(da.from_array(X.T, 2), np.arange(4.0), folds=2)
    fit = fw.cv_glm(da.from_array(X, 1000), responses["binomial"], family="binomial", lambdas=3)
    for method in (fit.out_of_fold, fit.roc, fit.confusion, fit.plot_diagnostics):
        with pytest.raises(fw.InputError, match="needs all the rows in memory"):
            method()


def test_rows_that_change_between_passes_are_refused():
    random = np.random.default_rng(0)
    restless = da.arange(100.0, chunks=50).map_blocks(random.permutation, meta=np.zeros(0))
    with pytest.raises(fw.InputError, match="changed between two passes"):
        fw.cv_glm(restless[:, None], restless)


def test_separation_is_found_in_streamed_rows(arrays):
    X = arrays[0]
    fit = fw.cv_glm(da.from_array(X, UNEVEN), X[:, 0] > np.median(X[:, 0]), family="binomial")
    assert "separation" in [finding.kind for finding in fit.curve.read().findings]
