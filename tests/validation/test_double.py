import numpy as np
import polars as pl
import pytest
from sklearn import datasets
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw
from foldwise.validation.shrinkage import browne, wherry

X, y = (each[:100] for each in datasets.load_diabetes(return_X_y=True))
FIRST = np.random.default_rng(0).random(100) < 0.5
HALVES = np.where(FIRST, "early", "late")


def test_each_half_predicts_the_other():
    result = fw.double_cv(X, y, folds=HALVES, metric="mae")
    for half, own in enumerate([FIRST, ~FIRST]):
        model = LinearRegression().fit(X[own], y[own])
        r, r2 = np.corrcoef(model.predict(X[~own]), y[~own])[0, 1], model.score(X[own], y[own])
        assert result.validity[half] == pytest.approx(r)
        assert result.shrinkage[half] == pytest.approx(r2 - r**2)
        assert result.equations[half].coefficients == pytest.approx(model.coef_)
        assert result.equations[half].intercept == pytest.approx(model.intercept_)
    assert result.wherry == pytest.approx(
        1 - (1 - LinearRegression().fit(X, y).score(X, y)) * 99 / 89
    )
    assert result.halves == ["early", "late"]
    assert "mean absolute error" in str(result)


def test_swapping_the_halves_swaps_the_results():
    assert fw.double_cv(X, y, folds=FIRST).validity == pytest.approx(
        fw.double_cv(X, y, folds=~FIRST).validity[::-1]
    )


def test_units_shifts_and_redundant_columns_change_nothing():
    plain = fw.double_cv(X, y)
    awkward = np.column_stack(
        [X * 10.0 ** np.arange(-2, 8) + 1000, np.full(100, 0.1), X[:, 4] - X[:, 5]]
    )
    result = fw.double_cv(awkward, y)
    assert result.validity == pytest.approx(plain.validity)
    assert result.browne == pytest.approx(plain.browne)


def test_a_frame_s_gaps_are_filled_from_the_fitted_half_only():
    columns = {
        "bmi": np.where(np.arange(100) % 9, X[:, 2], np.nan),
        "sex": np.where(X[:, 1] > 0, "f", "m"),
    }
    before = fw.double_cv(pl.DataFrame(columns), y, folds=HALVES)
    columns["bmi"] = columns["bmi"] + 5 * ~FIRST
    after = fw.double_cv(pl.DataFrame(columns), y, folds=HALVES)
    assert after.equations[0].coefficients == pytest.approx(before.equations[0].coefficients)
    assert after.feature_names[0] == "bmi"


def test_any_estimator_and_the_spread_over_splits():
    result = fw.double_cv(X, y, estimator=KNeighborsRegressor(), repeats=4)
    assert (result.equations, result.wherry, result.to_dict()["browne"]) == (None, None, None)
    assert result.spread == pytest.approx(result.to_frame()["validity"].std())
    assert "Over 4 random splits" in str(result)


def test_the_formulas_estimate_what_they_claim_to():
    random, n, slopes = np.random.default_rng(0), 60, np.full(5, np.sqrt(0.4 / 5))
    outcomes = []
    for _ in range(1500):
        x = random.normal(size=(n, 5))
        criterion = x @ slopes + random.normal(0, np.sqrt(0.6), n)
        fit, (residual,), *_ = np.linalg.lstsq(x - x.mean(axis=0), criterion - criterion.mean())
        r2 = 1 - residual / n / criterion.var()
        outcomes.append([wherry(r2, n, 5), browne(r2, n, 5), (fit @ slopes) ** 2 / (fit @ fit)])
    population, predicted, actual = np.mean(outcomes, axis=0)
    assert population == pytest.approx(0.4, abs=0.015)
    assert predicted == pytest.approx(actual, abs=0.015)


@pytest.mark.parametrize(
    ("target", "folds", "message"), [(y, 3, "two halves"), (HALVES, None, "numeric criterion")]
)
def test_bad_input(target, folds, message):
    with pytest.raises(fw.InputError, match=message):
        fw.double_cv(X, target, folds=folds)
