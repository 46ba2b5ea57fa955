"""In-sample criteria: AIC, BIC and adjusted R-squared, from deviances and degrees of freedom.

The deviance D is -2 log-likelihood less a constant, if the family fixes its dispersion. Where the
dispersion is estimated, as D / n, it is n log(2 pi D / n) + n, with one more parameter: exactly
for Gaussian errors, and up to a constant in the saddlepoint approximation for gamma and Tweedie.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from foldwise.arrays import Array, Floats
from foldwise.curve import PENALTY, Axis, Curve
from foldwise.curve.axis import is_numeric, show
from foldwise.display import Block, Displayed, Paragraph, Table, to_frame
from foldwise.errors import InputError
from foldwise.parallel import single_threaded_blas

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from foldwise.glm import PathValidation
    from foldwise.validation.result import Validation

_FREE_DISPERSION = ("gaussian", "mgaussian", "gamma", "tweedie")


class Fits(NamedTuple):
    """Total deviances and their degrees of freedom, of some models and of the null model."""

    deviance: Floats
    df: Floats
    null_deviance: Any
    null_df: Any
    n: int
    outputs: int
    free_dispersion: bool


@dataclass(frozen=True, eq=False, repr=False)
class Criteria(Displayed):
    """`aic`, `bic`, `adjusted_r2` and `df` for each of `values`, beside the held-out `curve`."""

    values: Array
    axis: Axis
    fits: Fits
    curve: Curve | None = None

    @property
    def df(self) -> Floats:
        """The effective number of coefficients, intercepts included."""
        return self.fits.df

    @property
    def aic(self) -> Floats:
        return self._penalized(2)

    @property
    def bic(self) -> Floats:
        return self._penalized(np.log(self.fits.n))

    @property
    def adjusted_r2(self) -> Floats:
        """The share of deviance explained, each deviance taken per residual degree of freedom."""
        fits = self.fits
        null = fits.null_deviance / (fits.n * fits.outputs - fits.null_df)
        return np.asarray(1 - fits.deviance / self._residual_df / null)

    @property
    def _residual_df(self) -> Floats:
        left = self.fits.n * self.fits.outputs - self.df
        return np.where(left > 0.5, left, np.nan)

    def _penalized(self, cost: float) -> Floats:
        fits = self.fits
        misfit = fits.deviance
        if fits.free_dispersion:
            size = fits.n * fits.outputs
            variance = np.maximum(fits.deviance / size, np.finfo(float).tiny)
            misfit = size * (np.log(2 * np.pi * variance) + 1) + cost
        return np.where(np.isnan(self._residual_df), np.nan, misfit + cost * self.df)

    @cached_property
    def losses(self) -> dict[str, Floats]:
        """Each criterion that has any value, signed so that lower is better."""
        losses = {"AIC": self.aic, "BIC": self.bic, "adjusted R-squared": -self.adjusted_r2}
        if curve := self.curve:
            held_out = np.where(curve.eligible, curve.sign * curve.mean, np.nan)
            losses = {"cross-validation": held_out, **losses}
        return {name: each for name, each in losses.items() if np.isfinite(each).any()}

    def best_index(self, criterion: str) -> int:
        order = self.axis.simplest_first(self.values)
        return int(order[np.nanargmin(self.losses[criterion][order])])

    @property
    def best(self) -> dict[str, Any]:
        """The value that each criterion chooses."""
        return {name: self.values.item(self.best_index(name)) for name in self.losses}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the criteria and the cross-validated curve together, with each one's choice."""
        from foldwise.present.criteria_plot import plot_criteria

        return plot_criteria(self, ax)

    def to_frame(self) -> "pl.DataFrame":
        """One row per value."""
        values = self.values if is_numeric(self.values) else list(map(show, self.values))
        columns = {name: getattr(self, name) for name in ("df", "aic", "bic", "adjusted_r2")}
        held_out = {"held_out": self.curve.mean} if self.curve else {}
        return to_frame({"value": values, **columns, **held_out})

    def blocks(self) -> list[Block]:
        columns = {"df": self.df, "AIC": self.aic, "BIC": self.bic}
        columns["adjusted R-squared"] = self.adjusted_r2
        if self.curve:
            columns[f"held-out {self.curve.metric.label}"] = self.curve.mean
        chosen = {name: self.best_index(name) for name in self.losses}
        rows = [
            [name, show(self.values[i]), *(column[i] for column in columns.values())]
            for name, i in chosen.items()
        ]
        blocks: list[Block] = [Table(["chosen by", self.axis.name, *columns], rows)]
        if np.nanmax(self.df) > self.fits.n * self.fits.outputs / 2:
            caution = (
                "Some of these models have more than half as many coefficients as there are "
                "observations. In-sample criteria then favour overfitting: trust cross-validation."
            )
            blocks.append(Paragraph(caution))
        return blocks


def path_criteria(solved: "PathValidation", curve: Curve | None = None) -> Criteria:
    """The criteria along a GLM path, without relaxing. `curve` is its cross-validation, if any."""
    from foldwise.validation.linearization import Linearization

    problem, path = solved.problem, solved.path()
    family, rows = problem.family, problem.rows
    assert path.deviance is not None
    assert path.null_deviance is not None
    with single_threaded_blas():  # The largest model comes first, to be refused at once if need be.
        fitted = (Linearization(solved, lam) for lam in solved.lambdas[::-1])
        df = np.array([each.degrees_of_freedom for each in fitted])
    outputs = problem.n_outputs - (family.name == "multinomial")  # Shares sum to one.
    is_free = family.name in _FREE_DISPERSION
    # An estimated dispersion absorbs the scale of the weights. Otherwise they count observations.
    total = problem.n_rows if is_free or rows.weights is None else rows.weights.sum()
    n = problem.n_rows
    if not family.separable:  # In survival data it is the events that carry the information.
        n = int(np.count_nonzero(rows.y[2] * (1 if rows.weights is None else rows.weights)))
    null_df = outputs * problem.intercept
    fits = Fits(
        total * path.deviance, df[::-1], total * path.null_deviance, null_df, n, outputs, is_free
    )
    return Criteria(solved.lambdas, PENALTY, fits, curve)


def least_squares_criteria(results: Sequence["Validation"], curve: Curve | None = None) -> Criteria:
    """The criteria of least-squares or ridge models, each refitted to all rows."""
    from foldwise.validation.least_squares import is_least_squares, smoother
    from foldwise.validation.models import final_step

    experiment = results[0].experiment
    sample, rows = experiment.sample, experiment.sample.counted()
    if sample.y.ndim > 1 or not all(is_least_squares(c.template) for c in experiment.candidates):
        raise InputError(
            "These criteria need degrees of freedom, which are known for one response and a model "
            "that ends in LinearRegression or Ridge. For the lasso and other GLMs, use cv_glm."
        )
    y, weights = sample.y[rows], sample.weights_of(rows)
    deviance, df, null_deviance, null_df = np.full((4, len(results)), np.nan)
    for i, candidate in enumerate(experiment.candidates):
        if not results[i].failures:
            model = candidate.fit(sample, rows)
            fitted, leverage = smoother(model, sample)
            df[i], null_df[i] = leverage.sum(), final_step(model).fit_intercept
            residuals = [y - fitted[rows, 0], y - null_df[i] * np.average(y, weights=weights)]
            deviance[i], null_deviance[i] = len(y) * np.average(np.square(residuals), 1, weights)
    fits = Fits(deviance, df, null_deviance, null_df, len(y), outputs=1, free_dispersion=True)
    if curve is None:
        return Criteria(np.array([results[0].name], dtype=object), Axis("model"), fits)
    return Criteria(curve.values, curve.axis, fits, curve)
