"""Each family's deviance against the textbook's loss, and its derivatives against differences."""

import numpy as np
import pytest

from foldwise.glm import families

from . import textbook
from .examples import FAMILIES, assert_close, every_family, example

ROWS = 25
STEP = 1e-5


class Point:
    """A response, weights with some zeros, and a linear predictor (outputs, rows)."""

    def __init__(self, name, spread=1.0):
        rng = np.random.default_rng(3)
        self.family = FAMILIES[name]
        self.y, self.strata = example(name, "tall", size=(ROWS, 3))["y"], None
        if self.family.name == "cox":
            self.y = np.column_stack([np.floor(self.y[:, 0] * rng.random(ROWS) ** 2), self.y])
            self.strata = rng.integers(2, size=ROWS)
            lines = np.vstack([self.y.T, self.strata])
        elif self.family.name == "multinomial":
            lines = self.y == np.unique(self.y)[:, None]
        else:
            lines = self.y.reshape(ROWS, -1).T
        self.prepared = self.family.prepare(lines.astype(float), float)
        self.weights = rng.choice([0.0, 0.5, 1.0, 2.5], size=ROWS)
        self.eta = spread * rng.standard_normal((self.family.n_outputs(lines), ROWS))

    def half_deviance(self, eta):
        return self.family.total_deviance(self.prepared, eta, self.weights) / 2

    def gradient(self, eta):
        return self.family.residuals(self.prepared, eta, self.weights)

    def textbook_loss(self, eta):
        return textbook.loss(self.family, self.y, eta.T, self.weights, self.strata)[0]

    def differences(self, function):
        """The central difference of `function` along each entry of eta."""
        steps = STEP * np.eye(self.eta.size).reshape(-1, *self.eta.shape)
        return np.array([function(self.eta + h) - function(self.eta - h) for h in steps]) / (
            2 * STEP
        )


@every_family
def test_half_the_deviance_is_the_loss_up_to_a_constant(family):
    point = Point(family)
    etas = [point.eta, 2 * point.eta[:, ::-1] + 0.3, 0 * point.eta]
    ours, theirs = map(point.half_deviance, etas), map(point.textbook_loss, etas)
    assert_close(np.diff(list(ours)), np.diff(list(theirs)), 1e-12)


@every_family
def test_the_gradient_is_the_slope_of_the_deviance(family):
    point = Point(family)
    assert_close(point.gradient(point.eta).ravel(), point.differences(point.half_deviance), 1e-7)


@pytest.mark.parametrize("family", [name for name in FAMILIES if FAMILIES[name].separable])
def test_each_rows_hessian_is_the_slope_of_the_gradient(family):
    point = Point(family)
    outputs = len(point.eta)
    slopes = point.differences(point.gradient).reshape(outputs, ROWS, outputs, ROWS)
    diagonal, vector = point.family.row_hessians(point.prepared, point.eta, point.weights)
    hessians = np.einsum("kl,kr->klr", np.eye(outputs), diagonal)
    if vector is not None:
        hessians -= vector[:, None] * vector
    assert_close(hessians, np.einsum("krlr->klr", slopes), 1e-7)


@pytest.mark.parametrize("family", ["cox", "breslow"])
def test_the_cox_hessian_is_the_slope_of_breslows_gradient(family):
    """The Hessian only steers, so Breslow's serves Efron's method too."""
    point = Point("breslow")
    X = np.random.default_rng(4).standard_normal((ROWS, 4))
    slopes = point.differences(point.gradient)[:, 0]
    hessian = FAMILIES[family].hessian(point.prepared, point.eta, point.weights, X)
    assert_close(hessian, X.T @ slopes @ X, 1e-7)


@pytest.mark.parametrize("spread", [10, 100, 2_000])
@pytest.mark.parametrize("family", ["binomial", "multinomial", "cox", "breslow"])
def test_the_deviance_is_stable_for_any_spread_of_eta(family, spread):
    point = Point(family, spread)
    ours = point.half_deviance(point.eta) - point.half_deviance(0 * point.eta)
    assert_close(ours, point.textbook_loss(point.eta) - point.textbook_loss(0 * point.eta), 1e-9)


@pytest.mark.parametrize(
    "family",
    [
        families.Poisson(),
        families.Gamma(),
        families.Tweedie(1.3),
        families.NegativeBinomial(0.7),
        families.Binomial(),
    ],
    ids=repr,
)
def test_a_perfect_prediction_has_no_deviance(family):
    y = np.array([[0.1, 0.5, 0.9]])
    np.testing.assert_allclose(family.deviance(y, family.link(y)), 0, atol=1e-14)
    np.testing.assert_allclose(family.mean(family.link(y)), y)
