"""Every reported model satisfies the optimality conditions of the stated objective."""

import numpy as np
import pytest

import foldwise as fw
from benchmarks.workloads import WIDER

from . import textbook
from .examples import (
    FAMILIES,
    SHAPES,
    assert_close,
    assert_meets_accuracy_rule,
    every_family,
    every_kind,
    every_shape,
    example,
    grid,
    must_converge,
    prepared,
    take,
)

pytestmark = must_converge


def random_options(rng, data):
    """Each option of the objective, with an even chance."""
    (n, p), family = data["X"].shape, data["family"]
    outputs = {"multinomial": (3,), "mgaussian": (2,)}.get(family.name, ())
    options = {
        "l1_ratio": rng.choice([0.05, 0.5, 0.9]),
        "weights": rng.choice([0.0, 0.5, 1.0, 1.0, 4.0], n) * rng.uniform(0.5, 2, n),
        "offset": rng.normal(0, 0.5, (n, *outputs)),
        "penalty_factor": np.append(rng.uniform(0.3, 3, p - 1), 0.0),
        "lower": rng.choice([-np.inf, -0.1, 0.0], p),
        "upper": rng.choice([np.inf, np.inf, 0.15], p),
    }
    if family.name == "cox":
        options["strata"] = rng.integers(3, size=n)
        options["y"] = np.column_stack([np.floor(data["y"][:, 0] * rng.random(n) ** 3), data["y"]])
    chosen = {name: value for name, value in options.items() if rng.random() < 0.5}
    return chosen | {name: False for name in ("standardize", "intercept") if rng.random() < 0.25}


def assert_optimal(fit, data, penalties):
    for penalty in penalties:
        violation = textbook.violation(fit.coef(penalty), fit.intercept(penalty), penalty, **data)
        assert violation < 1e-6 * penalty


@pytest.mark.parametrize("seed", range(3))
@every_shape
@every_family
def test_under_any_mix_of_options(family, shape, seed):
    data = example(family, shape, seed)
    rng = np.random.default_rng([seed, list(FAMILIES).index(family), list(SHAPES).index(shape)])
    data |= random_options(rng, data)
    fit = fw.cv_glm(**data, lambdas=grid(data, depth=0.1), folds=3, tol=1e-10)
    assert_optimal(fit, data, fit.lambdas)


@every_shape
@every_kind
def test_along_the_automatic_grid_which_starts_where_the_first_column_enters(family, shape):
    data = example(family, shape)
    fit = fw.glm_path(**data, lambdas=8, tol=1e-10)
    assert_optimal(fit, data, fit.lambdas)
    assert not fit.coef(fit.lambdas[0]).any()
    assert fit.coef(0.999 * fit.lambdas[0]).any()


@every_shape
@every_kind
def test_ridge_from_its_first_penalty(family, shape):
    data = example(family, shape) | {"l1_ratio": 0.0}
    fit = fw.glm_path(**data, lambdas=4, tol=1e-10)
    assert_optimal(fit, data, fit.lambdas)


@every_shape
@every_family
def test_the_group_lasso(family, shape):
    data = example(family, shape)
    rng = np.random.default_rng(5)
    labels = rng.integers(data["X"].shape[1] // 2, size=data["X"].shape[1])
    data |= {"column_groups": labels, "l1_ratio": 1.0 if shape == "tall" else 0.8}
    fit = fw.cv_glm(**data, lambdas=grid(data), folds=3, tol=1e-10)
    assert_optimal(fit, data, fit.lambdas)


@every_shape
@every_kind
def test_penalties_off_the_path_are_solved_and_not_interpolated(family, shape):
    data = example(family, shape)
    penalties = grid(data, count=3, depth=0.3)
    fit = fw.cv_glm(**data, lambdas=penalties, folds=3, tol=1e-10)
    assert_optimal(fit, data, [3 * penalties[0], 0.8 * penalties[1], 0.5 * penalties[-1]])


@every_shape
@every_family
def test_each_fold_predicts_as_the_optimum_on_its_training_rows(family, shape):
    weights = np.resize([1.0, 0.5, 2.0], SHAPES[shape][0])
    data = prepared(family, shape, weights=weights, l1_ratio=0.7)
    penalty, held = data["lambdas"][-1], data["folds"] == 1
    training = take(data, ~held)
    del training["folds"]
    alone = fw.glm_path(**training)
    del training["lambdas"], training["tol"]
    assert_optimal(alone, training, [penalty])
    expected = alone.predict(data["X"][held], at=penalty)
    assert_close(fw.cv_glm(**data).out_of_fold(penalty)[held], expected)


@every_shape
@every_kind
def test_the_relaxed_fit_is_unpenalized_on_the_columns_in_use(family, shape):
    data = example(family, shape)
    penalties = grid(data, count=2, depth=0.7)
    fit = fw.glm_path(**data, lambdas=penalties, relax=True, tol=1e-10)
    lasso, refit, blend = (fit.coef(penalties[-1], gamma=gamma) for gamma in (1.0, 0.0, 0.25))
    used = lasso.reshape(len(lasso), -1).any(axis=1)
    assert not refit[~used].any()
    constant = fit.intercept(penalties[-1], gamma=0.0)
    assert textbook.violation(refit[used], constant, 0.0, **data | {"X": data["X"][:, used]}) < 1e-7
    assert_close(blend, 0.25 * lasso + 0.75 * refit)


@every_shape
@every_family
def test_default_settings_meet_the_accuracy_rule(family, shape):
    data = example(family, shape) | {"folds": 5}
    fit = fw.cv_glm(**data, lambdas=20)
    assert_meets_accuracy_rule(fit, fw.cv_glm(**data, lambdas=fit.lambdas, tol=1e-10))


def test_default_settings_meet_the_accuracy_rule_near_separation():
    workload = WIDER["near-separation"]()
    data = {"X": workload.X, "y": workload.y, **workload.arguments()}
    fit = fw.cv_glm(**data)
    assert_meets_accuracy_rule(fit, fw.cv_glm(**data, lambdas=fit.lambdas, tol=1e-10))
