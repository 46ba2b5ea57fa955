import json

import numpy as np
import pytest
from scipy import stats
from sklearn import datasets
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

X, y = (each[:200] for each in datasets.load_diabetes(return_X_y=True))


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_differences_are_paired_and_corrected(metric):
    models = {"null": DummyRegressor(), "ridge": Ridge(0.1)}
    result = fw.compare(models, X, y, folds=5, repeats=2, metric=metric)
    alone = [fw.cross_validate(m, X, y, folds=5, repeats=2, metric=metric) for m in models.values()]
    d = alone[0].fold_scores - alone[1].fold_scores
    expected = stats.t.interval(0.95, 9, d.mean(), np.sqrt((1 / 10 + 1 / 4) * d.var(ddof=1)))
    assert result.ranking == ["ridge", "null"]
    assert result.differences["null"].interval == pytest.approx(expected)
    assert result.to_frame().row(1, named=True)["low"] == pytest.approx(expected[0])
    assert "clearly better than null" in str(result)


def test_identical_models_tie():
    result = fw.compare({"a": ExtraTreeRegressor(), "b": ExtraTreeRegressor()}, X, y, folds=3)
    assert (result.best, result.difference("a", "b").difference) == ("a", 0)
    assert "cannot tell it apart from b" in str(result)


class Lost(DummyRegressor):
    def predict(self, X):
        return np.full(len(X), np.nan)


def test_a_model_that_predicts_nan_has_failed():
    with pytest.warns(fw.FoldwiseWarning, match="lost failed in fold 1 .* NaN"):
        result = fw.compare({"lost": Lost(), "ridge": Ridge()}, X, y, folds=3)
    content = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (content["best"], content["models"]["lost"]["mean"]) == ("ridge", None)
    assert "failed" in str(result)


def test_one_split_claims_no_certainty():
    result = fw.compare({"a": Ridge(), "b": DummyRegressor()}, X, y, folds=fw.Holdout())
    assert "cannot show how certain" in str(result)
