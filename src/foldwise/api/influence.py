"""The few rows that sway a fit: those behind a dominant fold, and a lone extreme value."""

import numpy as np

from foldwise.api.assessment import HeldOut
from foldwise.api.dataset import Dataset
from foldwise.api.tuning import Candidate
from foldwise.arrays import Floats, Ints, Matrix
from foldwise.curve import Finding
from foldwise.display import count, listing, number
from foldwise.folds import FoldPlan
from foldwise.glm import linear_predictor
from foldwise.metrics import resolve_metric

_FEW_ROWS = 5
_EXTREME = 1000  # Times the range of the other values.


def explain_dominant_fold(data: Dataset, best: Candidate, plan: FoldPlan) -> list[Finding]:
    """A fuller form of the curve's own finding, if there is one and its cause can be traced."""
    curve, solved, family = best.curve, best.validation, data.schema.outcome.family
    if (found := curve.dominance) is None or not family.separable:
        return []
    if not solved.problem.shards.in_memory:
        return []
    train, test = plan.split(found.fold)
    models = solved.fold_models(float(curve.values[found.index]), float(best.gammas[found.index]))
    intercept, coef = (each[found.fold] for each in models)
    fill = solved.fill if data.schema.imputes else None
    eta = linear_predictor(data.rows.X, intercept, coef, fill, data.rows.offset)
    rows = HeldOut.of(family, data.rows, eta).take(test)
    is_loss = curve.metric.is_row_mean and not curve.metric.higher_is_better
    losses = rows.row_losses(curve.metric if is_loss else resolve_metric(family.default_metric))
    assert losses is not None
    worst, share = _worst_rows(np.nan_to_num(losses, posinf=1e200) * rows.weights)
    culprits = test[worst]
    level = _unseen_level(data, culprits, train)
    if len(culprits) <= _FEW_ROWS:
        places = listing([data.sample.place(int(row)) for row in sorted(culprits)])
        cause = f"{share:.0%} of its loss comes from {places}"
        cause += level or _extreme_value(data, int(culprits[0]), train, coef)
    elif level:
        cause = f"{share:.0%} of its loss comes from {count(len(culprits), 'row')}{level}"
    else:
        return []
    message = (
        f"Fold {plan.names[found.fold]} dominates the score at {curve.label(found.index)}: the "
        f"mean is {number(found.mean)} with it and {number(found.without)} without. {cause}."
    )
    return [Finding("dominant_fold", message)]


def find_extreme_value(data: Dataset, best: Candidate, plan: FoldPlan) -> list[Finding]:
    """A wild value need not make its fold dominate: a loss on classes is bounded."""
    if not best.validation.problem.shards.in_memory:
        return []
    X, (rows, splits) = data.rows.X, plan.held_out()
    if isinstance(X, np.ndarray):
        ranges = np.fmax.reduce(X) - np.fmin.reduce(X)
    else:
        X = X.tocsc().astype(float, copy=False)
        ranges = (X.max(axis=0) - X.min(axis=0)).toarray().ravel()
    # One value that is all of its column's variance lies about sqrt(n) SDs from the rest.
    suspects = np.flatnonzero(ranges > best.validation.scales * np.sqrt(data.n_rows) / 2)
    for column in suspects[np.argsort(-ranges[suspects])][:_FEW_ROWS]:
        values = _column(X, column)
        row = int(np.nanargmax(np.abs(values - np.nanmedian(values))))
        others = np.delete(values, row)
        low, high = np.fmin.reduce(others), np.fmax.reduce(others)
        is_counted = data.rows.weights is None or data.rows.weights[row] > 0
        if is_counted and ranges[column] > _EXTREME * (high - low) > 0:
            held = "".join(f", in fold {plan.names[split]}" for split in splits[rows == row][:1])
            message = (
                f"{data.schema.feature_names[column]} is {number(values[row])} at "
                f"{data.sample.place(row)}{held}, against {number(low)} to {number(high)} "
                "elsewhere. It hides any effect of that predictor: check the value."
            )
            return [Finding("extreme_value", message)]
    return []


def _column(X: Matrix, column: int) -> Floats:
    values: Floats = X[:, column] if isinstance(X, np.ndarray) else X[:, [column]].toarray()[:, 0]
    return values


def _worst_rows(losses: Floats) -> tuple[Ints, float]:
    """The rows that make up half of the loss, with any of like size, and their share of it."""
    order = np.argsort(-losses)
    shares = losses[order].cumsum() / max(losses.sum(), 1e-300)
    last = order[min(int(np.searchsorted(shares, 0.5)), len(order) - 1)]
    size = int((losses >= losses[last] / 2).sum())
    return order[:size], float(shares[size - 1])


def _unseen_level(data: Dataset, culprits: Ints, train: Ints) -> str:
    """A column that is 1 in most of these rows and 0 in every training row."""
    X = data.rows.X
    if not isinstance(X, np.ndarray):
        return ""
    for column in np.flatnonzero((X[culprits[:1000]] == 1).mean(axis=0) > 0.8):
        if not X[train, column].any():
            return f", with the level {data.schema.feature_names[column]} that no training row has"
    return ""


def _extreme_value(data: Dataset, row: int, train: Ints, coef: Floats) -> str:
    """The predictor in use that lies furthest beyond its training range, if by over that range."""
    used = np.flatnonzero(coef.any(axis=1))
    X = data.rows.X if isinstance(data.rows.X, np.ndarray) else data.rows.X.tocsc()
    beyond = []
    for column in used.tolist():
        values = _column(X, column)
        low, high = np.nanmin(values[train]), np.nanmax(values[train])
        if (excess := max(values[row] - high, low - values[row])) > high - low > 0:
            beyond.append((excess / (high - low), column, values[row], low, high))
    if not beyond:
        return ""
    _, column, value, low, high = max(beyond)
    return (
        f"; {data.schema.feature_names[column]} is {number(value)} there, against "
        f"{number(low)} to {number(high)} in the training rows"
    )
