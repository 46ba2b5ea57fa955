"""The working for one point of a curve, for someone learning it or checking it by hand."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.arrays import Floats
from foldwise.curve.scores import FoldScores, moments
from foldwise.curve.strict import strict
from foldwise.display import Block, Bullets, Displayed, Heading, Paragraph, Table, number, to_frame
from foldwise.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from foldwise.curve.curve import Curve

_MOST_ROWS = 30


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Displayed):
    """From fold scores to the SE. With repeats, the table and the steps are of the first repeat.

    `weights` are the fold sizes scaled to average 1, and `closing` says where the SE ends up.
    """

    title: str
    fold_names: list[str]
    scores: Floats
    weights: Floats
    mean: float
    sd: float
    closing: str

    @classmethod
    def of(cls, curve: "Curve", index: int) -> "Explanation":
        """The working for the value in position `index`."""
        if (folds := curve.folds) is None:
            raise InputError(
                "The working starts from each fold's score, and this curve has only the means. "
                "Give the per-fold scores."
            )
        usable = [
            part.start + np.flatnonzero(folds.weights[part, index]) for part in folds.rounds()
        ]
        rows = max(usable, key=len)
        if len(rows) < 2 or curve.se is None or np.isnan(curve.mean[index]):
            raise InputError(
                f"There is no SE to explain at {curve.label(index)}: "
                "that takes finite scores from two folds or more."
            )
        scores, sizes = folds.scores[rows, index], folds.sizes[rows]
        mean, sd, _ = moments(scores, sizes)
        return cls(
            f"{curve.title} at {curve.label(index)}",
            [folds.name(row) for row in rows],
            scores,
            sizes / sizes.mean(),
            float(mean),
            float(sd),
            _closing(folds, curve.mean[index], curve.se[index]),
        )

    @property
    def deviations(self) -> Floats:
        """Each fold's score less the mean."""
        return self.scores - self.mean

    @property
    def variance(self) -> float:
        """The variance of the fold scores, with divisor K - 1."""
        return self.sd * self.sd

    @property
    def se(self) -> float:
        """The SD over the square root of the number of folds."""
        return float(self.sd / np.sqrt(len(self.scores)))

    def to_frame(self) -> "pl.DataFrame":
        """One row per fold."""
        return to_frame(self._columns())

    def to_dict(self) -> dict[str, Any]:
        """The working as strict JSON."""
        totals = {"mean": self.mean, "variance": self.variance, "sd": self.sd, "se": self.se}
        return dict(strict({"title": self.title, **self._columns(), **totals}))

    def blocks(self) -> list[Block]:
        columns = self._columns()
        rows = list(zip(*columns.values(), strict=True))
        caption = f"The first {_MOST_ROWS} of {len(rows):,} folds" if len(rows) > _MOST_ROWS else ""
        return [
            Heading(self.title),
            Table(list(columns), rows[:_MOST_ROWS], caption),
            Bullets(self._steps()),
            Paragraph(self.closing),
        ]

    @property
    def _weighted(self) -> bool:
        return not np.allclose(self.weights, 1, rtol=1e-12, atol=0)

    def _columns(self) -> dict[str, list[str] | Floats]:
        rounding = np.abs(self.deviations) < 1e-12 * abs(self.mean)
        deviations = np.where(rounding, 0.0, self.deviations)
        return {
            "fold": self.fold_names,
            **({"weight": self.weights} if self._weighted else {}),
            "score": self.scores,
            "deviation": deviations,
            "squared": deviations**2,
        }

    def _steps(self) -> list[str]:
        k, each = len(self.scores), "weight x " if self._weighted else ""
        weights = ["Weight = the size of the fold / the average size"] if self._weighted else []
        return [
            *weights,
            f"Mean = sum of {each}score / K = {number(self.mean * k, 6)} / {k} = "
            f"{number(self.mean, 6)}",
            "Deviation = score - mean",
            f"Variance = sum of {each}squared deviation / (K - 1) = "
            f"{number(self.variance * (k - 1))} / {k - 1} = {number(self.variance)}",
            f"SD = sqrt(variance) = {number(self.sd)}",
            f"SE = SD / sqrt(K) = {number(self.sd)} / {number(np.sqrt(k))} = {number(self.se)}",
        ]


def _closing(folds: FoldScores, mean: float, se: float) -> str:
    if folds.repeats == 1:
        return (
            "The SD says how much one fold differs from the next. The SE says how precise their "
            f"mean is, and is the bar on the plot: {number(mean - se)} to {number(mean + se)}."
        )
    if folds.per_repeat == 1:
        return (
            "These splits overlap, so K is capped at the number of folds that would hold out the "
            f"same share of the rows. That makes the SE on the plot {number(se)}."
        )
    return (
        f"That is one of {folds.repeats} repeats. Over all of them the mean is {number(mean)}. "
        "Repeats reuse the rows, so the SE on the plot is the root mean square of their SEs, "
        f"{number(se)}, and is not divided again."
    )
