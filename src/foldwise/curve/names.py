"""What other tools call metrics and tuned parameters, and what those names settle."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.curve.axis import PENALTY, Axis, is_numeric
from foldwise.curve.record import scored_elsewhere
from foldwise.errors import InputError
from foldwise.metrics import Metric, resolve_metric

# Metrics of scikit-learn, yardstick and glmnet that foldwise reads but does not compute.
_LOSS = re.compile(r"(loss|error|deviance)$|^(msep?|mspe|s?mape|mase|rmsle|rmsep|brierclass)$")
_SCORE = re.compile(
    r"(accuracy|auc|precision|recall|likelihood)$"
    r"|^(kap|kappa|mcc|f1|fmeas|roc|sens|sensitivity|spec|specificity|jindex|ccc|rsqtrad)$"
)
_PENALTIES = {"lambda", "lambdas", "lam", "λ", "penalty", "alpha", "alphas", "value", "values"}
_LARGER_IS_SIMPLER = re.compile(
    r"cp|ccpalpha|costcomplexity|n?neighbors|minn|minsamples(leaf|split)|reg(alpha|lambda)|loglambda"
)
_SMALLER_IS_SIMPLER = re.compile(
    r"cs?|cost|degree|degfree|df|(max|tree)?depth|maxleafnodes|n(um)?comp(onents)?|n?knots|nvmax"
)


def plain_key(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def metric_named(name: str) -> Metric | None:
    """The metric that a name stands for, or None if the name leaves its direction open."""
    key = plain_key(name)
    if key not in ("error", "c", "r"):  # As the name of a column, these could be anything.
        try:
            return resolve_metric(key)
        except InputError:
            pass
    if key.startswith("neg") and not key.endswith("likelihood"):
        return None  # A negated loss, whose name suggests the wrong direction.
    if _LOSS.search(key) or _SCORE.search(key):
        lower = bool(_LOSS.search(key)) or key.startswith("neg")
        return scored_elsewhere(name.replace("_", " "), higher_is_better=not lower)
    return None


def names_a_parameter(name: str) -> bool:
    """Whether a name is that of a parameter whose simpler end is known."""
    return _known_axis(name) is not None


def axis_named(
    name: str,
    values: Any,
    simpler: str | None = None,
    log: bool | None = None,
) -> Axis:
    """The axis of a parameter. What the caller leaves open comes from its name and its grid."""
    axis = _known_axis(name) or Axis(name)
    checked = replace(axis, log=False).check(values)
    if not is_numeric(checked):
        return Axis(name, False, simpler)
    if log is None:
        log = axis.log or _is_geometric(np.sort(checked).astype(float))
    return Axis(axis.name, log, simpler or axis.simpler)


def _known_axis(name: str) -> Axis | None:
    key = plain_key(name.rpartition("__")[2])
    if key in _PENALTIES:
        return PENALTY
    if _LARGER_IS_SIMPLER.fullmatch(key):
        return Axis(name, simpler="larger")
    return Axis(name, simpler="smaller") if _SMALLER_IS_SIMPLER.fullmatch(key) else None


def _is_geometric(ranked: Any) -> bool:
    """Whether the values span a factor of ten, their median nearer the middle on a log scale."""
    if len(ranked) < 3 or ranked[0] <= 0 or ranked[-1] / 10 < ranked[0]:
        return False
    low, middle, high = ranked[0], np.median(ranked), ranked[-1]
    on_log = np.interp(np.log(middle), np.log([low, high]), [0, 1])
    return bool(abs(on_log - 0.5) < abs((middle - low) / (high - low) - 0.5))
