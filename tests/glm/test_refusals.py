"""Inputs that cannot be fitted, and what each is told."""

import numpy as np
import pytest

import foldwise as fw

from .examples import (
    every_shape,
    example,
    must_converge,
    prepared,
    stored,
)
from .textbook import dense

pytestmark = must_converge


class TestRefusals:
    @pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "gamma"])
    def test_a_constant_response(self, family):
        data = example(family, "tall")
        with pytest.raises(fw.InputError, match="constant"):
            fw.cv_glm(**data | {"y": np.ones(len(data["y"]))})

    @every_shape
    @pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
    def test_a_value_that_is_not_finite_is_named_by_row_and_column(self, shape, value):
        data = example("gaussian", shape)
        X = dense(data["X"])
        X[37, 4] = value
        with pytest.raises(fw.InputError, match=r"(?=.*row 37)(?=.*column 4)"):
            fw.cv_glm(**data | {"X": stored(X, shape)})

    @pytest.mark.parametrize(
        ("family", "value"),
        [("gaussian", np.inf), ("poisson", -1), ("gamma", 0), ("tweedie", -1), ("cox", np.nan)],
    )
    def test_a_response_out_of_range_is_named_by_row(self, family, value):
        data = example(family, "tall")
        data["y"].reshape(len(data["y"]), -1)[37, 0] = value
        with pytest.raises(fw.InputError, match="row 37"):
            fw.cv_glm(**data)

    @pytest.mark.parametrize("common", [["cat"], ["cat", "dog"]])
    def test_a_class_with_one_member(self, common):
        X = example("binomial", "tall")["X"]
        with pytest.raises(fw.InputError, match=r"(?=.*owl)(?=.*\b(1|one)\b)"):
            fw.cv_glm(X, ["owl", *np.resize(common, len(X) - 1)])

    @every_shape
    @pytest.mark.parametrize("family", ["binomial", "poisson", "tweedie", "multinomial", "cox"])
    def test_a_training_fold_with_no_events_is_named(self, family, shape):
        data = prepared(family, shape)
        outcome = data["y"][:, -1] if family == "cox" else data["y"]
        outcome[data["folds"] != 2] = 0
        labels = np.array(["north", "east", "south", "west"])[data["folds"]]
        with pytest.raises(fw.InputError, match="south"):
            fw.cv_glm(**data | {"folds": labels})

    def test_more_folds_than_rows(self):
        with pytest.raises(fw.InputError, match=r"(?=.*120)(?=.*500)"):
            fw.cv_glm(**example("gaussian", "tall"), folds=500)

    def test_auc_is_not_swapped_when_folds_are_too_small_for_it(self):
        with pytest.raises(fw.InputError, match="deviance"):
            fw.cv_glm(**example("binomial", "tall"), folds="loo", metric="auc")

    @pytest.mark.parametrize("role", ["offset", "exposure"])
    def test_predicting_without_the_offset(self, role):
        data = prepared("poisson", "tall", **{role: np.linspace(0.5, 1, 120)})
        with pytest.raises(fw.InputError, match=role):
            fw.cv_glm(**data).predict(data["X"])


def test_survival_times_that_are_all_alike_are_called_constant():
    X = np.random.default_rng(0).normal(size=(40, 3))
    with pytest.raises(fw.InputError, match="constant"):
        fw.cv_glm(X, np.ones((40, 2)), family="cox")
