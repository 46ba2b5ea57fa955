import numpy as np
import pytest
from sklearn import metrics as sk

import foldwise as fw
from foldwise.metrics import METRICS, resolve_metric

random = np.random.default_rng(0)
N = 60
NUMBERS, FITTED = random.normal(size=N), random.normal(size=(3, N))
EVENTS = (random.random(N) < 0.4).astype(float)
CHANCES = random.uniform(0.05, 0.95, (3, N)).round(1).clip(0.1, 0.9)
CLASSES, SHARES = np.arange(N) % 3, random.dirichlet(np.ones(3), (2, N))
COUNTS = random.integers(0, 4, N)


def pearson(y, p, sample_weight):
    (a, b), (_, c) = np.cov(y, p, aweights=sample_weight)
    return b / np.sqrt(a * c)


def deviance(y, p, sample_weight):
    return 2 * sk.log_loss(y, p, sample_weight=sample_weight)


ORACLES = {
    "mse": (NUMBERS, FITTED, sk.mean_squared_error),
    "rmse": (NUMBERS, FITTED, sk.root_mean_squared_error),
    "mae": (NUMBERS, FITTED, sk.mean_absolute_error),
    "r2": (NUMBERS, FITTED, sk.r2_score),
    "correlation": (NUMBERS, FITTED, pearson),
    "auc": (EVENTS, CHANCES, sk.roc_auc_score),
    "brier": (EVENTS, CHANCES, sk.brier_score_loss),
    "deviance": (EVENTS, CHANCES, deviance),
    "accuracy": (EVENTS, CHANCES, lambda y, p, **w: sk.accuracy_score(y, p > 0.5, **w)),
    "class": (EVENTS, CHANCES, lambda y, p, **w: sk.zero_one_loss(y, p > 0.5, **w)),
}


@pytest.mark.parametrize("weights", [None, COUNTS * 0.7])
@pytest.mark.parametrize("name", ORACLES)
def test_equals_an_independent_score(name, weights):
    truth, predictions, oracle = ORACLES[name]
    expected = [oracle(truth, each, sample_weight=weights) for each in predictions]
    assert METRICS[name].score_many(truth, predictions, weights) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("deviance", lambda p: deviance(CLASSES, p, None)),
        ("accuracy", lambda p: sk.accuracy_score(CLASSES, p.argmax(axis=1))),
        ("auc", lambda p: sk.roc_auc_score(CLASSES, p, multi_class="ovr")),
        ("brier", lambda p: 3 * sk.mean_squared_error(np.eye(3)[CLASSES], p)),
    ],
)
def test_several_classes(name, oracle):
    scores = METRICS[name].score_many(np.eye(3)[CLASSES].T, SHARES.transpose(0, 2, 1))
    assert scores == pytest.approx([oracle(each) for each in SHARES])


@pytest.mark.parametrize("name", ["auc", "brier", "class"])
def test_a_proportion_equals_its_trials(name):
    successes = random.integers(0, 5, N)
    trials = (np.arange(4) < successes[:, None]).ravel().astype(float)
    expected = METRICS[name].score_many(trials, CHANCES.repeat(4, axis=1))
    assert METRICS[name].score_many(successes / 4, CHANCES) == pytest.approx(expected)


@pytest.mark.parametrize("name", ORACLES)
def test_a_missing_prediction_spoils_only_its_own_candidate_and_only_if_it_has_weight(name):
    truth, predictions, _ = ORACLES[name]
    spoilt = predictions.copy()
    spoilt[1, 0] = np.nan
    assert np.isnan(METRICS[name].score_many(truth, spoilt)).tolist() == [False, True, False]
    expected = METRICS[name].score_many(truth[1:], predictions[:, 1:])
    assert METRICS[name].score_many(truth, spoilt, np.sign(np.arange(N))) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "value"), [("r2", 0.1), ("correlation", 0.1), ("auc", 1.0)])
def test_undefined_on_a_constant_outcome(name, value):
    assert np.isnan(METRICS[name].score_many(np.full(N, value), CHANCES)).all()


def test_a_confident_mistake_is_clipped():
    score = METRICS["deviance"].score_many(np.array([1.0]), np.array([[0.0]]))
    assert score == pytest.approx(-2 * np.log(1e-5))


def test_names():
    names = [resolve_metric(name).name for name in ("MSE", "roc_auc", "C-index", "R-squared")]
    assert names == ["mse", "auc", "cindex", "r2"]
    with pytest.raises(fw.InputError, match="Did you mean 'accuracy'"):
        resolve_metric("acuracy")
    with pytest.raises(fw.InputError, match="use 'mse'"):
        resolve_metric("neg_mean_squared_error")
    with pytest.raises(fw.InputError, match="Wrap a function"):
        resolve_metric(sk.r2_score)


def test_own_metric_gets_truth_then_prediction_and_cannot_change_them():
    def shortfall(truth, prediction):
        truth -= prediction
        return truth.clip(0).mean()

    metric, truth = fw.Metric("shortfall", shortfall, higher_is_better=False), NUMBERS.copy()
    assert metric.score_many(truth, FITTED) == pytest.approx(
        (NUMBERS - FITTED).clip(0).mean(axis=1)
    )
    assert (truth == NUMBERS).all()
    with pytest.raises(fw.InputError, match="sample_weight"):
        metric.score_many(truth, FITTED, np.ones(N))
    with pytest.raises(fw.InputError, match="one number"):
        fw.Metric("rows", np.subtract, higher_is_better=False).score_many(truth, FITTED)
