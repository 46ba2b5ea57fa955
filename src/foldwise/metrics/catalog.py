"""The metrics that can be asked for by name."""

import re

from foldwise.errors import InputError, unknown_name
from foldwise.metrics import losses, ranking
from foldwise.metrics.metric import BuiltIn, Metric, Rate, RowMean

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        RowMean("mse", "mean squared error", losses.squared_error),
        BuiltIn("rmse", "root mean squared error", losses.root_mean_squared_error),
        RowMean("mae", "mean absolute error", losses.absolute_error),
        BuiltIn("r2", "R-squared", losses.r_squared, higher=True),
        BuiltIn("correlation", "correlation", losses.correlation, higher=True),
        RowMean("deviance", "deviance", losses.class_deviance),
        RowMean("brier", "Brier score", losses.brier),
        Rate("class", "misclassification rate", losses.incorrect),
        Rate("accuracy", "accuracy", losses.correct, higher=True),
        BuiltIn("auc", "AUC", ranking.auc, higher=True),
        BuiltIn("cindex", "C-index", ranking.concordance, higher=True),
    )
}

_ALIASES = {
    "r2": ["rsq", "r²", "r2score"],
    "correlation": ["r", "cor", "pearson"],
    "deviance": ["dev"],
    "class": ["error", "errorrate", "misclassification", "misclassificationerror"],
    "accuracy": ["acc"],
    "auc": ["rocauc", "auroc"],
    "cindex": ["c", "concordance"],
}


def _key(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())


_BY_KEY = {
    _key(spelling): metric
    for metric in METRICS.values()
    for spelling in (metric.name, metric.label, *_ALIASES.get(metric.name, ()))
}


def resolve_metric(metric: str | Metric) -> Metric:
    """The metric of that name, in any letter case, or the metric itself."""
    if isinstance(metric, Metric):
        return metric
    if not isinstance(metric, str):
        raise InputError(
            f"The metric must be a name or a Metric, not a {type(metric).__name__}. "
            "Wrap a function as Metric(name, function, higher_is_better=...)."
        )
    found = METRICS.get(metric) or _BY_KEY.get(_key(metric))
    if found is not None:
        return found
    if metric.startswith("neg_") and (natural := _BY_KEY.get(_key(metric[4:]))):
        raise InputError(f"Scores keep their sign here. For {metric!r}, use {natural.name!r}.")
    raise unknown_name("metric", metric, METRICS)
