import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn import model_selection as ms
from sklearn.datasets import load_diabetes
from sklearn.metrics import make_scorer, mean_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

X, Y = load_diabetes(return_X_y=True)
ALPHAS = [0.001, 0.01, 0.1, 1.0, 10.0]


def search(grid=None, model=None, **options):
    return ms.GridSearchCV(model or lm.Ridge(), grid or {"alpha": ALPHAS}, **options).fit(X, Y)


@pytest.mark.parametrize(
    "model",
    [
        lm.LassoCV(cv=5),
        lm.ElasticNetCV(cv=3, l1_ratio=[0.5, 0.99, 0.1]),
        lm.ElasticNetCV(cv=3, l1_ratio=[0.5, 0.99], alphas=ALPHAS),
        lm.LassoLarsCV(cv=5),
        lm.RidgeCV(ALPHAS, store_cv_results=True),
    ],
    ids=lambda model: type(model).__name__,
)
def test_linear_models_give_their_own_choice(model):
    curve = fw.Curve.from_estimator(make_pipeline(StandardScaler(), model).fit(X, Y))
    assert curve.best == pytest.approx(model.alpha_)
    assert curve.one_se > curve.best
    assert curve.read().summary.startswith("Mean squared error")


@pytest.mark.parametrize("legacy", [True, False])
def test_logistic_regression_is_simpler_at_small_c(legacy):
    model = lm.LogisticRegressionCV(Cs=5, cv=3, scoring="neg_log_loss")
    if "use_legacy_attributes" in model.get_params():
        model.set_params(use_legacy_attributes=legacy)
    curve = fw.Curve.from_estimator(model.fit(X, Y > 140))
    assert curve.best == pytest.approx(np.ravel(model.C_)[0])
    assert (curve.axis.simpler, curve.axis.log) == ("smaller", True)
    assert not curve.metric.higher_is_better
    assert (curve.mean > 0).all()


@pytest.mark.skipif(
    "alphas" not in lm.LogisticRegressionCV().get_params(), reason="needs scikit-learn 1.10"
)
def test_logistic_regression_is_simpler_at_large_alpha():
    model = lm.LogisticRegressionCV(alphas=5, cv=3, scoring="neg_log_loss")
    curve = fw.Curve.from_estimator(model.fit(X, Y > 140))
    assert curve.best == pytest.approx(np.ravel(model.alpha_)[0])
    assert curve.axis.simpler == "larger"


@pytest.mark.parametrize(
    ("scoring", "name", "sign"),
    [
        (None, "r2", 1),
        ("neg_mean_squared_error", "mse", -1),
        (make_scorer(mean_absolute_error, greater_is_better=False), "mae", -1),
        ("explained_variance", "explained variance", 1),
    ],
)
def test_a_search_gets_its_sign_back_and_an_se_in_place_of_its_sd(scoring, name, sign):
    fitted = search(scoring=scoring, cv=5)
    curve = fw.Curve.from_estimator(fitted)
    assert (curve.metric.name, curve.best) == (name, fitted.best_params_["alpha"])
    np.testing.assert_allclose(curve.mean, sign * fitted.cv_results_["mean_test_score"])
    np.testing.assert_allclose(curve.se, fitted.cv_results_["std_test_score"] / np.sqrt(4))


def test_several_parameters_need_one_named():
    grid = {"max_depth": [1, 2, 3, 6], "min_samples_leaf": [1, 30]}
    fitted = search(grid, DecisionTreeRegressor(random_state=0), cv=3)
    with pytest.raises(fw.InputError, match="Name one with param="):
        fw.Curve.from_estimator(fitted)
    curve = fw.Curve.from_estimator(fitted, param="max_depth")
    assert curve.mean.max() == pytest.approx(fitted.best_score_)
    assert (curve.axis.simpler, len(curve.values)) == ("smaller", 4)


def test_several_scores_follow_refit_unless_one_is_named():
    fitted = search(scoring={"fit": "r2", "miss": "neg_mean_absolute_error"}, refit="miss", cv=3)
    assert fw.Curve.from_estimator(fitted).metric.name == "mae"
    assert fw.Curve.from_estimator(fitted, scoring="fit").metric.name == "r2"


@pytest.mark.parametrize(
    "splitter",
    [
        ms.RepeatedKFold(n_splits=5, n_repeats=4, random_state=0),
        ms.ShuffleSplit(20, test_size=0.2, random_state=0),
    ],
)
def test_repeated_splits_do_not_shrink_the_se(splitter):
    curve = fw.Curve.from_estimator(search({"alpha": [0.1]}, cv=splitter))
    assert curve.se[0] == pytest.approx(curve.fold_sd[0] / np.sqrt(5))


@pytest.mark.parametrize("model", [lm.LassoCV(), lm.RidgeCV().fit(X, Y)])
def test_a_model_without_fold_scores(model):
    with pytest.raises(fw.InputError, match="holds no fold scores"):
        fw.Curve.from_estimator(model)
