import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as sk

import foldwise as fw
from foldwise.folds import plan_folds


def test_folds_are_shuffled_and_follow_the_seed():
    first = plan_folds(5, 100).fold_ids
    assert (first == plan_folds(5, 100).fold_ids).all()
    assert (first != plan_folds(5, 100, seed=1).fold_ids).mean() > 0.6
    assert len(set(first[:20])) == 5


@pytest.mark.parametrize("labels", [[0, 1, 2], [2, 5, 9], [-1.0, 3.0, 40.0], ["a", "b", "c"]])
def test_the_spelling_of_labels_does_not_matter(labels):
    folds = [2, 0, 1, 1, 0, 2, 2]
    plan = plan_folds(pd.Series([labels[k] for k in folds]), 7)
    assert plan.assignments.tolist() == [folds]
    assert plan.fold_ids.tolist() == [labels[k] for k in folds]


def test_repeated_fold_ids_give_the_same_plan():
    plan = plan_folds(3, 20, repeats=2)
    assert (plan_folds(plan.fold_ids, 20).assignments == plan.assignments).all()
    assert plan.names[4] == "2 of repeat 2"


@pytest.mark.parametrize(
    ("splitter", "repeats", "is_partition"),
    [
        (sk.RepeatedKFold(n_splits=4, n_repeats=3, random_state=0), 3, True),
        (sk.LeaveOneOut(), 1, True),
        (sk.ShuffleSplit(4, test_size=0.25, random_state=0), 1, False),
        (sk.TimeSeriesSplit(3), 1, False),
    ],
)
def test_scikit_learn_s_splitters_are_taken_as_they_are(splitter, repeats, is_partition):
    plan, expected = plan_folds(splitter, 20), list(splitter.split(range(20)))
    assert (plan.repeats, plan.assignments is not None) == (repeats, is_partition)
    assert [list(map(set, each)) for each in plan.splits()] == [list(map(set, e)) for e in expected]
    trained, tested = np.sum([list(map(len, each)) for each in expected], axis=0)
    assert plan.test_train_ratio == pytest.approx(tested / trained)
    rows, splits = plan.held_out()
    assert [set(rows[splits == i]) for i in range(plan.n_splits)] == [set(t) for _, t in expected]


def test_leave_one_out_with_groups_leaves_out_a_group():
    assert plan_folds("loo", 4, groups=list("baba")).assignments.tolist() == [[1, 0, 1, 0]]


@pytest.mark.parametrize(
    ("folds", "options", "message"),
    [
        (5, {}, "5 folds from 4 rows"),
        (3, {"groups": [1, 1, 2, 2]}, "3 folds from 2 groups"),
        (1, {}, "2 or more"),
        (2.5, {}, "whole number"),
        (2, {"seed": -1}, "seed=-1"),
        (2, {"groups": [1, 2]}, "4 rows but groups has 2"),
        (2, {"groups": pd.array(["a", None, "b", "b"], dtype="string")}, "missing at row 1"),
        ("ten", {}, "not understood"),
        ("loo", {"repeats": 2}, "very same splits"),
        ([1, 1, 1, 1], {}, "same fold label"),
        ([1, 2, np.nan, 1], {}, "missing at row 2"),
        ([1, 2, 1, 2], {"groups": [1, 1, 2, 2]}, "divide the group"),
        ([([0, 2], [1, 3])], {"groups": [1, 1, 2, 2]}, "divide the group"),
        ([([0, 1], [1, 2])], {}, "holds out row index 1"),
        ([([0, 1], [])], {}, "is empty"),
        ([[1, 2], [1]], {}, "differ in length"),
        ([[], []], {}, "not a pair"),
        ([([0, 1], [4])], {}, "row index 4"),
        (iter([]), {}, "only once"),
        (sk.KFold(9), {}, "KFold cannot split"),
    ],
)
def test_impossible_folds(folds, options, message):
    with pytest.raises(fw.InputError, match=message):
        plan_folds(folds, 4, **options)
