import os

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.linear_model import Ridge

import foldwise as fw
from foldwise.validation import dispatch
from foldwise.validation.experiment import Experiment

random = np.random.default_rng(0)
X = random.normal(size=(300, 4))
y = X.sum(axis=1) + random.normal(size=300)
GRID = {"param": "alpha", "values": [1, 100], "folds": 3}


def everything(**options):
    return np.concatenate(
        [
            fw.cross_validate(Ridge(), X, y, **options).fold_scores,
            fw.tune(Ridge(), X, y, **GRID, **options).curve.mean,
            fw.compare({"a": Ridge(), "b": Ridge(50)}, X, y, folds=3, **options).curve.mean,
            fw.nested_cv(Ridge(), X, y, **GRID, **options).fold_scores,
        ]
    )


def processes(n_jobs):
    return list(dispatch.run_tasks(lambda *_: os.getpid(), None, range(6), n_jobs))


def test_quick_work_stays_here_and_long_work_moves_to_workers(monkeypatch):
    monkeypatch.setattr(dispatch, "worker_count", lambda n_jobs: 2)
    assert set(processes(None)) == {os.getpid()}
    monkeypatch.setattr(dispatch, "_is_long", lambda elapsed, done, left: done == 2)
    assert [pid == os.getpid() for pid in processes(None)] == [True] * 2 + [False] * 4
    assert everything() == pytest.approx(everything(n_jobs=1), rel=1e-12)


def test_a_dask_cluster_gives_the_same_results_and_gets_the_data_once(monkeypatch):
    expected, sent, get_state = everything(n_jobs=1), [], Experiment.__getstate__

    def counted(experiment):
        sent.append(experiment)
        return get_state(experiment)

    monkeypatch.setattr(Experiment, "__getstate__", counted)
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        assert os.getpid() not in processes(None)
        assert everything() == pytest.approx(expected, rel=1e-12)
    assert len(sent) == 4
