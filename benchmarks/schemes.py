"""Times the any-model functions, metrics and splitters beside scikit-learn.

python -m benchmarks.schemes [models] [loo] [metrics] [splitters] [coverage] [--one-core]

`--one-core` keeps to one thread and counts processor time, which other load disturbs far less.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import model_selection as sk
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import foldwise as fw
from foldwise.metrics import METRICS

SCORING = "neg_mean_squared_error"
ONE_CORE = "--one-core" in sys.argv
CLOCK = time.process_time if ONE_CORE else time.perf_counter
Job = Callable[[], object]


def race(name: str, ours: Job, theirs: Job, rounds: int) -> str:
    """The best time of each, taking turns so that other load falls on both alike."""
    best = [np.inf, np.inf]
    for _ in range(rounds):
        for side, job in enumerate((ours, theirs)):
            started = CLOCK()
            job()
            best[side] = min(best[side], CLOCK() - started)
    return f"| {name} | {best[0]:.3g} s | {best[1]:.3g} s | {best[1] / best[0]:.2f}x |"


def regression(n: int, p: int) -> tuple[Any, Any]:
    random = np.random.default_rng(0)
    X = random.normal(size=(n, p))
    return X, X[:, :5].sum(axis=1) + random.normal(size=n)


def models() -> Iterator[str]:
    folds = sk.KFold(10, shuffle=True, random_state=0)
    cases = [
        ("Ridge, 200 x 10", Ridge(), regression(200, 10), 20),
        (
            "Scaled ridge, 100,000 x 50",
            make_pipeline(StandardScaler(), Ridge()),
            regression(100_000, 50),
            3,
        ),
        ("Forest, 2,000 x 10", RandomForestRegressor(20, random_state=0), regression(2000, 10), 3),
    ]
    for name, model, data, rounds in cases:
        for n_jobs in (1,) if ONE_CORE else (1, 2):
            ours = partial(
                fw.cross_validate, model, *data, folds=folds, n_jobs=n_jobs, progress=False
            )
            theirs = partial(
                sk.cross_validate, model, *data, cv=folds, scoring=SCORING, n_jobs=n_jobs
            )
            with_training = partial(theirs, return_train_score=True)
            yield race(f"{name}, n_jobs={n_jobs}", ours, with_training, rounds)
            yield race(
                "  without training scores", partial(ours, train_score=False), theirs, rounds
            )


def loo() -> Iterator[str]:
    data = LinearRegression(), *regression(5000, 50)
    ours = partial(fw.cross_validate, *data, folds="loo")
    theirs = partial(sk.cross_val_score, *data, cv=sk.LeaveOneOut(), scoring=SCORING)
    yield race("Leave-one-out least squares, 5,000 x 50", ours, theirs, 1)


def metrics() -> Iterator[str]:
    random = np.random.default_rng(0)
    for n in (10_000, 100_000):
        y, scores = 1.0 * (random.random(n) < 0.3), random.random((100, n))
        stop = random.integers(1, 2000, n)
        survival = np.array([stop - random.integers(1, 900, n), stop, y, np.arange(n) % 4])

        def theirs(y: Any = y, scores: Any = scores) -> object:
            return [roc_auc_score(y, each) for each in scores]

        auc = partial(METRICS["auc"].score_many, y, scores)
        cindex = partial(METRICS["cindex"].score_many, survival, scores, random.random(n))
        yield race(f"AUC, 100 candidates, {n:,} rows", auc, theirs, 2)
        yield race("  C-index, against the same AUC", cindex, theirs, 2)


def splitters() -> Iterator[str]:
    random, n = np.random.default_rng(0), 10_000_000
    X, y, groups = np.empty((n, 0)), random.integers(0, 3, n), random.integers(0, 10**6, n)

    def walk(splitter: Any, groups: Any) -> None:
        for _ in splitter.split(X, y, groups):
            pass

    shuffled = {"shuffle": True, "random_state": 0}
    for ours, theirs, given in [
        (fw.KFold(10), sk.KFold(10, **shuffled), None),
        (fw.StratifiedKFold(10), sk.StratifiedKFold(10, **shuffled), None),
        (fw.GroupKFold(10), sk.GroupKFold(10), groups),
    ]:
        name = f"{type(ours).__name__}, 10 million rows"
        yield race(name, partial(walk, ours, given), partial(walk, theirs, given), 3)


def coverage() -> Iterator[str]:
    """How often 90% intervals hold the true error of least squares on 60 rows of 20 predictors."""
    from foldwise.validation.ordinary import LeastSquares

    random, hits, trials = np.random.default_rng(0), np.zeros(2), 200
    for _ in range(trials):
        X, y = random.normal(size=(60, 20)), random.normal(size=60)
        model = LeastSquares().fit(X, y)
        error = 1 + model.intercept_**2 + model.coef_ @ model.coef_
        result = fw.nested_cv(model, X, y, interval=True, level=0.9, repeats=10, train_score=False)
        assert result.interval is not None
        hits += (
            abs(result.mean - error) < 1.645 * result.se,
            result.interval.low < error < result.interval.high,
        )
    yield "| Coverage: mean ± 1.645 SE {:.0%}, nested {:.0%} | | | |".format(*hits / trials)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (models, loo, metrics, splitters, coverage)}
    print("| Job | foldwise | scikit-learn | Ratio |\n|---|---|---|---|")
    threadpool_limits(1 if ONE_CORE else None)
    for asked in [word for word in sys.argv[1:] if word != "--one-core"] or parts:
        for line in parts[asked]():
            print(line, flush=True)
