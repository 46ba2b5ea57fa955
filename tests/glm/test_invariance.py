"""Changes to the input that must not change the answer, for each family and solver strategy."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from scipy import sparse

import foldwise as fw

from .examples import (
    LARGE,
    SHAPES,
    assert_close,
    assert_same_curve,
    every_kind,
    every_shape,
    example,
    must_converge,
    prepared,
    stored,
    take,
)
from .textbook import dense

pytestmark = must_converge


@cache
def baseline(family, shape):
    data = prepared(family, shape, l1_ratio=0.9)
    return data, fw.cv_glm(**data)


def assert_same_fit(fit, expected, restore=lambda coef: coef):
    assert_same_curve(fit, expected)
    assert_close(restore(fit.coef(fit.lambdas[-1])), expected.coef(expected.lambdas[-1]), 1e-5)


@every_shape
@every_kind
class TestEachStrategy:
    def test_weights_are_counts_of_rows(self, family, shape):
        """Whole weights repeat a row and zero deletes it: in the grid, fit, score and SE."""
        data, _ = baseline(family, shape)
        if family == "cox":  # Efron's method tells one heavy event from several tied ones.
            data = data | {"family": fw.Cox(ties="breslow")}
        counts = np.resize([1, 2, 0, 1, 3], len(data["y"]))
        repeated = take(data, np.repeat(np.arange(len(counts)), counts))
        weighted = data | {"weights": counts}
        assert_same_fit(fw.cv_glm(**weighted), fw.cv_glm(**repeated))
        automatic = {"lambdas": 6, "tol": None}
        grids = (fw.cv_glm(**each | automatic).lambdas[:3] for each in (weighted, repeated))
        assert_close(*grids)

    def test_wild_rows_of_zero_weight(self, family, shape):
        data, expected = baseline(family, shape)
        n = len(data["y"])
        padded = take(data, np.arange(n + 4) % n)
        X = dense(padded["X"])
        X[n:] = 1e8 * (X[n:] - 0.1)
        padded |= {"X": stored(X, shape), "weights": 1.0 * (np.arange(n + 4) < n)}
        assert_same_fit(fw.cv_glm(**padded), expected)

    def test_the_scale_of_the_weights(self, family, shape):
        data, expected = baseline(family, shape)
        fit = fw.cv_glm(**data, weights=np.full(len(data["y"]), 1e-9))
        assert_close(fit.coef(fit.lambdas[-1]), expected.coef(fit.lambdas[-1]))
        if family != "cox":  # Its deviance is defined with the raw weights.
            assert_same_curve(fit, expected)

    def test_shifting_and_rescaling_columns(self, family, shape):
        data, expected = baseline(family, shape)
        X = dense(data["X"])
        scales, shifts = (
            np.resize([1e6, -1e-7, 3.0], X.shape[1]),
            np.resize([0, 5, 0, -300], X.shape[1]),
        )
        fit = fw.cv_glm(**data | {"X": stored((X + shifts) * scales, shape)})
        assert_same_fit(fit, expected, lambda coef: (coef.T * scales).T)

    def test_the_order_of_rows_and_columns_and_the_fold_labels(self, family, shape):
        data, expected = baseline(family, shape)
        rows, columns = map(np.random.default_rng(0).permutation, data["X"].shape)
        data = take(data, rows)
        data |= {
            "X": data["X"][:, columns],
            "folds": np.array(["z", "10", "9", "a"])[data["folds"]],
        }
        assert_same_fit(fw.cv_glm(**data), expected, lambda coef: coef[np.argsort(columns)])

    def test_storage(self, family, shape):
        data, _ = baseline(family, shape)
        X = np.round(4 * dense(data["X"]))
        expected = fw.cv_glm(**data | {"X": X})
        strided = np.repeat(X, 2, axis=1)[:, ::2]
        forms = [
            np.asfortranarray(X),
            strided,
            X.astype("f4"),
            X.astype("i2"),
            sparse.csr_matrix(X),
        ]
        for form in forms:
            assert_same_fit(fw.cv_glm(**data | {"X": form}), expected)

    def test_folds_given_as_index_pairs(self, family, shape):
        data, expected = baseline(family, shape)
        pairs = [
            tuple(map(np.flatnonzero, (data["folds"] != k, data["folds"] == k))) for k in range(4)
        ]
        assert_same_fit(fw.cv_glm(**data | {"folds": pairs}), expected)

    def test_rows_in_neither_part_of_a_split_play_no_part_in_it(self, family, shape):
        data, _ = baseline(family, shape)
        n, penalty = len(data["y"]), data["lambdas"][1]
        pairs = [(np.arange(end), np.arange(end, end + n // 6)) for end in (n // 2, 5 * n // 6)]
        fit = fw.cv_glm(**data | {"folds": pairs})
        train, test = pairs[0]
        model = {name: value for name, value in take(data, train).items() if name != "folds"}
        expected = fw.glm_path(**model).predict(data["X"][test], at=penalty)
        assert_close(fit.out_of_fold(penalty)[test], expected)

    def test_inputs_are_not_modified(self, family, shape):
        data = prepared(family, shape)
        n, p = data["X"].shape
        data |= {"weights": np.linspace(1, 2, n), "penalty_factor": np.linspace(1, 2, p)}
        data |= {"lower": np.full(p, -0.2), "lambdas": data["lambdas"][::-1].copy()}
        arrays = {name: value for name, value in data.items() if hasattr(value, "shape")}
        before = {name: dense(value).copy() for name, value in arrays.items()}
        fw.cv_glm(**data).out_of_fold()
        for name, value in arrays.items():
            np.testing.assert_array_equal(dense(value), before[name])


@every_kind
@pytest.mark.parametrize(
    ("shape", "missing"),
    [*((shape, None) for shape in SHAPES), ("tall", "impute"), ("wide", "impute")],
)
def test_held_out_rows_never_reach_their_folds_model(family, shape, missing):
    """Half of a fold is altered; the other half shows whether the fold's model has changed."""
    data, _ = baseline(family, shape)
    X, y, n = dense(data["X"]).copy(), data["y"].copy(), len(data["y"])
    if missing:
        X[::3, 0] = X[1::5, 1] = np.nan
    data = data | {"X": stored(X.copy(), shape), "missing": missing}
    altered, witnesses = np.arange(0, n, 8), np.arange(4, n, 8)
    X[altered] = 3 * X[altered] + 2
    y[altered] = y[altered + 1]
    changes = {"X": stored(X, shape), "y": y, "weights": 1.0 + 4 * (np.arange(n) % 8 == 0)}
    penalty = data["lambdas"][-1]
    before, after = (fw.cv_glm(**d).out_of_fold(penalty) for d in (data, data | changes))
    assert_close(after[witnesses], before[witnesses])
    assert not np.allclose(after[witnesses + 1], before[witnesses + 1], rtol=1e-3)


@every_kind
@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_imputation_uses_the_training_mean(family, shape):
    data, _ = baseline(family, shape)
    X, penalty, held = dense(data["X"]).copy(), data["lambdas"][-1], data["folds"] == 2
    X[::3, 0] = X[1::5, 1] = np.nan
    fit = fw.cv_glm(**data | {"X": stored(X, shape)}, missing="impute")
    filled = np.where(np.isnan(X), np.nanmean(X[~held], axis=0), X)
    expected = fw.cv_glm(**data | {"X": filled})
    assert_close(fit.out_of_fold(penalty)[held], expected.out_of_fold(penalty)[held])
    assert_close(fit.curve.fold_scores[2], expected.curve.fold_scores[2])


@every_shape
@pytest.mark.parametrize("family", ["gaussian", "mgaussian"])
def test_shifting_the_response(family, shape):
    data, expected = baseline(family, shape)
    assert_same_fit(fw.cv_glm(**data | {"y": data["y"] + 1e8}), expected)


@every_shape
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_of_the_response(shape, unit):
    data, expected = baseline("gaussian", shape)
    fit = fw.cv_glm(**data | {"y": unit * data["y"], "lambdas": unit * data["lambdas"]})
    assert_close(fit.curve.mean / unit**2, expected.curve.mean)


@pytest.mark.parametrize(
    "form", [sparse.coo_array, sparse.lil_matrix, sparse.dok_array, sparse.bsr_array]
)
def test_any_sparse_format(form):
    data, expected = baseline("binomial", "sparse")
    assert_same_fit(fw.cv_glm(**data | {"X": form(data["X"])}), expected)


def test_sparse_entries_that_are_repeated_and_unsorted():
    data, expected = baseline("binomial", "sparse")
    X = data["X"][:, ::-1]
    parts = (
        np.repeat(X.data[::-1] / 2, 2),
        np.repeat(X.indices[::-1], 2),
        2 * (X.nnz - X.indptr[::-1]),
    )
    messy = sparse.csc_array(parts, shape=X.shape)
    assert_same_fit(fw.cv_glm(**data | {"X": messy}), expected)
    assert messy.nnz == 2 * X.nnz


@every_shape
@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_the_number_of_cores(family, shape):
    data = example(family, shape, size=LARGE[shape])
    data |= {"lambdas": [0.2, 0.15, 0.1], "folds": 4}
    assert_same_curve(fw.cv_glm(**data, n_jobs=3), fw.cv_glm(**data, n_jobs=1), 1e-9)


def test_several_threads_fitting_at_once():
    problems = [
        baseline(family, shape) for family in ("gaussian", "binomial", "cox") for shape in SHAPES
    ]
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda problem: fw.cv_glm(**problem[0], n_jobs=2), 2 * problems))
    for fit, (_, expected) in zip(fits, 2 * problems, strict=True):
        assert_same_curve(fit, expected, 1e-9)


@every_kind
def test_leave_one_out_equals_a_refit_for_each_row(family):
    data = prepared(family, "tall", size=(30, 4))
    del data["folds"]
    penalty = data["lambdas"][-1]
    predictions = fw.cv_glm(**data, folds="loo").out_of_fold(penalty)
    for row in (0, 17):
        refit = fw.glm_path(**take(data, np.arange(30) != row))
        assert_close(predictions[row], refit.predict(data["X"][[row]], at=penalty)[0])


@every_shape
@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_each_repeat_equals_a_run_on_its_own_folds(family, shape):
    data, _ = baseline(family, shape)
    fit = fw.cv_glm(**data | {"folds": 3}, repeats=2)
    singles = [fw.cv_glm(**data | {"folds": labels}).curve.fold_scores for labels in fit.fold_ids]
    assert_close(fit.curve.fold_scores, np.vstack(singles))
