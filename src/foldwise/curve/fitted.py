"""The fold scores that fitted scikit-learn models keep, found by their attributes alone."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from foldwise.curve.names import metric_named
from foldwise.curve.record import scored_elsewhere
from foldwise.errors import InputError, unknown_name
from foldwise.metrics import METRICS, Metric


class KeptScores(NamedTuple):
    """Scores in their natural sign, folds by values of the parameter."""

    parameter: str
    values: Any
    scores: Any
    metric: Metric


def final_step(model: Any) -> Any:
    """The model itself, or the last step if it is a pipeline."""
    return final_step(model.steps[-1][1]) if hasattr(model, "steps") else model


def kept_scores(model: Any, param: str | None, scoring: str | None) -> KeptScores:
    """The curve inside a fitted search, or inside a linear model that tunes itself."""
    results = getattr(model, "cv_results_", None)
    if isinstance(results, Mapping) and "params" in results:
        return _from_search(model, results, param, scoring)
    if hasattr(model, "mse_path_"):
        return _from_path(model)
    if hasattr(model, "coefs_paths_"):
        return _from_logistic(model)
    if isinstance(results, np.ndarray) and model.scoring is None:  # RidgeCV, by leave-one-out.
        errors = results.reshape(len(results), -1, results.shape[-1]).mean(axis=1)
        return KeptScores("alpha", np.atleast_1d(model.alphas), errors, METRICS["mse"])
    raise InputError(
        f"This {type(model).__name__} holds no fold scores. Give a fitted GridSearchCV, "
        "RandomizedSearchCV, LassoCV, ElasticNetCV, LassoLarsCV or LogisticRegressionCV, "
        "or a RidgeCV fitted with store_cv_results=True and no scoring."
    )


def scheme(splitter: Any, n_splits: int) -> dict[str, Any]:
    """How the splits overlap, as options for `Curve.from_folds`."""
    if not type(splitter).__name__.endswith("ShuffleSplit"):
        return {"repeats": getattr(splitter, "n_repeats", 1)}
    test, train = splitter.test_size, splitter.train_size
    if test is None and train is None:
        test = splitter._default_test_size
    if isinstance(train if test is None else test, float):
        test = 1 - train if test is None else test
        train = train if isinstance(train, float) else 1 - test
    if type(test) is not type(train):
        test, train = 1, 1  # A count of rows out of an unknown total: the cautious ratio.
    return {"repeats": n_splits, "test_train_ratio": test / train}


def _from_path(model: Any) -> KeptScores:
    alphas, errors = getattr(model, "cv_alphas_", model.alphas_), model.mse_path_
    if errors.ndim == 3:
        chosen = list(model.l1_ratio).index(model.l1_ratio_)
        alphas, errors = alphas[chosen] if alphas.ndim == 2 else alphas, errors[chosen]
    return KeptScores("alpha", alphas, errors.reshape(len(alphas), -1).T, METRICS["mse"])


def _from_logistic(model: Any) -> KeptScores:
    if isinstance(model.scores_, Mapping):  # By class, then folds x Cs [x l1 ratios].
        scores = np.atleast_3d(np.mean(list(model.scores_.values()), axis=0))
    else:
        scores = np.swapaxes(model.scores_, 1, 2)
    best_ratio = scores.mean(axis=0).max(axis=0).argmax()
    metric, sign = _natural(model.scoring, model)
    # From scikit-learn 1.10, the grid is of alphas unless the user still gives Cs.
    by_alpha = isinstance(getattr(model, "Cs", "deprecated"), str)
    name, values = ("alpha", model.alphas_) if by_alpha else ("C", model.Cs_)
    return KeptScores(name, values, sign * scores[:, :, best_ratio], metric)


def _from_search(
    search: Any, results: Mapping[str, Any], param: str | None, scoring: str | None
) -> KeptScores:
    if "n_resources" in results:
        raise InputError(
            "A halving search scores its candidates on different amounts of data, so they do not "
            "form a curve. Use GridSearchCV or foldwise.tune."
        )
    key, scorer = _scorer(search, results, scoring)
    scores = np.array([results[f"split{k}_test_{key}"] for k in range(search.n_splits_)])
    grid = results["params"]
    param = _tuned_parameter(grid, param)
    tried = [i for i, candidate in enumerate(grid) if param in candidate]
    means = np.nan_to_num(scores.mean(axis=0), nan=-np.inf)
    others = {i: repr({**grid[i], param: None}) for i in tried}
    best = max(tried, key=means.__getitem__)
    # One curve: the other parameters stay at their best. A random search can draw a value twice.
    line = list({repr(grid[i][param]): i for i in tried if others[i] == others[best]}.values())
    metric, sign = _natural(scorer, search.estimator)
    return KeptScores(param, [grid[i][param] for i in line], sign * scores[:, line], metric)


def _tuned_parameter(grid: list[dict[str, Any]], param: str | None) -> str:
    names = list(dict.fromkeys(name for candidate in grid for name in candidate))
    if param is not None:
        if param not in names:
            raise unknown_name("tuned parameter", param, names)
        return param
    varied = [name for name in names if len({repr(each.get(name)) for each in grid}) > 1] or names
    if len(varied) != 1:
        raise InputError(
            f"A curve follows one parameter, but the search varied {varied}. "
            "Name one with param=; the others then stay at their best values."
        )
    return varied[0]


def _scorer(search: Any, results: Mapping[str, Any], scoring: str | None) -> tuple[str, Any]:
    """The suffix of the score columns to use, and the scorer that made them."""
    keys = [name.removeprefix("mean_test_") for name in results if name.startswith("mean_test_")]
    if keys == ["score"] and not isinstance(search.scoring, Mapping):
        return "score", search.scoring
    key = scoring or (keys[0] if len(keys) == 1 else search.refit)
    if key not in keys:
        raise InputError(f"The search kept the scores {keys}. Name one of them with scoring=.")
    return key, search.scoring[key] if isinstance(search.scoring, Mapping) else key


def _natural(scorer: Any, model: Any) -> tuple[Metric, int]:
    """The metric, and the sign that undoes scikit-learn's negation of losses."""
    if scorer is None or scorer == "warn":
        kind = model.__sklearn_tags__().estimator_type
        scorer = {"classifier": "accuracy", "regressor": "r2"}.get(kind, "score")
    if isinstance(scorer, str):
        name, sign = scorer.removeprefix("neg_"), -1 if scorer.startswith("neg_") else 1
    else:
        name = getattr(getattr(scorer, "_score_func", scorer), "__name__", "score")
        sign = getattr(scorer, "_sign", 1)
    known = metric_named(name) or metric_named(name.removesuffix("_score"))
    label = name.replace("_", " ") if known is None else known.name
    return scored_elsewhere(label, higher_is_better=sign > 0), sign
