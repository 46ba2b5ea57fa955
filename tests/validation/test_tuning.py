import numpy as np
import pytest
from sklearn import datasets
from sklearn import model_selection as sk
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw

X, y = (each[:120] for each in datasets.load_diabetes(return_X_y=True))
MODEL, ALPHAS = make_pipeline(StandardScaler(), Ridge()), [0.1, 10, 100, 1000]


def test_equals_a_grid_search_and_refits_where_asked():
    folds = fw.KFold(3)
    tuning = fw.tune(
        MODEL, X, y, param="alpha", values=ALPHAS, simpler="larger", folds=folds, refit="1se"
    )
    search = sk.GridSearchCV(
        MODEL, {"ridge__alpha": ALPHAS}, cv=folds, scoring="neg_mean_squared_error"
    ).fit(X, y)
    assert tuning.curve.mean == pytest.approx(-search.cv_results_["mean_test_score"])
    assert tuning.refit().predict(X) == pytest.approx(search.predict(X))
    assert tuning.model[-1].alpha == tuning.one_se > tuning.best
    assert tuning.curve.axis.log
    assert tuning.to_frame()["train_mean"].is_sorted()


def test_ten_points_from_a_quadratic():
    x = np.linspace(-1, 1, 10)[:, None]
    noisy = 3 * x[:, 0] ** 2 + np.random.default_rng(0).normal(0, 0.3, 10)
    model = make_pipeline(PolynomialFeatures(), LinearRegression())
    tuning = fw.tune(model, x, noisy, param="degree", values=[1, 2, 9], folds="loo")
    (line, parabola, wiggle), training = tuning.curve.mean, tuning.train_mean
    assert min(line, training[0]) > 5 * parabola
    assert training[2] < 1e-15
    assert wiggle > 50 * parabola


class Fragile(Ridge):
    def fit(self, X, y):
        if self.alpha < 50 and len(y) < 85:
            raise ZeroDivisionError("too few rows")
        return super().fit(X, y)


def test_candidates_that_fail_in_one_fold_never_win_and_cost_the_others_nothing():
    folds = np.repeat(["big", "b", "c"], [60, 30, 30])
    with pytest.warns(
        fw.FoldwiseWarning, match="failed in fold big with ZeroDivisionError: too few"
    ):
        tuning = fw.tune(Fragile(), X, y, param="alpha", values=[0.1, 1, 100], folds=folds)
    assert tuning.best == 100
    assert tuning.curve.mean[2] == pytest.approx(
        fw.cross_validate(Ridge(100), X, y, folds=folds).mean
    )
    assert [each.candidate for each in tuning.failures] == ["alpha=0.1", "alpha=1"]
    assert "raise ZeroDivisionError" in tuning.failures[0].traceback
    assert "alpha=0.1 failed in fold big" in str(tuning)


def test_values_that_are_not_numbers():
    tuning = fw.tune(DecisionTreeRegressor(), X, y, param="max_depth", values=[1, None], folds=3)
    assert tuning.result(None).train_mean == 0
    assert tuning.model.max_depth == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"param": "ridge__alhpa"}, "Did you mean 'ridge__alpha'"),
        ({"values": []}, "at least one"),
        ({"values": [1, 1]}, "more than once"),
        ({"refit": "1se"}, "simpler="),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.tune(MODEL, X, y, **{"param": "alpha", "values": ALPHAS, **options})
