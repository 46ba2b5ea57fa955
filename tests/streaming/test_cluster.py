"""On a real cluster of two worker processes."""

import json
import os
import socket
from functools import partial

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_allclose

import foldwise as fw
from foldwise.cli.app import main
from foldwise.streaming import cluster as connecting

EXACT = {"tol": 1e-10, "lambdas": 5}
UNEVEN = ((0, 5, 0, 2001, 994), 4)


@pytest.fixture(scope="module")
def cluster():
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_uneven_and_empty_partitions_equal_memory(client, arrays, assert_same, family):
    X, responses, folds = arrays
    y = responses[family]
    fit = fw.cv_glm(
        da.from_array(X, UNEVEN), da.from_array(y, 1700), family=family, folds=folds, **EXACT
    )
    assert_same(fit, fw.cv_glm(X, y, family=family, folds=folds, **EXACT))


def test_workers_read_parquet_and_send_only_summaries(client, tmp_path, write_parts, policies):
    frame = policies[["claims", "age", "value"]].sample(200_000, replace=True, random_state=0)
    folder = write_parts(frame, (0, 100_000))
    with get_task_stream(client) as stream:
        fit = fw.cv_glm(folder, "claims")
    assert len({task["worker"] for task in stream.data}) == 2
    assert max(task["nbytes"] for task in stream.data) < frame.to_numpy().nbytes / 10
    assert_allclose(fit.coef(), fw.cv_glm(frame, "claims", folds=fit.fold_ids).coef(), rtol=1e-6)


def run(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


def test_the_command_gives_one_result_with_and_without_a_cluster(
    cluster, policies, write_parts, capsys
):
    line = f"fit {write_parts(policies)} --target claims --drop fold --json"
    assert run(line) == 0
    expected = json.loads(capsys.readouterr().out)
    tasks_before = cluster.scheduler.n_tasks
    assert run(f"{line} --scheduler {cluster.scheduler_address}") == 0
    assert_allclose(json.loads(capsys.readouterr().out)["mean"], expected["mean"], rtol=1e-9)
    assert cluster.scheduler.n_tasks > tasks_before


def test_bad_input_on_a_worker_is_the_same_error(client, arrays):
    X, responses, _ = arrays
    X = X.copy()
    X[2345, 1] = np.inf
    with pytest.raises(fw.InputError, match=r"row 2345 .* column 1 is inf"):
        fw.cv_glm(da.from_array(X, UNEVEN), responses["gaussian"])


def test_a_worker_killed_during_the_fit_changes_nothing(client, arrays, assert_same, tmp_path):
    def die_once(log, block):
        with log.open("a") as file:
            file.write(".")
            is_due = file.tell() == 13  # Three blocks a pass: this is the first of the fifth.
        if is_due:
            os._exit(1)
        return block

    X, responses, folds = arrays
    y, options = responses["poisson"], {"family": "poisson", "folds": folds, **EXACT}
    before = set(client.run(os.getpid).values())
    fatal = da.from_array(X, (1000, 4)).map_blocks(partial(die_once, tmp_path / "log"), meta=X[:0])
    fit = fw.cv_glm(fatal, y, **options)
    client.wait_for_workers(2)
    assert before - set(client.run(os.getpid).values())
    assert_same(fit, fw.cv_glm(X, y, **options))


def test_an_unreachable_scheduler_is_one_clear_error(policies, write_parts, capsys, monkeypatch):
    monkeypatch.setattr(connecting, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:  # Bound but not listening, so nothing else can answer.
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert run(f"fit {write_parts(policies)} --target claims --scheduler {address}") == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.startswith(f"Error: Cannot reach a Dask scheduler at {address}")
