"""What wide data brings: twin columns, and columns that share one strong factor."""

import numpy as np
import pytest
from scipy import sparse

import foldwise as fw

pytestmark = pytest.mark.filterwarnings("error::foldwise.FoldwiseWarning")


def rare_words(n=120, p=400):
    rng = np.random.default_rng(0)
    X = rng.random((n, p)) < 2 / n
    return X * rng.integers(1, 3, (n, p)).astype(float), rng.normal(size=n), np.arange(n) % 4


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_of_columns_that_are_equal_in_training_the_first_takes_the_coefficient(store):
    X, y, folds = rare_words()
    lambdas = np.geomspace(0.3, 0.07, 12)
    fit = fw.cv_glm(store(X), y, folds=folds, lambdas=lambdas, tol=1e-10)

    train, test = folds != 0, folds == 0
    varying = np.flatnonzero(X[train].any(axis=0))
    patterns = X[train][:, varying] / X[train][:, varying].max(axis=0)
    firsts = varying[np.sort(np.unique(patterns, axis=1, return_index=True)[1])]
    assert len(firsts) < len(varying) - 20
    alone = fw.glm_path(X[train][:, firsts], y[train], lambdas=lambdas, tol=1e-10)
    errors = [
        np.mean((alone.predict(X[test][:, firsts], at=lam) - y[test]) ** 2) for lam in lambdas
    ]
    np.testing.assert_allclose(fit.curve.fold_scores[0], errors, rtol=1e-6)


def test_a_ridge_on_columns_that_share_one_strong_factor_equals_its_closed_form():
    rng = np.random.default_rng(0)
    X = 3 * rng.normal(size=(40, 1)) + rng.normal(size=(40, 600))
    y = X[:, :5].sum(axis=1) + rng.normal(size=40)
    path = fw.glm_path(X, y, l1_ratio=0, lambdas=[0.05], tol=1e-10)

    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    exact = Z.T @ np.linalg.solve(Z @ Z.T + 40 * 0.05 / y.std() * np.eye(40), y - y.mean())
    np.testing.assert_allclose(path.coef(0.05) * X.std(axis=0), exact, atol=1e-6)


def test_a_sign_limit_keeps_a_column_and_its_negative_apart():
    X, y, _ = rare_words()
    X[:, :3] = 0
    X[:4, 0], X[:4, 1], X[:4, 2], y[:4] = -1, 1, 2, 20
    coef = fw.glm_path(X, y, lower=0, lambdas=[1.0]).coef(1.0)
    assert coef[1] > 5
    assert coef[0] == coef[2] == 0
