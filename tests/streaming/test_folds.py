import dask.array as da
import numpy as np
import pytest
from scipy.stats import chi2_contingency

import foldwise as fw
from foldwise.folds import drawing
from foldwise.streaming import digest
from foldwise.streaming.folds import Dealt, keys_of


def test_folds_are_unrelated_to_position_neighbours_and_repeats():
    n_rows = 150_000
    first, second = Dealt(10, 2, 0, np.array([[n_rows]]))(0, np.zeros(n_rows, int), None)
    rows = np.arange(n_rows)
    for other in (rows % 16, rows // 2500, np.roll(first, 1), np.roll(first, 256), second):
        counts = np.histogram2d(first, other, [10, other.max() + 1])[0]
        assert 0.001 < chi2_contingency(counts).pvalue < 0.999


def test_a_label_has_one_key_however_a_piece_stores_it():
    assert (keys_of(np.array([3, -7], np.int8)) == keys_of(np.array([3.0, -7.0]))).all()
    assert keys_of(np.array(["ab"]))[0] == keys_of(np.array(["ab", "longer"], object))[0]
    assert len(set(keys_of(np.array(["ab", "ba", "a", "", "abc"])))) == 5


def folds_of(X, y, chunks, **options):
    return fw.cv_glm(da.from_array(X, (chunks, 4)), y, lambdas=[1.0], **options).fold_ids


def test_classes_are_dealt_evenly_whatever_the_chunks(arrays):
    X, responses, _ = arrays
    y = np.sort(responses["multinomial"])
    folds = folds_of(X, y, 3000)
    assert (folds == folds_of(X, y, (1, 0, 1700, 1299), n_jobs=1)).all()
    assert (folds != folds_of(X, y, 3000, seed=1)).mean() > 0.8
    assert set(np.bincount(folds)[1:]) == {300}
    assert all(np.ptp(np.bincount(folds[y == label])[1:]) <= 1 for label in set(y))


@pytest.mark.parametrize("n_groups", [11, 2500])
@pytest.mark.parametrize("kind", [int, str])
def test_groups_stay_whole_whatever_the_chunks(arrays, monkeypatch, n_groups, kind):
    monkeypatch.setattr(digest, "SAMPLE_ROWS", 200)
    X, responses, _ = arrays
    y, groups = responses["gaussian"], (np.arange(len(X)) % n_groups).astype(kind)
    folds = folds_of(X, y, 3000, groups=groups)
    assert (folds == folds_of(X, y, 130, groups=da.from_array(groups, 999))).all()
    assert len(set(zip(groups, folds, strict=True))) == n_groups
    assert np.bincount(folds, minlength=11)[1:].min() > 230


@pytest.mark.parametrize("family", ["gaussian", "multinomial"])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_seed_draws_the_folds_that_it_draws_in_memory(arrays, monkeypatch, family, grouped):
    monkeypatch.setattr(digest, "SAMPLE_ROWS", 200)
    monkeypatch.setattr(drawing, "_BLOCK_ROWS", 256)
    X, responses, _ = arrays
    groups = np.random.default_rng(0).geometric(0.05, len(X)).astype(str) if grouped else None
    options = {"groups": groups, "seed": 7, "repeats": 2}
    in_memory = fw.cv_glm(X, responses[family], lambdas=[1.0], **options).fold_ids
    assert (folds_of(X, responses[family], (1, 0, 1700, 1299), **options) == in_memory).all()
