import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import foldwise as fw
from foldwise.cli.models import build_model

EXACT = {"tol": 1e-10, "lambdas": [0.05, 0.01]}


def unpenalized_logistic():
    return build_model("linear", "binomial", has_gaps=False, inner_folds=None, seed=0).set_params(
        logisticregression__tol=1e-12
    )


@pytest.fixture
def X(policies):
    return policies[["age", "noise"]].to_numpy()


@pytest.mark.parametrize(
    "spell",
    [
        lambda yes: yes,
        lambda yes: np.where(yes, "yes", "no"),
        lambda yes: pd.Series(np.where(yes, "b", "a"), dtype=object),
        lambda yes: pd.Categorical(np.where(yes, 10, 9), categories=[10, 9, 5]),
    ],
)
def test_labels_are_binomial_and_the_second_in_order_is_predicted(X, policies, spell):
    yes = (policies["lapsed"] == "yes").to_numpy()
    expected = unpenalized_logistic().fit(X, yes).predict_proba(X)[:, 1]
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(y=spell(yes))
    for data, y in [(X, spell(yes)), (frame, "y")]:
        fit = fw.glm_path(data, y, lambdas=[1e-9], tol=1e-10)
        assert_allclose(fit.predict(data), expected, atol=1e-5)


def test_three_labels_are_multinomial_with_balanced_folds(X, policies):
    fit = fw.cv_glm(X, policies["band"], **EXACT)
    reference = unpenalized_logistic().fit(X, policies["band"])
    assert fit.classes == ["low", "mid", "top"]
    assert_allclose(fit.predict(X, 1e-9), reference.predict_proba(X), atol=1e-4)
    assert (fit.predict(X, 1e-9, scale="class") == reference.predict(X)).all()
    assert np.ptp(pd.crosstab(fit.fold_ids, policies["band"]).to_numpy(), axis=0).max() <= 1


def test_successes_and_trials_equal_a_row_per_trial(X, policies):
    wins, trials = policies["wins"].to_numpy(), policies["trials"].to_numpy()
    each = np.concatenate([np.arange(n) < k for k, n in zip(wins, trials, strict=True)])
    expected = fw.glm_path(np.repeat(X, trials, axis=0), each, **EXACT).coef(0.01)
    for fit in (
        fw.glm_path(X, np.column_stack([wins, trials]), family="binomial", **EXACT),
        fw.glm_path(X, wins / trials, weights=trials, family="binomial", **EXACT),
        fw.glm_path(policies, "wins ~ age + noise", trials="trials", **EXACT),
    ):
        assert_allclose(fit.coef(0.01), expected, atol=1e-7)


def test_every_form_of_a_survival_response_agrees(X, policies):
    time, died = policies["time"].to_numpy(), (policies["status"] == 2).to_numpy()
    options = {"family": "cox", **EXACT}
    expected = fw.cv_glm(X, np.column_stack([time, died]), **options).curve.mean
    table = policies[["age", "noise", "time", "status"]]
    for fit in (
        fw.cv_glm(X, (time, died), **options),
        fw.cv_glm(X, np.column_stack([0 * time, time, died]), **options),
        fw.cv_glm(X, np.rec.fromarrays([died, time], names="event,time"), **options),
        fw.cv_glm(table, ["time", "status"], event_value=2, **options),
        fw.cv_glm(table, "Surv(time, status == 2) ~ .", **options),
    ):
        assert_allclose(fit.curve.mean, expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ("band", {"family": "binomial"}, "3 values: low, mid and top"),
        ("band", {"family": "poisson"}, "must hold numbers.*row 0"),
        (["cost", "years"], {}, "mgaussian"),
        (["trials", "wins"], {"family": "binomial"}, "successes in .* trials at row"),
        (["time", "status"], {"family": "cox"}, "0, 1 and 2.*event_value"),
        (["time", "status"], {"family": "cox", "event_value": 7}, "event value 7"),
        ("time", {"family": "cox"}, r"\(time, event\)"),
    ],
)
def test_a_response_that_does_not_suit_is_explained(policies, y, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.cv_glm(policies, y, **options)


def test_an_identifier_as_the_response_is_refused_before_it_is_expanded():
    with pytest.raises(fw.InputError, match="2,000 classes"):
        fw.cv_glm(np.arange(2000.0), np.arange(2000).astype(str))


def test_a_class_of_no_weight_is_deleted(X, policies):
    kept, folds = (policies["band"] != "low").to_numpy(), np.arange(300) % 4
    fit = fw.cv_glm(X, policies["band"], weights=1.0 * kept, folds=folds, **EXACT)
    deleted = fw.cv_glm(X[kept], policies["band"][kept], folds=folds[kept], **EXACT)
    assert fit.classes == ["mid", "top"]
    assert_allclose(fit.curve.fold_scores, deleted.curve.fold_scores, rtol=1e-7)
