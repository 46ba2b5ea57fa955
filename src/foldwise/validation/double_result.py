"""What double cross-validation reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.arrays import Floats
from foldwise.curve import Finding
from foldwise.curve.strict import strict
from foldwise.display import Block, Bullets, Displayed, Paragraph, Table, count, number, to_frame
from foldwise.validation import shrinkage
from foldwise.validation.result import Validation, setting_dict

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Equation:
    """A linear prediction equation, in the predictors' own units."""

    intercept: float
    coefficients: Floats
    rank: int


@dataclass(frozen=True, eq=False, repr=False)
class DoubleValidation(Displayed):
    """Pairs hold the equation from the first half, then that from the second, of the first split.

    `wherry` and `browne` are for the equation from all rows, if it is unweighted least squares.
    """

    validation: Validation
    feature_names: Sequence[str]
    findings: Sequence[Finding]
    whole: Equation | None
    r2: float

    @property
    def halves(self) -> list[str]:
        """The names of the two halves: your own fold labels, or A and B."""
        labels = [
            name.split(" of repeat ")[0] for name in self.validation.experiment.plan.names[:2]
        ]
        return ["A", "B"] if labels == ["1", "2"] else labels

    @property
    def validities(self) -> Floats:
        """Repeats by halves: the correlation of predictions with the other half's criterion."""
        return _by_fitted_half(self.validation["correlation"].fold_scores)

    @property
    def validity(self) -> Floats:
        """The two validity coefficients."""
        return np.asarray(self.validities[0])

    @property
    def fitted_r2(self) -> Floats:
        """Each equation's R-squared in its own half."""
        return np.asarray(_by_fitted_half(self.validation["r2"].train_scores)[0])

    @property
    def shrinkage(self) -> Floats:
        """The fitted R-squared less the squared validity. A negative validity explains nothing."""
        return np.asarray(self.fitted_r2 - np.maximum(self.validity, 0) ** 2)

    @property
    def spread(self) -> float:
        """The SD of the validity coefficients over all splits."""
        return float(self.validities.std(ddof=1))

    @property
    def equations(self) -> tuple[Equation, Equation] | None:
        """Both equations, if the model is linear in the predictors as given."""
        details = self.validation.record.details
        return (details[1], details[0]) if details[0] and details[1] else None

    @property
    def wherry(self) -> float | None:
        """The estimated R-squared of the population's own best equation."""
        return self._formulas[-1][0] if self._formulas else None

    @property
    def browne(self) -> float | None:
        """The estimated squared validity on new cases."""
        return self._formulas[-1][1] if self._formulas else None

    @cached_property
    def _sizes(self) -> list[int]:
        first, second = self.validation.experiment.plan.split(1)
        return [len(first), len(second), len(first) + len(second)]

    @cached_property
    def _formulas(self) -> list[tuple[float, float]]:
        """Wherry's and Browne's estimates for each half and for all rows."""
        if not (self.whole and self.equations):
            return []
        fits = zip(
            [*self.fitted_r2, self.r2], self._sizes, [*self.equations, self.whole], strict=True
        )
        return [
            (shrinkage.wherry(float(r2), n, fit.rank), shrinkage.browne(float(r2), n, fit.rank))
            for r2, n, fit in fits
        ]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the criterion against its prediction from the other half."""
        from foldwise.present.double_plot import plot_double

        return plot_double(self, ax)

    def to_frame(self) -> "pl.DataFrame":
        """One row for each half of each split."""
        repeats = len(self.validities)
        return to_frame(
            {
                "repeat": np.repeat(np.arange(1, repeats + 1), 2),
                "fitted_on": self.halves * repeats,
                "fitted_r2": _by_fitted_half(self.validation["r2"].train_scores).ravel(),
                "validity": self.validities.ravel(),
            }
        )

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON."""
        keys = ("halves", "validity", "fitted_r2", "shrinkage", "wherry", "browne", "validities")
        equations = self.equations and [
            {
                "intercept": each.intercept,
                "coefficients": dict(zip(self.feature_names, each.coefficients, strict=True)),
            }
            for each in self.equations
        ]
        content = setting_dict(self.validation.experiment, self.findings)
        content |= {"scheme": "double cross-validation", "model": self.validation.name}
        content |= {key: getattr(self, key) for key in keys}
        return dict(strict(content | {"spread": self.spread, "equations": equations}))

    def blocks(self) -> list[Block]:
        title = (
            f"{self.validation.name}: double cross-validation on {count(self._sizes[2], 'row')}."
        )
        blocks: list[Block] = [Paragraph(title), self._summary_table()]
        if self._formulas:
            blocks.append(
                Paragraph(
                    "Validity is the correlation in the other half. Wherry estimates the "
                    "population's R-squared, and Browne the squared validity on new cases."
                )
            )
        if len(self.validities) > 1:
            low, high = np.quantile(self.validities, [0.05, 0.95])
            blocks.append(
                Paragraph(
                    f"Over {len(self.validities)} random splits the validity averages "
                    f"{number(self.validities.mean(), 3)}, with SD {number(self.spread, 2)};"
                    f" 90% lie from {number(low, 3)} to {number(high, 3)}. "
                    "That is the luck of the split, not a confidence interval."
                )
            )
        if self.equations:
            columns = [[each.intercept, *each.coefficients] for each in self.equations]
            rows = list(zip(["(intercept)", *self.feature_names], *columns, strict=True))
            blocks.append(Table(["predictor", *self.halves], rows, "Prediction equations"))
        return [*blocks, Bullets([finding.message for finding in self.findings])]

    def _summary_table(self) -> Table:
        columns: dict[str, Any] = {
            "fitted on": [*self.halves, "all rows"],
            "rows": self._sizes,
            "fitted R-squared": [*self.fitted_r2, self.r2],
            "validity": [*self.validity, None],
            "shrinkage": [*self.shrinkage, None],
        }
        for each in self.validation.by_metric[2:]:
            columns[each.metric.label] = [*_by_fitted_half(each.fold_scores)[0], None]
        if self._formulas:
            columns["Wherry"], columns["Browne"] = zip(*self._formulas, strict=True)
        rows = list(zip(*columns.values(), strict=True))
        return Table(list(columns), rows if self.whole else rows[:2])


def _by_fitted_half(scores: Floats) -> Floats:
    """A split is named for the half that it holds out, and so is fitted on the other."""
    return scores.reshape(-1, 2)[:, ::-1]
