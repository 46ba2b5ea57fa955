import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn import model_selection as sk
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

X, y = (each[:90] for each in datasets.load_diabetes(return_X_y=True))
LABELS = np.where(y > 120, "ill", "well")
THREE = np.array(["low", "mid", "high"])[np.digitize(y, [90, 160])]
FOLDS = sk.KFold(3, shuffle=True, random_state=0)


@pytest.mark.parametrize(
    ("model", "target", "ours", "theirs", "factor"),
    [
        (Ridge(), y, "mse", "neg_mean_squared_error", -1),
        (Ridge(), y, "r2", "r2", 1),
        (Ridge(), np.column_stack([y, -y]), "mae", "neg_mean_absolute_error", -2),
        (GaussianNB(), LABELS, "accuracy", "accuracy", 1),
        (GaussianNB(), LABELS, "auc", "roc_auc", 1),
        (RidgeClassifier(), LABELS, "auc", "roc_auc", 1),
        (LogisticRegression(), THREE, "deviance", "neg_log_loss", -2),
        (GaussianNB(), THREE, "auc", "roc_auc_ovr", 1),
        (GaussianNB(), y > 120, fw.Metric("F1", f1_score, higher_is_better=True), "f1", 1),
    ],
)
def test_scores_equal_scikit_learn_s(model, target, ours, theirs, factor):
    result = fw.cross_validate(model, X, target, folds=FOLDS, metric=ours)
    expected = sk.cross_validate(
        model, X, target, cv=FOLDS, scoring=theirs, return_train_score=True
    )
    assert result.fold_scores == pytest.approx(factor * expected["test_score"])
    assert result.train_mean == pytest.approx(factor * expected["train_score"].mean())
    assert result.se == pytest.approx(result.fold_scores.std(ddof=1) / np.sqrt(3))
    np.testing.assert_equal(result.out_of_fold(), sk.cross_val_predict(model, X, target, cv=FOLDS))


def test_several_metrics_and_every_view_of_the_result():
    result = fw.cross_validate(GaussianNB(), X, LABELS, folds=FOLDS, metric=["brier", "accuracy"])
    assert result["accuracy"].mean == pytest.approx((result.out_of_fold() == LABELS).mean())
    expected = sk.cross_val_predict(GaussianNB(), X, LABELS, cv=FOLDS, method="predict_proba")
    assert result.out_of_fold(probabilities=True) == pytest.approx(expected[:, 1])
    assert result.to_frame()["accuracy"].to_list() == result["acc"].fold_scores.tolist()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["mean"] == result.mean
    assert "Brier score" in str(pickle.loads(pickle.dumps(result)))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_with_roles_named_by_column(frame):
    columns = {"a": X[:, 2], "kind": THREE, "y": y, "w": 1.0 + y % 3, "fold": np.arange(90) % 3}
    coder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(coder, Ridge())
    result = fw.cross_validate(model, frame(columns), "y", weights="w", folds="fold")
    coded = np.column_stack([pd.get_dummies(THREE), X[:, 2]])
    expected = fw.cross_validate(Ridge(), coded, y, weights=columns["w"], folds=columns["fold"])
    assert result.fold_scores == pytest.approx(expected.fold_scores)


def test_sparse_equals_dense_and_inputs_are_untouched():
    given, model = (
        X.copy(),
        make_pipeline(StandardScaler(with_mean=False, copy=False), Ridge(tol=1e-12)),
    )
    dense = fw.cross_validate(model, given, y, folds=3)
    apart = fw.cross_validate(make_pipeline(StandardScaler(), Ridge()), X, y, folds=3)
    assert fw.cross_validate(model, sparse.coo_array(X), y, folds=3).mean == pytest.approx(
        dense.mean
    )
    assert dense.train_mean == pytest.approx(apart.train_mean)
    assert (given == X).all()
    assert not hasattr(model[-1], "coef_")


def test_whole_weights_equal_repeated_rows_through_a_pipeline():
    model, folds = make_pipeline(StandardScaler(), Ridge(30)), np.arange(90) % 4
    counts = np.random.default_rng(0).integers(0, 4, 90)
    rows = np.repeat(np.arange(90), counts)
    weighted = fw.cross_validate(model, X, y, folds=folds, weights=counts)
    repeated = fw.cross_validate(model, X[rows], y[rows], folds=folds[rows])
    for part in ("fold_scores", "mean", "se", "train_mean"):
        assert getattr(weighted, part) == pytest.approx(getattr(repeated, part))


class Average:
    def fit(self, X, y):
        self.mean = np.mean(y)

    def predict(self, X):
        return [self.mean] * len(X)


def test_any_object_with_fit_and_predict_on_any_rows():
    documents = [f"text {i}" for i in range(90)]
    expected = fw.cross_validate(DummyRegressor(), X, y).mean
    assert fw.cross_validate(Average(), documents, y).mean == pytest.approx(expected)


def test_an_unseeded_model_gives_the_same_scores_each_time():
    first, second = (fw.cross_validate(ExtraTreeRegressor(), X, y, folds=3) for _ in range(2))
    assert (first.fold_scores == second.fold_scores).all()


def test_more_subsamples_do_not_shrink_the_se():
    result = fw.cross_validate(Average(), X, y, folds=fw.RandomSubsampling(100, test_size=0.2))
    assert result.se == pytest.approx(result.fold_scores.std(ddof=1) / np.sqrt(5))
    assert np.isfinite(result.out_of_fold()).sum(axis=1).tolist() == [18] * 100


def test_one_split_takes_its_se_from_the_held_out_rows():
    result = fw.cross_validate(LinearRegression(), X, y, folds=[(range(60), range(60, 90))])
    errors = (LinearRegression().fit(X[:60], y[:60]).predict(X[60:]) - y[60:]) ** 2
    assert (result.mean, result.se) == pytest.approx((errors.mean(), errors.std(ddof=1) / 30**0.5))


def test_a_class_missing_from_a_training_set_has_probability_zero():
    folds = [(np.flatnonzero(THREE != "high"), np.flatnonzero(THREE == "high"))]
    result = fw.cross_validate(GaussianNB(), X, THREE, folds=folds)
    assert result.mean == pytest.approx(-2 * np.log(1e-5))


def test_a_fold_where_auc_is_undefined_is_left_out_and_named():
    folds = np.where((LABELS == "ill") & (np.arange(90) < 20), "odd", np.array(["a", "b"] * 45))
    with pytest.warns(fw.FoldwiseWarning, match=r"undefined in 1 fold \(odd\)"):
        result = fw.cross_validate(GaussianNB(), X, LABELS, folds=folds, metric="auc")
    sizes = [(folds == "a").sum(), (folds == "b").sum()]
    assert result.mean == pytest.approx(np.average(result.fold_scores[:2], weights=sizes))


def test_c_index_of_a_risk_score():
    class FirstColumn(Average):
        def predict(self, X):
            return X[:, 0]

    survival = np.column_stack([y, np.arange(90) % 2])
    result = fw.cross_validate(FirstColumn(), -y[:, None], survival, metric="cindex", folds=3)
    assert result.mean > 0.99  # Only a censoring at the time of an event ties.


def test_a_column_that_gives_away_the_target_is_named():
    frame = pl.DataFrame({"bmi": X[:, 2], "bill": 3 * y + 1, "y": y})
    (finding,) = fw.cross_validate(Ridge(), frame, "y", folds=3).findings
    assert finding.kind == "target_leak"
    assert "bill" in finding.message


class TestLeaveOneOutTrap:
    X, y = np.zeros((20, 1)), np.random.default_rng(0).permutation(["a", "b"] * 10)

    def test_a_majority_vote_is_always_wrong_and_the_result_says_why(self):
        with pytest.warns(fw.FoldwiseWarning, match="100% here, not 50%.*Rebalanced"):
            result = fw.cross_validate(
                DummyClassifier(), self.X, self.y, folds="loo", metric=["class", "brier"]
            )
        assert result.mean == pytest.approx(1)
        with pytest.warns(fw.FoldwiseWarning, match="biased downward"):
            assert result.pooled("auc") == 0

    @pytest.mark.parametrize("folds", [5, fw.RebalancedLeaveOneOut()])
    def test_stratifying_or_rebalancing_gives_the_true_half(self, folds):
        result = fw.cross_validate(
            DummyClassifier(), self.X, self.y, folds=folds, metric=["class", "auc"]
        )
        assert (result.mean, result["auc"].mean, result.findings) == (0.5, 0.5, [])

    def test_pooled_correlation_without_predictors_is_minus_one(self):
        result = fw.cross_validate(DummyRegressor(), X[:20], y[:20], folds="loo")
        with pytest.warns(fw.FoldwiseWarning, match="biased downward"):
            assert result.pooled("correlation") == pytest.approx(-1)

    def test_a_strong_model_draws_no_warning(self):
        signal = (self.y == "a")[:, None] + X[:20, :1]
        assert fw.cross_validate(GaussianNB(), signal, self.y, folds="loo").findings == []


@pytest.mark.parametrize(
    ("model", "target", "options", "message"),
    [
        (Ridge, y, {}, r"Pass Ridge\(\)"),
        (StandardScaler(), y, {}, "not a model"),
        (Ridge(), y[:5], {}, "90 rows but y has 5"),
        (Ridge(), "y", {}, "not a data frame"),
        (Ridge(), np.r_[y[:7], np.nan, y[8:]], {}, "nan at row 7"),
        (Ridge(), np.ones(90), {}, "nothing to predict"),
        (
            Ridge(),
            1.0 * (np.arange(len(y)) == 0),
            {"folds": np.arange(len(y)) % 3},
            "row of fold 0",
        ),
        (Ridge(), y, {"weights": -y}, "at row 0"),
        (Ridge(), y + 0.5, {"metric": "auc"}, "scores classes"),
        (Ridge(), y, {"metric": "deviance"}, "scores classes"),
        (Ridge(), y, {"metric": "cindex"}, r"\(time, event\)"),
        (Ridge(-1), y, {}, "Ridge failed in fold 1 with InvalidParameterError"),
        (KNeighborsRegressor(), y, {"weights": y}, "takes no sample_weight"),
        (GaussianNB(), np.r_[["rare"], LABELS[1:]], {}, "'rare' has 1 row"),
        (GaussianNB(), LABELS, {"metric": "mse"}, "numeric y"),
        (GaussianNB(), LABELS, {"metric": "auc", "folds": "loo"}, "folds=10"),
        (RidgeClassifier(), LABELS, {"metric": "brier"}, "no predict_proba"),
        (DummyRegressor(), y, {"metric": "correlation"}, "undefined in every fold"),
        (LinearRegression(), y, {"metric": "correlation", "folds": "loo"}, "biases it"),
    ],
)
def test_bad_input(model, target, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.cross_validate(model, X, target, **options)


def test_an_outlier_names_its_fold_and_a_gap_its_row_and_column():
    random = np.random.default_rng(0)
    X, y, folds = random.normal(size=(60, 2)), random.normal(size=60), np.arange(60) % 5
    assert fw.cross_validate(LinearRegression(), X, y, folds=folds).findings == []
    X[7, 1] = 1e6
    assert "Fold 2 dominates" in str(fw.cross_validate(LinearRegression(), X, y, folds=folds))
    models = {"a": LinearRegression(), "b": Ridge()}
    assert "Fold 2 dominates the score of b" in str(fw.compare(models, X, y, folds=folds))
    X[7, 1] = np.nan
    with pytest.raises(fw.InputError, match=r"nan at row 7 .* column 1"):
        fw.cross_validate(LinearRegression(), X, y)
    with pytest.raises(fw.InputError, match=r"nan at row 7 .* column 1"):
        fw.double_cv(X, y)


def test_without_folds_a_large_training_set_is_scored_on_a_sample_of_itself():
    X = np.arange(3000.0)[:, None]
    result = fw.cross_validate(KNeighborsRegressor(1), X, X[:, 0] % 7, folds=fw.Holdout())
    assert result.train_mean == 0 < result.mean


def test_a_large_training_set_is_scored_on_the_next_fold_unless_all_is_asked_for():
    random = np.random.default_rng(0)
    X, y, folds = random.normal(size=(9000, 2)), random.normal(size=9000), np.arange(9000) % 3
    errors = (y - LinearRegression().fit(X[folds != 2], y[folds != 2]).predict(X)) ** 2
    for train_score, rows in ((None, folds == 0), (True, folds != 2)):
        result = fw.cross_validate(LinearRegression(), X, y, folds=folds, train_score=train_score)
        assert result.train_scores[2] == pytest.approx(errors[rows].mean())
