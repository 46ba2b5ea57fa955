"""The options that `validate` and `compare` share."""

from dataclasses import dataclass
from typing import Annotated

from foldwise.cli import options
from foldwise.cli.options import column, option

MODELS = "null, linear (least squares or plain GLM), lasso, ridge, elastic-net, forest, boosting"
_METRICS = "mse, rmse, mae, r2, correlation, deviance, auc, class, accuracy, brier"

Family = Annotated[
    str | None, option("--family", "NAME", "gaussian, binomial, multinomial or poisson.")
]
Metrics = Annotated[list[str] | None, option("--metric", "NAME", f"{_METRICS}. May be repeated.")]
Exposure = Annotated[str | None, column("--exposure", "The exposure behind each count.")]


@dataclass(frozen=True)
class Task:
    """What the models predict, and how they are scored."""

    target: options.Target
    family: Family = None
    metric: Metrics = None
    weights: options.Weights = None
    exposure: Exposure = None
    jobs: options.Jobs = None


@dataclass(frozen=True)
class Outputs:
    """The forms in which the result is wanted."""

    plot: options.Plot = None
    report: options.Report = None
    json: options.Json = False
