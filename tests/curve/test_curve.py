import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import foldwise as fw
from foldwise.curve import Finding

VALUES = [0.8, 0.4, 0.2, 0.1]


def scores(n_folds=10, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal([3, 2, 1.5, 1.6], 0.1, (n_folds, 4)) + rng.normal(0, 0.3, (n_folds, 1))


def test_folds_are_weighted_as_glmnet_weights_them():
    table, sizes = scores(4), np.array([10, 20, 5, 40])
    curve = fw.Curve.from_folds(VALUES, table, fold_sizes=sizes)
    mean = np.average(table, axis=0, weights=sizes)
    se = np.sqrt(np.average((table - mean) ** 2, axis=0, weights=sizes) / 3)
    np.testing.assert_allclose([curve.mean, curve.se], [mean, se])
    assert curve.explain(0.4).se == pytest.approx(se[1])


def test_an_error_rate_of_one_is_exactly_one():
    assert fw.Curve.from_folds([1], np.ones((20, 1)), "class").mean[0] == 1


def test_repeats_do_not_shrink_the_se():
    once = fw.Curve.from_folds(VALUES, scores())
    copies = fw.Curve.from_folds(VALUES, np.tile(scores(), (5, 1)), repeats=5)
    np.testing.assert_allclose(copies.se, once.se)
    tables = [scores(seed=seed) for seed in range(3)]
    curve = fw.Curve.from_folds(VALUES, np.vstack(tables), repeats=3)
    variances = np.var(tables, axis=1, ddof=1)
    np.testing.assert_allclose(curve.se, np.sqrt(variances.mean(axis=0) / 10))


def test_overlapping_subsamples_count_as_the_matching_k_fold():
    table = scores(200)
    curve = fw.Curve.from_folds(VALUES, table, repeats=200, test_train_ratio=0.25)
    np.testing.assert_allclose(curve.se, table.std(axis=0, ddof=1) / np.sqrt(5))


def test_spread_of_the_choice_across_repeats():
    table = [[1, 2, 3], [1, 2, 4], [3, 2, 1], [3, 2, 1], [3, 1, 2], [3, 1, 2]]
    curve = fw.Curve.from_folds([4, 2, 1], table, repeats=3)
    assert curve.best_by_repeat.tolist() == [4, 1, 2]
    assert "ran from 1 to 4 (median 2)" in curve.read().variability


def test_the_correction_removes_the_optimism_of_picking_among_coin_flips():
    rng = np.random.default_rng(0)
    tables = rng.binomial(10, 0.5, (100, 10, 100)) / 10
    curves = [fw.Curve.from_folds(np.arange(1, 101), table, "accuracy") for table in tables]
    assert np.mean([curve.mean.max() for curve in curves]) > 0.6
    assert np.mean([curve.corrected_score for curve in curves]) == pytest.approx(0.5, abs=0.015)


def test_no_correction_when_all_folds_agree():
    curve = fw.Curve.from_folds(VALUES, np.arange(10)[:, None] + [3, 2, 1, 2])
    assert curve.corrected_score == curve.mean[2]


def test_a_blown_up_rival_does_not_swamp_the_correction():
    table = scores()
    table[:, 3] = table[:, 2] - 0.01
    table[0, 3] = 1e20
    curve = fw.Curve.from_folds(VALUES, table)
    assert curve.corrected_score == pytest.approx(curve.mean[2], abs=curve.se[2])


def test_leave_one_out_is_not_overcorrected():
    rng = np.random.default_rng(0)
    losses = (rng.normal(size=(5000, 1)) + rng.normal(0, [1, 0.5, 0.1, 0.1], (5000, 4))) ** 2
    curve = fw.Curve.from_folds(VALUES, losses)
    assert 0 <= curve.corrected_score - curve.mean.min() < 0.01


def test_the_order_of_folds_and_values_changes_nothing():
    table = scores() + np.random.default_rng(1).normal(0, 0.4, (10, 4))
    curve = fw.Curve.from_folds(VALUES, table)
    other = fw.Curve.from_folds(VALUES[::-1], table[::-1, ::-1])
    assert curve.corrected_score > curve.mean.min()
    assert str(other.read()) == str(curve.read())
    assert other.read().steps == curve.read().steps[::-1]


@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf])
def test_a_value_does_not_win_by_failing_on_the_hardest_fold(gap):
    table = [[1.0, 1.1, 1.2], [1.2, 1.3, 1.4], [9.0, 9.0, gap]]
    assert fw.Curve.from_folds([3, 2, 1], table).best == 3


def test_an_ineligible_value_is_never_chosen():
    curve = fw.Curve.from_folds(VALUES, scores(), eligible=[True, True, False, True])
    assert 0.2 not in (curve.best, curve.one_se)


def test_a_linear_axis_whose_small_values_are_simpler():
    axis = fw.Axis("degree", simpler="smaller")
    curve = fw.Curve.from_summary([1, 2, 3, 4], [9, 2.1, 2, 2.2], [0.2] * 4, axis=axis)
    assert (repr(curve.best), repr(curve.one_se)) == ("3", "2")
    assert curve.read().shape.startswith("As the degree rises: sharp improvement from 1 to 2")


def test_categories_are_compared_with_the_runner_up():
    curve = fw.Curve.from_folds(["linear", "poly", None, (8, 8)], scores(), axis=fw.Axis("kernel"))
    reading = curve.read()
    assert curve.best is None
    assert (reading.steps, reading.steepest, reading.gain.b) == ([], None, "kernel (8, 8)")
    assert curve.compare("poly", "linear").clear


def test_a_penalty_of_zero_lies_beyond_the_smallest():
    reading = fw.Curve.from_summary([1, 0.5, 0], [3, 2, 1.99], [0.1] * 3).read()
    assert reading.steps == ["sharp", "flat"]
    assert reading.findings == []


def test_a_single_point_has_a_reading():
    reading = fw.Curve.from_summary([0.5], [3.0], [0.1]).read()
    assert (reading.steps, reading.steepest, reading.improves) == ([], None, False)
    assert "nothing to compare" in reading.summary


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([2, 1], [1, 2], [0.1, -0.1]), "SE at penalty 1 is -0.1"),
        (([2, 1], [1, 2], [0.1, np.nan]), "SE at penalty 1 is missing"),
        (([2, 1, 2], [1, 2, 3]), r"2 appears more than once \(points 1 and 3\)"),
        (([2, -1], [1, 2]), "-1 is negative, so it has no place on a log axis"),
        (([2, np.nan], [1, 2]), "penalty at point 2 is nan"),
        (([2, 1], [1, 2, 3]), "2 values, but mean has shape"),
        (([2, 1], [np.nan, np.nan]), "No penalty has a usable score"),
        (([2, 1], ["a", "b"]), "mean must hold only numbers"),
        (([], []), "at least one penalty"),
    ],
)
def test_bad_summaries(arguments, message):
    with pytest.raises(fw.InputError, match=message):
        fw.Curve.from_summary(*arguments)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (scores().T, {}, "Transpose it"),
        (scores(), {"repeats": 3}, "10 folds cannot be 3 repeats"),
        (scores(2), {"fold_sizes": [5, -1]}, "Fold 2 has size -1"),
        (scores(2), {"fold_sizes": [5]}, "1 fold sizes for 2 folds"),
    ],
)
def test_bad_fold_tables(table, options, message):
    with pytest.raises(fw.InputError, match=message):
        fw.Curve.from_folds(VALUES, table, **options)


def test_a_value_may_be_typed_as_printed_but_is_never_snapped():
    curve = fw.Curve.from_summary([2.675384, 1.0], [1, 2])
    assert curve.index(2.675) == curve.index("min") == 0
    with pytest.raises(fw.InputError, match=r"no penalty 2\.5\. The nearest is 2\.675"):
        curve.index(2.5)


def test_the_curve_does_not_share_its_input():
    table = scores()
    curve = fw.Curve.from_folds(VALUES, table)
    table[:] = 0
    np.testing.assert_array_equal(curve.fold_scores, scores())


def test_findings_of_the_fitter_are_lazy_and_survive_saving():
    calls = []

    def findings():
        calls.append(1)
        return [Finding("separation", "Mind the gap.")]

    metric = fw.Metric("lift", min, higher_is_better=True)
    curve = fw.Curve.from_folds(VALUES, scores(), metric, findings=findings)
    assert curve.best == 0.8
    assert not calls
    for copy in (pickle.loads(pickle.dumps(curve)), fw.Curve.from_dict(curve.to_dict())):
        assert str(copy.read()) == str(curve.read())
    assert calls == [1]


def test_a_damaged_record_is_refused():
    with pytest.raises(fw.InputError, match="damaged"):
        fw.Curve.from_dict({"values": [1]})


@settings(derandomize=True, max_examples=250, deadline=None)
@given(
    arrays(
        float,
        st.tuples(st.sampled_from([1, 2, 4, 6]), st.integers(1, 6)),
        elements=st.floats(0, 1) | st.floats(),
    ),
    st.sampled_from(["mse", "auc", "class"]),
    st.sampled_from([1, 2]),
)
def test_any_scores_give_a_reading_or_an_input_error(table, metric, repeats):
    values = 0.5 ** np.arange(table.shape[1])
    try:
        curve = fw.Curve.from_folds(values, table, metric, repeats=repeats)
    except fw.InputError:
        return
    assert curve.one_se >= curve.best
    assert np.isfinite(curve.mean[curve.best_index])
    assert len(curve.read().steps) == len(values) - 1
    assert "nan" not in str(curve.read()).split()
    json.dumps(curve.read().to_dict(), allow_nan=False)
    restored = fw.Curve.from_dict(json.loads(json.dumps(curve.to_dict(), allow_nan=False)))
    assert str(restored.read()) == str(curve.read())
