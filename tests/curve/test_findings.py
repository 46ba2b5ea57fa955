import numpy as np
import pytest

import foldwise as fw
from foldwise.curve import Finding

VALUES = [0.8, 0.4, 0.2, 0.1]
HARDNESS = np.linspace(-0.4, 0.4, 10)[:, None]
NOISE = np.random.default_rng(0).normal(0, 0.005, (10, 4))


def table(means=(3, 2, 1.5, 1.8)):
    return HARDNESS + NOISE + means


def found(scores, *arguments, **options):
    reading = fw.Curve.from_folds(VALUES, scores, *arguments, **options).read()
    return {finding.kind: finding.message for finding in reading.findings}


def test_a_healthy_curve_has_none():
    assert found(table(), n_predictors=[0, 1, 2, 3]) == {}


def test_weak_real_signal_gives_the_empty_model_and_the_paired_gain():
    curve = fw.Curve.from_folds(VALUES, table([2, 1.97, 1.95, 1.96]), n_predictors=[0, 3, 5, 9])
    reading = curve.read()
    assert reading.improves
    assert [finding.kind for finding in reading.findings] == ["empty_model"]
    message = reading.findings[0].message
    assert message.startswith("The one-SE choice is the empty model")
    assert f"gains {curve.mean[0] - curve.mean[2]:.3g}" in message
    assert "better in 10 of 10 folds" in message


def test_pure_noise_does_not_ask_for_a_wider_grid():
    kinds = found(table([2, 2.1, 2.2, 2.3]), n_predictors=[0, 3, 5, 9])
    assert set(kinds) == {"empty_model", "no_improvement"}


@pytest.mark.parametrize(("means", "side"), [([4, 3, 2, 1], "smaller"), ([1, 2, 3, 4], "larger")])
def test_best_at_either_edge(means, side):
    assert f"A {side} value may do better" in found(table(means))["best_at_edge"]


@pytest.mark.parametrize("columns", [slice(None), slice(3, None)])
def test_a_dominant_fold_is_named_even_away_from_the_best(columns):
    scores = table()
    scores[6, columns] += 1e22
    message = found(scores, fold_names=list("abcdefghij"))["dominant_fold"]
    assert message.startswith("Fold g dominates")


def test_a_dominant_row_is_found_in_every_repeat_and_under_leave_one_out():
    scores = np.vstack([table(), table()])
    scores[[2, 15]] += [[50], [60]]
    assert found(scores, repeats=2)["dominant_fold"].startswith("Fold 6 of repeat 2")
    rows = np.random.default_rng(0).chisquare(1, (2000, 1)) * [3, 2, 1.5, 1.8]
    assert fw.Curve.from_folds(VALUES, rows).dominant_fold is None
    rows[77] = 5000
    assert fw.Curve.from_folds(VALUES, rows).dominant_fold == 77


@pytest.mark.parametrize("n_folds", [3, 5, 10])
def test_ordinary_folds_are_seldom_called_dominant(n_folds):
    tables = np.random.default_rng(0).chisquare(10, (200, n_folds, 1))
    assert np.mean([fw.Curve.from_folds([1], t).dominant_fold is not None for t in tables]) < 0.05


def test_one_mistake_is_not_a_dominant_fold():
    scores = np.zeros((10, 4))
    scores[3] = 0.1
    assert "dominant_fold" not in found(scores, "class", n_rows=100)


def test_unusable_folds_count_in_neither_mean_nor_se():
    scores, sizes = table(), np.ones(10)
    scores[1], sizes[4] = np.nan, 0
    curve = fw.Curve.from_folds(VALUES, scores, fold_sizes=sizes)
    rest = np.delete(scores, [1, 4], axis=0)
    np.testing.assert_allclose(curve.mean, rest.mean(axis=0))
    np.testing.assert_allclose(curve.se, rest.std(axis=0, ddof=1) / np.sqrt(8))
    assert found(scores, fold_sizes=sizes) == {
        "unusable_fold": "Folds 2 and 5 had no usable score. "
        "The means and SEs rest on the other 8 folds."
    }


def test_values_without_scores_are_reported():
    scores = table()
    scores[:, 3], scores[2, 1] = np.nan, np.nan
    kinds = found(scores)
    assert "no finite score at penalty 0.1" in kinds["unusable_value"]
    assert kinds["unusable_fold"].startswith("Fold 3 had no score at penalty 0.4")


def test_ties_with_zero_se_go_to_the_simplest_and_say_why():
    scores = np.tile([0.5, 0.1, 0.1, 0.1], (10, 1))
    curve = fw.Curve.from_folds(VALUES, scores, "class")
    assert (curve.best, curve.one_se, curve.se.max()) == (0.4, 0.4, 0)
    kinds = found(scores, "class")
    assert set(kinds) == {"tied_values", "zero_se"}
    assert "3 values tie for the best mean, so the simplest of them" in kinds["tied_values"]


def test_the_fitter_replaces_a_finding_of_the_same_kind():
    own = [Finding("best_at_edge", "Still improving.")]
    assert found(table([4, 3, 2, 1]), findings=own) == {"best_at_edge": "Still improving."}
