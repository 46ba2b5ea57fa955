from typing import ClassVar

import numpy as np
import pytest
from sklearn import datasets
from sklearn import model_selection as sk
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import foldwise as fw

X, y = (each[:60] for each in datasets.load_diabetes(return_X_y=True))


@pytest.mark.parametrize(
    ("model", "target", "param", "metric", "scoring", "factor"),
    [
        (Ridge(), y, "alpha", "mse", "neg_mean_squared_error", -1),
        (GaussianNB(), np.where(y > 120, "a", "b"), "var_smoothing", "auc", "roc_auc", 1),
    ],
)
def test_equals_a_search_inside_cross_validation(model, target, param, metric, scoring, factor):
    values, inner, outer = [0.001, 0.1, 10], fw.KFold(2), fw.KFold(3, seed=1)
    search = sk.GridSearchCV(model, {param: values}, cv=inner, scoring=scoring)
    expected = sk.cross_validate(
        search, X, target, cv=outer, scoring=scoring, return_estimator=True
    )
    shared = {"folds": outer, "metric": metric}
    ours = fw.nested_cv(model, X, target, param=param, values=values, inner_folds=inner, **shared)
    wrapped = fw.nested_cv(search, X, target, **shared)
    assert ours.fold_scores == pytest.approx(factor * expected["test_score"])
    assert wrapped.fold_scores == pytest.approx(ours.fold_scores)
    assert wrapped.chosen == [each.best_params_ for each in expected["estimator"]]
    assert ours.chosen == [each[param] for each in wrapped.chosen]


class Spy:
    """Its one column is the group. Notes each held-out set beside the training set before it."""

    seen: ClassVar[list] = []

    def __init__(self):
        self.shift = 0

    def fit(self, X, y):
        self.trained = set(X[:, 0])

    def predict(self, X):
        self.seen.append((self.trained, set(X[:, 0])))
        return np.full(len(X), self.shift)


@pytest.mark.parametrize("folds", [3, fw.TimeSeriesSplit(2)])
def test_the_inner_folds_keep_groups_whole_and_time_in_order(folds):
    Spy.seen.clear()
    groups = np.arange(60) % 20
    tuning = {"param": "shift", "values": [0, 1], "train_score": False}
    fw.nested_cv(Spy(), groups[:, None], y, groups=groups, folds=folds, **tuning)
    assert len(Spy.seen) > 20
    for trained, tested in Spy.seen:
        assert not trained & tested
        assert folds == 3 or max(trained) < min(tested)


def test_a_failure_in_the_inner_search_is_reported():
    with pytest.warns(fw.FoldwiseWarning, match="alpha=-1 failed in fold 1 inside fold 1"):
        result = fw.nested_cv(Ridge(), X, y, param="alpha", values=[-1, 1], folds=2, inner_folds=2)
    assert result.chosen == [1, 1]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_interval_equals_the_published_recipe(seed):
    k = 4
    result = fw.nested_cv(
        Ridge(0.01), X, y, interval=True, folds=k, repeats=2, level=0.9, seed=seed
    )
    inner, excess = [], []
    for folds in result.fold_ids:
        for fold in range(1, k + 1):
            rest = folds != fold
            outer = (Ridge(0.01).fit(X[rest], y[rest]).predict(X[~rest]) - y[~rest]) ** 2
            cv = sk.PredefinedSplit(folds[rest])
            inner.append(
                (sk.cross_val_predict(Ridge(0.01), X[rest], y[rest], cv=cv) - y[rest]) ** 2
            )
            excess.append((inner[-1].mean() - outer.mean()) ** 2 - outer.var(ddof=1) / len(outer))
    naive = np.std(inner, ddof=1) / np.sqrt(60)
    se = np.clip(np.sqrt(max(0, np.mean(excess)) * (k - 1) / k), naive, np.sqrt(k) * naive)
    centre = np.mean(inner) - (1 + (k - 2) / k) * (np.mean(inner) - result.mean)
    assert (result.interval.estimate, result.interval.se) == pytest.approx((centre, se))
    assert result.interval.high == pytest.approx(centre + 1.644854 * se)
    assert "Nested 90% interval" in str(result)


def test_copies_of_a_row_in_one_group_do_not_narrow_the_interval():
    folds, rows = np.arange(60) % 3, np.repeat(np.arange(60), 4)
    plain = fw.nested_cv(Ridge(1), X, y, interval=True, folds=folds)
    copied = fw.nested_cv(Ridge(4), X[rows], y[rows], interval=True, folds=folds[rows], groups=rows)
    assert copied.interval.se == pytest.approx(plain.interval.se)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"param": "alpha"}, "go together"),
        ({"interval": True, "metric": "r2"}, "mean over rows"),
        ({"interval": True, "folds": 2}, "at least 3 folds"),
        ({"interval": True, "folds": "loo"}, "at least 2 rows"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.nested_cv(Ridge(), X, y, **options)
