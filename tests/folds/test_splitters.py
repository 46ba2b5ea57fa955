import numpy as np
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import model_selection as sk
from sklearn.linear_model import Ridge

import foldwise as fw

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)
cases = given(st.integers(30, 90), st.integers(2, 7), st.integers(0, 1000))


def data(n, seed):
    random = np.random.default_rng(seed)
    y = random.permutation(np.r_[0, 0, 1, 1, 2, 2, random.choice(3, n - 6, p=[0.7, 0.2, 0.1])])
    groups = random.permutation(np.r_[np.arange(12), random.integers(0, 12, n - 12)])
    return np.zeros((n, 1)), y, groups


def held_out_counts(splits, values):
    return np.array([np.bincount(values[test], minlength=values.max() + 1) for _, test in splits])


@quick
@cases
def test_no_overlap_no_empty_set_and_no_divided_group(n, k, seed):
    X, y, groups = data(n, seed)
    either = [
        fw.KFold(k, repeats=2, seed=seed),
        fw.StratifiedKFold(k, seed=seed),
        fw.LeaveOneOut(),
        fw.Holdout(seed=seed),
        fw.RandomSubsampling(k, test_size=0.3, stratify=True, seed=seed),
        fw.TimeSeriesSplit(k, gap=1),
    ]
    grouped = [fw.GroupKFold(k, seed=seed), fw.StratifiedGroupKFold(k), fw.LeaveOneGroupOut()]
    runs = [(each, None) for each in [*either, fw.RebalancedLeaveOneOut(seed=seed)]]
    for splitter, given_groups in runs + [(each, groups) for each in either + grouped]:
        splits = list(splitter.split(X, y, given_groups))
        units = np.arange(n) if given_groups is None else groups
        assert len(splits) == splitter.get_n_splits(X, y, given_groups)
        for train, test in splits:
            assert len(train) and len(test)
            assert not set(units[train]) & set(units[test])


@quick
@cases
def test_sizes_and_class_counts_are_within_one_of_even(n, k, seed):
    X, y, _ = data(n, seed)
    for splitter, groups in [
        (fw.KFold(k, seed=seed), None),
        (fw.StratifiedKFold(k, seed=seed), None),
        (fw.GroupKFold(k, seed=seed), np.arange(n)),
        (fw.StratifiedGroupKFold(k, seed=seed), np.arange(n)),
    ]:
        splits = list(splitter.split(X, y, groups))
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(n))
        counts = held_out_counts(splits, y)
        assert np.ptp(counts.sum(axis=1)) <= 1
        assert not splitter.stratify or np.ptp(counts, axis=0).max() <= 1


@quick
@cases
def test_no_move_or_swap_of_groups_would_even_the_folds(n, k, seed):
    X, y, groups = data(n, seed)
    folds = [
        np.unique(groups[test], return_counts=True)[1]
        for _, test in fw.GroupKFold(k, seed=seed).split(X, y, groups)
    ]
    large, small = max(folds, key=sum), min(folds, key=sum)
    moved = large[:, None] - np.append(small, 0)
    assert not ((moved > 0) & (moved < large.sum() - small.sum())).any()


def test_groups_are_packed_evenly_where_largest_first_is_not():
    groups = np.repeat(np.arange(5), [3, 3, 2, 2, 2])
    for seed in range(10):
        assert [len(t) for _, t in fw.GroupKFold(2, seed=seed).split(groups, None, groups)] == [
            6,
            6,
        ]


def test_repeats_differ_even_when_every_group_has_its_own_size():
    groups = np.repeat(np.arange(20), np.arange(1, 21))
    splits = fw.GroupKFold(4, repeats=5).split(groups, None, groups)
    assert len({tuple(test) for _, test in splits}) > 15


@quick
@cases
def test_stratified_subsamples_take_each_class_s_share(n, k, seed):
    X, y, _ = data(n, seed)
    splitter = fw.RandomSubsampling(k, test_size=10, stratify=True, seed=seed)
    counts = held_out_counts(splitter.split(X, y), y)
    assert (counts.sum(axis=1) == 10).all()
    assert np.abs(counts - np.bincount(y) * 10 / n).max() < 1


def test_deciles_and_events_are_balanced():
    y = np.random.default_rng(0).lognormal(size=200)
    deciles, events = y.argsort().argsort() // 20, (np.arange(200) < 15).astype(int)
    assert (held_out_counts(fw.StratifiedKFold(5).split(y, y), deciles) == 4).all()
    splits = fw.StratifiedKFold(5).split(y, np.column_stack([y, events]))
    assert (held_out_counts(splits, events)[:, 1] == 3).all()


@quick
@cases
def test_rebalanced_training_sets_all_have_the_same_class_counts(n, k, seed):
    X, y, _ = data(n, seed)
    for row, (train, test) in enumerate(fw.RebalancedLeaveOneOut(seed=seed).split(X, y)):
        assert test.tolist() == [row]
        assert (np.bincount(y[train]) == np.bincount(y) - 1).all()


@quick
@cases
def test_training_is_wholly_before_the_gap_and_within_the_window(n, k, seed):
    X, y, days = data(n, seed)
    dates, gap = (np.datetime64("2023-12-25") + days).astype(str), seed % 3
    for train, test in fw.TimeSeriesSplit(k, test_size=1, gap=gap, window=3).split(X, y, dates):
        end = days[test].min() - gap
        assert sorted(train) == np.flatnonzero((days < end) & (days >= end - 3)).tolist()


def test_time_order_equals_scikit_learn_s_on_ordered_rows():
    ours = fw.TimeSeriesSplit(4, gap=2, window=9).split(range(53))
    theirs = sk.TimeSeriesSplit(4, gap=2, max_train_size=9).split(range(53))
    np.testing.assert_equal(list(ours), list(theirs))


@pytest.mark.parametrize("routing", [False, True])
def test_works_inside_scikit_learn(routing):
    random = np.random.default_rng(0)
    X, y, groups = random.normal(size=(40, 2)), random.normal(size=40), np.arange(40) // 4
    splitter = fw.GroupKFold(3, repeats=2)
    expected = sk.cross_val_score(Ridge(), X, y, cv=list(splitter.split(X, y, groups)))
    with sklearn.config_context(enable_metadata_routing=routing):
        search = sk.GridSearchCV(Ridge(), {"alpha": [1]}, cv=splitter).fit(X, y, groups=groups)
    assert search.best_score_ == pytest.approx(expected.mean())


@pytest.mark.parametrize(
    ("splitter", "y", "groups", "message"),
    [
        (fw.GroupKFold(2), None, None, "Pass groups"),
        (fw.StratifiedKFold(2), None, None, "Pass y"),
        (fw.Holdout(1.5), None, None, "between 0 and 1"),
        (fw.RebalancedLeaveOneOut(), list("aaab"), None, "'b' has 1"),
        (fw.TimeSeriesSplit(4), None, None, "none of the 4 distinct times"),
        (fw.TimeSeriesSplit(1), None, ["1/2/24", "2/1/24"] * 2, "cannot be put in order"),
    ],
)
def test_impossible_requests(splitter, y, groups, message):
    with pytest.raises(fw.InputError, match=message):
        splitter.split(range(4), y, groups)
