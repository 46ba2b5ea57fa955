"""Tuning one parameter of any model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from foldwise.arrays import Floats
from foldwise.curve import Axis, Curve
from foldwise.curve.axis import is_numeric, show
from foldwise.display import Block, Displayed, Paragraph, Table, to_frame
from foldwise.errors import InputError
from foldwise.validation.contest import curve_of
from foldwise.validation.experiment import Experiment, Failure, MetricLike
from foldwise.validation.models import Candidate
from foldwise.validation.result import Validation, setting, validate_all
from foldwise.validation.sample import Sample, gather

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from foldwise.validation.criteria import Criteria

Simpler: TypeAlias = Literal["larger", "smaller"] | None
_LONGEST_TABLE = 20


@dataclass(frozen=True)
class Grid:
    """The values of one parameter, and how they lie on an axis."""

    values: list[Any]
    axis: Axis

    @classmethod
    def of(cls, param: str, values: Iterable[Any], simpler: Simpler, log: bool | None) -> "Grid":
        listed = list(values) if np.iterable(values) and not isinstance(values, str) else values
        checked = Axis(param, bool(log)).check(listed)
        if log is None:  # A log axis is chosen if it spaces the values more evenly.
            log = is_numeric(checked) and _is_geometric(np.sort(checked))
        return cls(list(listed), Axis(param, log, simpler))

    def check_choice(self, at: str) -> None:
        if at not in ("min", "best", "1se"):
            raise InputError(f"{at!r} is not a choice on the curve. Use 'best' or '1se'.")
        if at == "1se" and self.axis.simpler is None:
            raise InputError(
                f"The one-SE choice needs to know which {self.axis.name} is simpler. "
                "Pass simpler='smaller' or simpler='larger'."
            )

    def candidates(self, estimator: Any, sample: Sample, seed: int) -> list[Candidate]:
        param = self.axis.name
        return [
            Candidate.of(estimator, sample, seed, f"{param}={show(value)}", {param: value})
            for value in self.values
        ]


def _is_geometric(ranked: Floats) -> bool:
    positive = ranked[ranked > 0]
    if ranked[0] < 0 or len(positive) < 3:
        return False
    steps, ratios = np.diff(positive), np.diff(np.log(positive))
    return bool(ratios.std() / ratios.mean() < steps.std() / steps.mean())


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Displayed):
    """The curve over one parameter, each value's own result, and the refitted `model`."""

    curve: Curve
    results: Sequence[Validation]
    model: Any = None

    @property
    def best(self) -> Any:
        return self.curve.best

    @property
    def one_se(self) -> Any:
        return self.curve.one_se

    @property
    def train_mean(self) -> Floats:
        """The training score of each value."""
        return np.array([result.train_mean for result in self.results])

    @property
    def failures(self) -> list[Failure]:
        return [failure for result in self.results for failure in result.failures]

    def result(self, at: Any = "best") -> Validation:
        """The cross-validation of one value: "best", "1se" or the value itself."""
        return self.results[self.curve.index("min" if at == "best" else at)]

    def refit(self, at: Any = "best") -> Any:
        """A new model with that value, fitted to all rows."""
        chosen = self.result(at)
        sample = chosen.experiment.sample
        return chosen.experiment.candidates[chosen.candidate].fit(sample, sample.counted())

    def predict(self, X: Any) -> Any:
        """The predictions of the refitted model."""
        if self.model is None:
            raise InputError("No model was refitted. Use .refit().predict(X).")
        return self.model.predict(X)

    def criteria(self) -> "Criteria":
        """AIC, BIC and adjusted R-squared beside the curve, for least squares and ridge."""
        from foldwise.validation.criteria import least_squares_criteria

        return least_squares_criteria(self.results, self.curve)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve with the training score beside it."""
        from foldwise.present.validation_plot import plot_tuning

        return plot_tuning(self, ax)

    def to_frame(self) -> "pl.DataFrame":
        """One row per value."""
        return self.curve.to_frame().hstack(to_frame({"train_mean": self.train_mean}))

    def blocks(self) -> list[Block]:
        curve = self.curve
        shown: list[Block] = [Paragraph(f"Tuned by {setting(self.results[0].experiment)}.")]
        if len(self.results) <= _LONGEST_TABLE:
            se = np.full(len(self.results), np.nan) if curve.se is None else curve.se
            rows = list(zip(map(show, curve.values), curve.mean, se, self.train_mean, strict=True))
            shown.append(Table([curve.axis.name, "held out", "SE", "training"], rows))
        return [*shown, *curve.blocks(), *curve.read().blocks()]


def tune(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    param: str,
    values: Iterable[Any],
    simpler: Simpler = None,
    log: bool | None = None,
    refit: str | bool | None = "best",
    folds: Any = 10,
    metric: MetricLike | Sequence[MetricLike] | None = None,
    seed: int = 0,
    repeats: int = 1,
    groups: Any = None,
    weights: Any = None,
    train_score: bool | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Tuning:
    """Cross-validate each of the `values` of `param` on the same folds, giving a curve.

    In a Pipeline, `param` is "step__name", or just "name" if only one step has it. `simpler` says
    which end gives the simpler model, which the one-SE choice needs. `refit` is "best", "1se" or
    None. The first metric chooses. The other options are those of `cross_validate`.
    """
    grid = Grid.of(param, values, simpler, log)
    at = "best" if refit is True else refit
    if at:
        grid.check_choice(at)
    sample, folds = gather(X, y, weights, groups, folds)
    candidates = grid.candidates(estimator, sample, seed)
    experiment = Experiment.design(
        candidates, sample, metric, folds, seed=seed, repeats=repeats, train_score=train_score
    )
    results = validate_all(experiment, n_jobs, progress)
    tuning = Tuning(curve_of(results, grid.values, grid.axis), results)
    return Tuning(tuning.curve, results, tuning.refit(at)) if at else tuning
