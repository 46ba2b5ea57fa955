"""Small seeded problems, as arguments of `cv_glm`, for every family and shape of data."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

import foldwise as fw
from foldwise.glm import families

FAMILIES = {
    "gaussian": families.Gaussian(),
    "binomial": families.Binomial(),
    "poisson": families.Poisson(),
    "gamma": families.Gamma(),
    "tweedie": families.Tweedie(1.5),
    "negative-binomial": families.NegativeBinomial(2.0),
    "multinomial": families.Multinomial(),
    "grouped-multinomial": families.Multinomial(grouped=True),
    "mgaussian": families.MultiGaussian(),
    "cox": families.Cox(),
    "breslow": families.Cox(ties="breslow"),
}
# Rows and columns. The shape and the storage decide which strategy the solver takes.
SHAPES = {"tall": (120, 6), "wide": (48, 70), "sparse": (144, 20), "wide-sparse": (64, 96)}

# Large enough to be cut into blocks, shared among threads and, by default, passed over in float32.
LARGE = {
    "tall": (12_000, 12),
    "wide": (120, 1_200),
    "sparse": (12_000, 12),
    "wide-sparse": (300, 600),
}

must_converge = pytest.mark.filterwarnings("error::foldwise.FoldwiseWarning")
every_family = pytest.mark.parametrize("family", FAMILIES)
every_shape = pytest.mark.parametrize("shape", SHAPES)
# The other families differ from one of these only in the formula of their loss.
every_kind = pytest.mark.parametrize(
    "family", ["gaussian", "binomial", "poisson", "multinomial", "mgaussian", "cox"]
)


def predictors(rng, n, p, is_sparse):
    if is_sparse:  # Any sparser, and columns coincide in a fold: the lasso has no one solution.
        X = rng.exponential(size=(n, p)) * (rng.random((n, p)) < 0.25)
        X[:, :3] = rng.exponential(size=(n, 3)) * (rng.random((n, 3)) < 0.5)
        return X
    correlated = rng.standard_normal((n, p)) + 0.7 * rng.standard_normal((n, 1))
    return correlated * rng.uniform(0.5, 3, p) + rng.uniform(-2, 2, p)


def response(rng, family, etas):
    n, eta = len(etas), etas[:, 0]
    mean = np.exp(0.6 * eta)
    match family:
        case "gaussian":
            return 3 + 2 * eta + rng.standard_normal(n)
        case "mgaussian":
            return 2 * etas[:, :2] + rng.standard_normal((n, 2))
        case "binomial":
            return rng.binomial(1, expit(2 * eta)).astype(float)
        case "poisson":
            return rng.poisson(2 * mean).astype(float)
        case "gamma":
            return rng.gamma(3, mean)
        case "tweedie":
            return rng.gamma(2 * rng.poisson(mean), 1.0)
        case "negative-binomial":
            return rng.poisson(rng.gamma(2, mean)).astype(float)
        case "multinomial" | "grouped-multinomial":
            return np.argmax(1.5 * etas + rng.gumbel(size=etas.shape), axis=1)
    stop, event = np.ceil(rng.exponential(10 * np.exp(-eta))), rng.random(n) < 0.75
    return np.column_stack([stop, event])


def example(family, shape, seed=0, size=None):
    """The first three columns carry the signal."""
    rng = np.random.default_rng(seed)
    X = predictors(rng, *(size or SHAPES[shape]), "sparse" in shape)
    signal = (X[:, :3] - X[:, :3].mean(axis=0)) / X[:, :3].std(axis=0)
    etas = signal @ np.array([[0.9, -0.6, 0.0], [-0.6, 0.0, 0.8], [0.4, 0.7, -0.6]])
    y = response(rng, family, etas)
    return {"X": stored(X, shape), "y": y, "family": FAMILIES[family]}


def stored(X, shape):
    return sparse.csc_array(X) if "sparse" in shape else X


def take(data, rows):
    """The problem on these rows."""
    by_row = {"X", "y", "weights", "offset", "strata", "folds"}
    return {name: value[rows] if name in by_row else value for name, value in data.items()}


def grid(data, count=5, depth=0.15):
    """A few penalties from just under lambda_max down."""
    model = {name: value for name, value in data.items() if name != "folds"}
    return 0.9 * fw.glm_path(**model, lambdas=1).lambdas[0] * np.geomspace(1, depth, count)


def prepared(family, shape, **options):
    """An example with four fixed folds and a fixed grid, to be solved exactly."""
    data = example(family, shape, size=options.pop("size", None)) | options
    return {"folds": np.arange(len(data["y"])) % 4, "lambdas": grid(data), "tol": 1e-10} | data


def assert_close(actual, expected, tolerance=1e-6):
    """Equal to within `tolerance` of the largest expected value."""
    margin = tolerance * np.nanmax(np.abs(expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=margin)


def assert_meets_accuracy_rule(fit, converged):
    exact = converged.curve
    allowed = np.maximum(0.05 * exact.se, 1e-4 * exact.mean)
    assert np.max(np.abs(fit.curve.mean - exact.mean) / allowed) <= 1


def assert_same_curve(fit, expected, tolerance=1e-6):
    assert_close(fit.lambdas, expected.lambdas, tolerance)
    assert np.isfinite(fit.curve.mean).all()
    assert_close(fit.curve.mean, expected.curve.mean, tolerance)
    assert_close(fit.curve.se, expected.curve.se, 10 * tolerance)
