from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

import foldwise as fw
from foldwise.glm import Penalty, Problem, Rows, fit_path, linear_predictor
from foldwise.glm.families import (
    Binomial,
    Cox,
    Gamma,
    Gaussian,
    MultiGaussian,
    Multinomial,
    Poisson,
)
from foldwise.metrics import METRICS
from foldwise.validation.approximate import ApproximatePlan, approximate_loo

random = np.random.default_rng(0)
N = 120
X = random.normal(size=(N, 4)) * [1, 2, 0.5, 1] + [0, 5, 0, 0]
SIGNAL = (X - X.mean(axis=0)) @ [0.6, -0.3, 0.8, 0.4]
NOISY = (SIGNAL + random.normal(size=N))[None]
WEIGHTS = random.uniform(0.5, 2, N)
PLAIN = Penalty(standardize=False)


def approximate(problem, lambdas, metric="deviance"):
    return approximate_loo(problem, ApproximatePlan(len(problem.rows)), METRICS[metric], lambdas)


def refit(problem, lam, row):
    """The model without one row, under the same penalty on the summed loss."""
    rows = problem.rows
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    without = weights * (np.arange(len(rows)) != row)
    smaller = Problem(
        replace(rows, weights=without), problem.family, problem.penalty, problem.intercept, 1e-11
    )
    lam *= weights.sum() / without.sum()
    return fit_path(smaller, [lam]).solve(lam)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("penalty", [PLAIN, replace(PLAIN, upper=np.full(4, 0.3))])
def test_exact_for_the_lasso_while_signs_persist(penalty, intercept):
    problem = Problem(Rows(X, NOISY, WEIGHTS), Gaussian(), penalty, intercept, 1e-11)
    result = approximate(problem, [0.02])
    eta, (intercepts, coefs) = result.out_of_fold(0.02)[0], result.fold_models(0.02)
    for row in range(4):
        model = refit(problem, 0.02, row)
        assert coefs[row] == pytest.approx(model[1], abs=1e-8)
        assert intercepts[row] == pytest.approx(model[0], abs=1e-8)
        assert eta[:, row] == pytest.approx(linear_predictor(X, *model)[:, row], abs=1e-8)
    assert result.fold_scores[0, :, 0] == pytest.approx((eta - NOISY)[0] ** 2)


def test_ridge_with_more_columns_than_rows():
    wide, y = random.normal(size=(15, 60)) * random.uniform(1, 9, 60), NOISY[0, :15]
    result = approximate(Problem(Rows(wide, y[None]), Gaussian(), Penalty(0), tol=1e-11), [3.0])
    expected = cross_val_predict(Ridge(3 * 15 / y.std()), wide / wide.std(axis=0), y, cv=15)
    assert result.out_of_fold(3.0)[0, 0] == pytest.approx(expected, abs=1e-7)


CLASSES = np.eye(3)[np.digitize(NOISY[0], [-0.5, 0.5])].T
SEVERAL = np.vstack([NOISY, X[:, 0] - NOISY / 2])
SURVIVAL = np.array(
    [
        np.full(N, -np.inf),
        random.exponential(np.exp(-SIGNAL)),
        random.random(N) < 0.8,
        np.arange(N) % 2,
    ]
)


@pytest.mark.parametrize(
    ("family", "y", "penalty", "tolerance"),
    [
        (Binomial(), 1.0 * (NOISY > 0), replace(PLAIN, l1_ratio=0.5), 0.03),
        (Poisson(), 1.0 * random.poisson(np.exp(SIGNAL))[None], PLAIN, 0.03),
        (Gamma(), random.gamma(4, np.exp(SIGNAL))[None], replace(PLAIN, l1_ratio=0), 0.03),
        (Multinomial(), CLASSES, replace(PLAIN, l1_ratio=0), 0.03),
        (Multinomial(grouped=True), CLASSES, PLAIN, 0.04),
        (MultiGaussian(), SEVERAL, PLAIN, 0.01),
        (Gaussian(), NOISY, replace(PLAIN, groups=np.array([0, 0, 1, 1])), 0.01),
        (Cox(), SURVIVAL, PLAIN, 0.5),
    ],
)
def test_close_to_refits_for_every_family(family, y, penalty, tolerance):
    problem = Problem(Rows(X, y, WEIGHTS), family, penalty, tol=1e-11)
    result = approximate(problem, [0.04])
    full, rows = result.solve(0.04)[1], range(6)
    actual = np.array([refit(problem, 0.04, row)[1] for row in rows]) - full
    error = result.fold_models(0.04)[1][rows] - full - actual
    assert np.linalg.norm(error) < tolerance * np.linalg.norm(actual)


def test_sparse_columns_and_an_offset_change_nothing():
    plain = approximate(Problem(Rows(X, NOISY), Gaussian(), Penalty(0.5), tol=1e-11), [0.3, 0.1])
    rows = Rows(sparse.csr_array(X), NOISY + WEIGHTS, offset=WEIGHTS[None])
    other = approximate(Problem(rows, Gaussian(), Penalty(0.5), tol=1e-11), [0.3, 0.1])
    assert other.fold_scores == pytest.approx(plain.fold_scores, abs=1e-7)


def test_the_only_row_of_a_level_is_really_refitted():
    lone, y = np.column_stack([X, np.arange(N) == 0]), NOISY + 9 * (np.arange(N) == 0)
    result = approximate(Problem(Rows(lone, y), Gaussian()), [0.05])
    model = fit_path(Problem(Rows(lone[1:], y[:, 1:]), Gaussian()), [0.05]).solve(0.05)
    assert result.out_of_fold(0.05)[0, 0, 0] == pytest.approx(
        linear_predictor(lone, *model)[0, 0], abs=1e-3
    )


def test_a_model_that_interpolates_gets_no_score():
    problem = Problem(Rows(random.normal(size=(30, 200)), NOISY[:, :30]), Gaussian())
    result = approximate(problem, [1.0, 1e-3])
    assert np.isnan(result.fold_scores[0]).all(axis=0).tolist() == [False, True]
    assert [finding.kind for finding in result.findings()] == ["high_leverage"]


def test_auc_is_refused():
    with pytest.raises(fw.InputError, match="folds=10"):
        approximate(Problem(Rows(X, 1.0 * (NOISY > 0)), Binomial()), None, "auc")
