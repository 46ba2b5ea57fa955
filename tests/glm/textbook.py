"""Each family's loss and the optimality conditions, written for clarity and not for speed.

Nothing here calls foldwise's own mathematics. eta is (rows, outputs) throughout.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp, softmax


def dense(X):
    return X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)


def cox_terms(y, weights, strata, ties):
    """For each event: its share of the tied weight, and each row's part in its risk set."""
    start = y[:, 0] if y.shape[1] == 3 else -np.inf
    stop, event = y[:, -2], (y[:, -1] == 1) & (weights > 0)
    for time, stratum in sorted(set(zip(stop[event], strata[event], strict=True))):
        at_risk = (strata == stratum) & (start < time) & (time <= stop)
        tied = at_risk & event & (stop == time)
        for rank in range(tied.sum()):
            gone = rank / tied.sum() if ties == "efron" else 0.0
            yield weights[tied].mean(), weights * (at_risk - gone * tied)


def cox_loss(y, eta, weights, strata, ties):
    """Minus the log partial likelihood, and its gradient."""
    eta = eta[:, 0]
    loss, gradient = -np.sum(weights * y[:, -1] * eta), -weights * y[:, -1]
    for share, part in cox_terms(y, weights, strata, ties):
        logs = np.log(part, out=np.full(len(part), -np.inf), where=part > 0) + eta
        loss += share * logsumexp(logs)
        gradient += share * softmax(logs)
    return loss, gradient[:, None]


def row_losses(family, y, eta):
    """Minus each row's log-likelihood, without constants or dispersion, and its gradient."""
    if family.name == "multinomial":
        y = (y[:, None] == np.unique(y)).astype(float)
        return logsumexp(eta, axis=1, keepdims=True) * y - y * eta, softmax(eta, axis=1) - y
    y = y.reshape(eta.shape)
    if family.name in ("gaussian", "mgaussian"):
        return (y - eta) ** 2 / 2, eta - y
    if family.name == "binomial":
        return np.logaddexp(0, eta) - y * eta, expit(eta) - y
    mean = np.exp(eta)
    if family.name == "poisson":
        return mean - y * eta, mean - y
    if family.name == "gamma":
        return y / mean + eta, 1 - y / mean
    if family.name == "tweedie":
        a, b = 1 - family.power, 2 - family.power
        return mean**b / b - y * mean**a / a, mean**b - y * mean**a
    theta = family.theta
    return (y + theta) * np.log(mean + theta) - y * eta, theta * (mean - y) / (mean + theta)


def loss(family, y, eta, weights, strata=None):
    """The weighted loss and its gradient in eta."""
    if family.name == "cox":
        return cox_loss(
            y, eta, weights, np.zeros(len(y)) if strata is None else strata, family.ties
        )
    losses, gradient = row_losses(family, y, eta)
    return weights @ losses.sum(axis=1), weights[:, None] * gradient


def spread(values, shares, centred=True):
    return np.sqrt(shares @ (values - centred * (shares @ values)) ** 2)


def violation(
    coef,
    constant,
    penalty,
    *,
    X,
    y,
    family,
    weights=None,
    offset=0.0,
    strata=None,
    l1_ratio=1.0,
    penalty_factor=1.0,
    lower=-np.inf,
    upper=np.inf,
    column_groups=None,
    standardize=True,
    intercept=True,
):
    """How far the model is from optimal: the largest entry of the smallest subgradient.

    It is measured for the standardized coefficients b, on the scale of the penalty. The other
    arguments are those of `cv_glm`.
    """
    X = dense(X)
    n, p = X.shape
    coef, offset = (
        coef.reshape(p, -1),
        np.reshape(offset, (np.size(offset) // coef[0].size or 1, -1)),
    )
    shares = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    residuals = loss(family, y, X @ coef + constant + offset, shares, strata)[1]
    varies = np.ptp(X[shares > 0], axis=0) > 0
    scale = np.where(varies & standardize, spread(X, shares), 1.0)[:, None]
    factor = np.broadcast_to(penalty_factor, p)
    factor = (factor / factor.mean())[:, None]
    ridge = penalty * (1 - l1_ratio)
    if family.name == "gaussian":
        ridge /= spread(y - offset[:, 0], shares, centred=intercept)
    b = coef * scale
    gradient = X.T @ residuals / scale + ridge * factor * b

    lower, upper = (np.broadcast_to(limit, p)[:, None] for limit in (lower, upper))
    assert np.all((lower <= coef) & (coef <= upper)), "A coefficient is beyond its limit."
    assert not coef[~varies].any(), "A constant column has a coefficient."

    def feasible(slope):
        """Without the part that a limit holds back."""
        slope = np.where(np.isclose(coef, lower, rtol=1e-9, atol=0), np.minimum(slope, 0), slope)
        return np.where(np.isclose(coef, upper, rtol=1e-9, atol=0), np.maximum(slope, 0), slope)

    blocks = penalty_blocks(family, column_groups, coef.shape)
    columns = 1 if column_groups is None else np.bincount(column_groups)[column_groups, None]
    threshold = penalty * l1_ratio * factor * np.sqrt(columns)

    def norm(values):
        return np.sqrt(np.bincount(blocks.ravel(), values.ravel() ** 2))[blocks]

    in_use = np.abs(feasible(gradient + threshold * b / np.maximum(norm(b), 1e-300)))
    left_out = np.maximum(norm(feasible(gradient)) - threshold, 0)
    worst = np.where(norm(b) > 0, in_use, left_out)[varies].max()
    return max(worst, np.abs(residuals.sum(axis=0)).max() if intercept else 0)


def penalty_blocks(family, column_groups, shape):
    """Labels that the coefficients under one Euclidean norm share."""
    p, outputs = shape
    columns = (np.arange(p) if column_groups is None else column_groups)[:, None]
    together = family.name == "mgaussian" or getattr(family, "grouped", False)
    return columns * outputs + (0 if together else 1) * np.arange(outputs)
