import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import KFold

import foldwise as fw

EXACT = {"tol": 1e-10, "lambdas": [0.3, 0.1, 0.02]}
RIGHT = " ~ age + noise + area"


def close(a, b, rtol=1e-6):
    np.testing.assert_allclose(a, b, rtol=rtol, atol=1e-8)


def lasso(X, y, penalty):
    """scikit-learn's lasso on standardized columns, in original units."""
    model = Lasso(penalty, tol=1e-14, max_iter=100_000).fit(X / X.std(axis=0), y)
    return model.intercept_, model.coef_ / X.std(axis=0)


@pytest.mark.parametrize("at", [0.1, 0.0537, 50.0, 1e-4])
def test_any_penalty_is_solved_exactly(arrays, at):
    X, y = arrays
    fit = fw.cv_glm(X, y, **EXACT)
    intercept, coef = lasso(X, y, at)
    close(fit.coef(at), coef)
    close(fit.intercept(at), intercept)
    close(fit.predict(X[:1], at), intercept + X[:1] @ coef)
    close(fw.glm_path(X, y, **EXACT).coef(at), coef)


def test_out_of_fold_and_selection_frequency_equal_refits(arrays):
    X, y = arrays
    fit = fw.cv_glm(X, y, folds=5, **EXACT)
    expected, used = np.empty(len(y)), []
    for fold in np.unique(fit.fold_ids):
        test = fit.fold_ids == fold
        intercept, coef = lasso(X[~test], y[~test], 0.07)
        expected[test] = intercept + X[test] @ coef
        used.append(coef != 0)
    close(fit.out_of_fold(0.07), expected)
    close(fit.selection_frequency(0.07), np.mean(used, axis=0))
    close(np.mean((y - fit.out_of_fold()) ** 2), fit.curve.mean.min())


def test_repeats_give_a_line_each(arrays):
    fit = fw.cv_glm(*arrays, repeats=3, **EXACT)
    again = fw.cv_glm(*arrays, folds=fit.fold_ids[1], **EXACT)
    close(fit.out_of_fold(0.1)[1], again.out_of_fold(0.1))


@pytest.mark.parametrize("form", [sparse.coo_array, sparse.csr_matrix, np.ndarray.tolist])
def test_other_matrices_equal_the_array(arrays, form):
    X, y = arrays
    fit, expected = fw.cv_glm(form(X), y, **EXACT), fw.cv_glm(X, y, **EXACT)
    close(fit.curve.mean, expected.curve.mean)
    close(fit.predict(form(X)), expected.predict(X))


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_equal_the_array_and_the_target_never_predicts(arrays, library):
    X, y = arrays
    frame = library.DataFrame({**dict(zip("abcde", X.T, strict=True)), "y": y})
    expected = fw.cv_glm(X, y, **EXACT).coef()
    for data, target in [(frame, "y"), (frame, frame["y"]), (frame[list("abcde")], y)]:
        fit = fw.cv_glm(data, target, **EXACT)
        assert fit.feature_names == list("abcde")
        close(fit.coef(), expected)


def test_rows_without_a_target_leave_weights_labels_and_splits_aligned(policies):
    frame = policies[["age", "area", "cost"]].copy()
    frame.loc[::7, "cost"] = np.nan
    kept = frame["cost"].notna().to_numpy()
    weights, labels = policies["years"].to_numpy(), np.arange(300) // 100
    expected = fw.cv_glm(frame[kept], "cost", weights=weights[kept], folds=labels[kept], **EXACT)
    for folds in (labels, KFold(3).split(frame)):
        fit = fw.cv_glm(frame, "cost", weights=weights, folds=folds, **EXACT)
        close(fit.curve.mean, expected.curve.mean)
        assert fit.rows.tolist() == np.flatnonzero(kept).tolist()


def test_l1_ratios_share_the_folds_and_the_best_wins(arrays):
    fit = fw.cv_glm(*arrays, l1_ratio=[0, 0.5, 1], seed=3, **EXACT)
    alone = {ratio: fw.cv_glm(*arrays, l1_ratio=ratio, seed=3, **EXACT) for ratio in (0, 0.5, 1)}
    for ratio, curve in fit.curves_by_l1_ratio.items():
        close(curve.fold_scores, alone[ratio].curve.fold_scores)
    assert fit.l1_ratio == min(alone, key=lambda ratio: alone[ratio].curve.mean.min())
    close(fit.coef(), alone[fit.l1_ratio].coef())


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_a_relaxed_fit_chooses_over_every_pair(arrays, metric):
    X, y = arrays
    fit = fw.cv_glm(X, y, relax=True, lambdas=25, metric=metric, tol=1e-10)
    pairs = [
        (round(curve.sign * mean, 10), se, penalty, gamma)
        for gamma, curve in fit.curves_by_gamma.items()
        for mean, se, penalty in zip(curve.mean, curve.se, curve.values, strict=True)
    ]
    loss, se, *best = min(pairs, key=lambda pair: (pair[0], -pair[2], -pair[3]))
    assert [fit.lambda_min, fit.gamma_min] == best
    assert (fit.lambda_1se, fit.gamma_1se) == max(p[2:] for p in pairs if p[0] <= loss + se)
    used = fit.coef(gamma=1) != 0
    close(fit.coef(gamma=0)[used], LinearRegression().fit(X[:, used], y).coef_)
    close(fit.coef(fit.lambda_1se, gamma=fit.gamma_1se), fit.coef("1se"))


def test_options_by_name_reach_every_level_of_a_factor(policies):
    named = {"penalty_factor": {"area": np.inf, "noise": 0}, "upper": {"Age": 0.25}}
    fit = fw.cv_glm(policies[["age", "noise", "area", "cost"]], "cost", **named, **EXACT)
    age, noise, *area = fit.coef(0.1)
    assert (age, area) == (pytest.approx(0.25), [0, 0, 0])
    assert noise != 0


def test_grouped_levels_enter_together(policies):
    frame = policies[["age", "area", "cost"]]

    def levels_in_use(**options):
        fit = fw.glm_path(frame, "cost", lambdas=20, **options)
        return {np.count_nonzero(fit.coef(at)[1:]) for at in fit.lambdas}

    assert 1 in levels_in_use()
    assert levels_in_use(column_groups="factors") == {0, 3}
    assert levels_in_use(column_groups={"area": "place"}) == {0, 3}


def test_a_formula_can_remove_the_intercept(policies):
    assert fw.cv_glm(policies, "cost ~ age - 1", **EXACT).intercept() == 0


def test_a_fit_survives_pickling(policies):
    fit = fw.cv_glm(policies, "cost" + RIGHT, **EXACT)
    close(pickle.loads(pickle.dumps(fit)).predict(policies, 0.05), fit.predict(policies, 0.05))


def test_a_dominant_fold_is_traced_to_its_row_and_column(arrays):
    X, y = arrays
    X[17, 3] = 1e12
    findings = fw.cv_glm(X, y).curve.read().findings
    (message,) = [each.message for each in findings if each.kind == "dominant_fold"]
    assert "row 17 " in message
    assert "x3 is 1e+12" in message


def test_a_dominant_fold_is_traced_to_a_level_that_it_alone_holds(policies):
    frame = policies[["age", "area", "cost"]].copy()
    frame.loc[:11, "area"] = "island"
    frame.loc[:11, "cost"] += 40
    findings = fw.cv_glm(frame, "cost", folds=np.arange(300) // 30).curve.read().findings
    (message,) = [each.message for each in findings if each.kind == "dominant_fold"]
    assert "12 rows" in message
    assert "island" in message


def test_a_leak_reaches_the_printed_summary(policies):
    frame = policies[["age", "cost"]].assign(copy=policies["cost"] * 2)
    fit = fw.cv_glm(frame, "cost")
    (leak,) = [each for each in fit.curve.read().findings if each.kind == "target_leak"]
    assert leak.message in str(fit)


def test_the_frame_has_a_row_per_penalty(arrays):
    X, y = arrays
    fit = fw.cv_glm(X, y, **EXACT)
    explained = [1 - np.mean((y - fit.predict(X, at)) ** 2) / y.var() for at in fit.lambdas]
    close(fit.to_frame()["deviance_explained"], explained)
    close(fit.to_frame()["mean"], fit.curve.mean)


def test_names_stay_text_in_the_notebook_view(arrays):
    fit = fw.cv_glm(*arrays, feature_names=["<b>x</b>", *"bcde"])
    assert "&lt;b&gt;x" in fit._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0.5}, "glmnet.*l1_ratio.*scikit-learn.*lambdas"),
        ({"wieghts": 1}, "Did you mean 'weights'"),
        ({"weights": "w"}, "names a column, but X is an array"),
        ({"weights": [1, 2]}, "120 rows but weights has 2"),
        ({"exposure": np.ones(120)}, "log link"),
        ({"penalty_factor": [1, 2]}, "5 columns"),
        ({"lower": {"x9": 0}}, "no predictor 'x9'"),
        ({"column_groups": "factors"}, "with a frame"),
        ({"strata": np.ones(120)}, "cox family"),
        ({"l1_ratio": []}, "empty"),
        ({"feature_names": list("aabcd")}, "4 distinct"),
    ],
)
def test_bad_options_are_explained(arrays, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.cv_glm(*arrays, **options)


@pytest.mark.parametrize("at", ["best", -1, np.nan, [0.1, 0.2], None])
def test_a_bad_choice_is_refused(arrays, at):
    with pytest.raises(fw.InputError, match="'1se'"):
        fw.cv_glm(*arrays).coef(at)


def test_a_path_has_no_choice_unless_it_has_one_penalty(arrays):
    with pytest.raises(fw.InputError, match="not cross-validated"):
        fw.glm_path(*arrays).coef()
    close(fw.glm_path(*arrays, lambdas=[0.1], tol=1e-10).coef(), lasso(*arrays, 0.1)[1])


def test_a_column_passed_as_itself_plays_its_role_and_does_not_predict(policies):
    frame = policies[["age", "cost", "years", "trials"]]
    fit = fw.cv_glm(frame, frame["cost"], weights=frame["years"], folds=frame["trials"], **EXACT)
    named = fw.cv_glm(frame, "cost", weights="years", folds="trials", **EXACT)
    assert fit.feature_names == ["age"]
    close(fit.curve.mean, named.curve.mean)


def test_approximate_leave_one_out_is_named_and_near_the_exact(arrays):
    approximate = fw.cv_glm(*arrays, folds="approximate-loo", **EXACT)
    close(approximate.curve.mean, fw.cv_glm(*arrays, folds="loo", **EXACT).curve.mean, rtol=0.01)
    assert "approximate" in str(approximate)
    close(approximate.criteria().df, approximate.n_predictors + 1)
    with pytest.raises(fw.InputError, match="no groups"):
        fw.cv_glm(*arrays, folds="approximate-loo", groups=np.arange(120) // 2)


def test_more_random_subsamples_do_not_shrink_the_standard_error(arrays):
    few, many = (fw.cv_glm(*arrays, folds=fw.RandomSubsampling(n), **EXACT) for n in (20, 200))
    close(many.curve.se, few.curve.se, rtol=0.35)


@pytest.mark.parametrize("folds", ["loo", "approximate-loo"])
def test_the_leave_one_out_trap_is_reported_for_weak_classifiers_only(arrays, folds):
    def kinds(labels):
        fit = fw.cv_glm(arrays[0], labels, folds=folds, **EXACT)
        return [finding.kind for finding in fit.curve.read().findings]

    assert "leave_one_out_bias" in kinds(np.arange(120) % 2 == 0)
    assert "leave_one_out_bias" not in kinds(arrays[1] > np.median(arrays[1]))
