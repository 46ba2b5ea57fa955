"""Judging predictions against the truth: a score with its SE, a confusion table, a ROC curve."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from foldwise.arrays import Floats
from foldwise.curve.scores import moments
from foldwise.curve.strict import strict
from foldwise.display import Block, Displayed, Paragraph, Table, count, number, to_frame
from foldwise.errors import InputError
from foldwise.glm import Rows, score_rows
from foldwise.glm.families import Family
from foldwise.metrics import Metric, resolve_metric

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

_RESAMPLES = 200
_MOST_RESAMPLED_ROWS = 20_000


class HeldOut(NamedTuple):
    """Rows that a model was not fitted on: the coded response and linear predictor, rows last."""

    family: Family
    y: Floats
    eta: Floats
    weights: Floats
    offset: Floats

    @classmethod
    def of(cls, family: Family, rows: Rows, eta: Floats) -> "HeldOut":
        weights = np.ones(eta.shape[-1]) if rows.weights is None else rows.weights
        offset = np.zeros_like(eta) if rows.offset is None else rows.offset
        return cls(family, rows.y, eta, weights, offset)

    @classmethod
    def of_repeats(cls, family: Family, rows: Rows, eta: Floats) -> "HeldOut":
        """Every held-out prediction of every repeat. A row's weight is shared among its own."""
        first = cls.of(family, rows, eta[0])
        present = ~np.isnan(eta[:, 0]) & (first.weights > 0)
        repeat, row = present.nonzero()
        weights = first.weights[row] / present.sum(axis=0)[row]
        return first.take(row)._replace(eta=eta[repeat, :, row].T, weights=weights)

    @classmethod
    def checked(
        cls, family: Family, rows: Rows, eta: Floats, place: Callable[[int], str]
    ) -> "HeldOut":
        """A user's test rows. Those of no weight are deleted."""
        test = cls.of(family, rows, eta)
        for valid, need in (
            (family.accepts(test.y).all(axis=0), f"the {family.name} family needs {family.needs}"),
            ((test.weights >= 0) & (test.weights < np.inf), "a weight must be 0 or more"),
        ):
            if not valid.all():
                where = place(int(valid.argmin()))
                raise InputError(f"Cannot score {where}: {need}. Correct it, or leave it out.")
        if not test.weights.any():
            raise InputError("The test set has no rows with any weight. Give it some.")
        return test.take(test.weights > 0)

    @property
    def predictions(self) -> Floats:
        return self.family.mean(self.eta)

    def take(self, rows: Any) -> "HeldOut":
        return HeldOut(self.family, *(values[..., rows] for values in self[1:]))

    def score(self, metric: Metric) -> float:
        return float(score_rows(self.family, metric, self.y, self.eta[None], self.weights)[0])

    def row_losses(self, metric: Metric) -> Floats | None:
        """Each row's loss, if the score is their weighted mean."""
        if not metric.is_row_mean or self.family.name == "cox":
            return None
        if metric.name == "deviance" and self.family.name not in ("binomial", "multinomial"):
            return np.asarray(self.family.deviance(self.y, self.eta).sum(axis=0))
        truth, predictions = self.y, self.predictions
        if len(truth) == 1:
            truth, predictions = truth[0], predictions[0]
        return np.asarray(metric.row_losses(truth, predictions[None])[0])


@dataclass(frozen=True, repr=False)
class Score(Displayed):
    """A score on a test set. `se` reflects the choice of test rows, for this one fitted model."""

    metric: Metric
    value: float
    se: float
    n_rows: int

    @classmethod
    def of(cls, held_out: HeldOut, metric: Metric) -> "Score":
        value, losses = held_out.score(metric), held_out.row_losses(metric)
        weights = held_out.weights
        if losses is None:
            return cls(metric, value, _bootstrap_se(held_out, metric), len(weights))
        # The linearised variance of a weighted mean; sd / sqrt(n) for equal weights.
        n, terms = len(weights), weights / weights.sum() * (losses - value)
        se = np.sqrt(terms @ terms * n / (n - 1)) if n > 1 else np.nan
        return cls(metric, value, float(se), n)

    def __float__(self) -> float:
        return self.value

    def blocks(self) -> list[Block]:
        opening = f"Test {self.metric.label} on {count(self.n_rows, 'row')}"
        if np.isnan(self.value):
            return [Paragraph(f"{opening}: undefined, for the outcome does not vary.")]
        direction = "higher" if self.metric.higher_is_better else "lower"
        result = f"{number(self.value)} (SE {number(self.se, 3)}; {direction} is better)"
        return [Paragraph(f"{opening}: {result}.")]

    def to_dict(self) -> dict[str, Any]:
        return dict(strict({**asdict(self), "metric": self.metric.name}))

    def to_frame(self) -> "pl.DataFrame":
        return to_frame({name: [value] for name, value in self.to_dict().items()})


def _bootstrap_se(held_out: HeldOut, metric: Metric) -> float:
    """The m-out-of-n bootstrap: the SD over resamples of m rows, times sqrt(m / n)."""
    n = len(held_out.weights)
    m, generator = min(n, _MOST_RESAMPLED_ROWS), np.random.default_rng(0)
    resamples = (held_out.take(generator.integers(n, size=m)) for _ in range(_RESAMPLES))
    scores = np.array([resample.score(metric) for resample in resamples])
    return float(moments(scores, np.isfinite(scores) * 1.0).sd * np.sqrt(m / n))


@dataclass(frozen=True, eq=False, repr=False)
class Confusion(Displayed):
    """`counts[i, j]` is the weight of the rows of class i that were assigned to class j."""

    classes: Sequence[str]
    counts: Floats

    @classmethod
    def of(cls, held_out: HeldOut, classes: Sequence[str], threshold: float) -> "Confusion":
        y, probabilities = held_out.y, held_out.predictions
        if len(y) == 1:
            y, assigned = np.array([1 - y[0], y[0]]), (probabilities[0] > threshold).astype(int)
        else:
            assigned = probabilities.argmax(axis=0)
        counts = [np.bincount(assigned, share * held_out.weights, len(y)) for share in y]
        return cls(classes, np.array(counts))

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / self.counts.sum())

    def blocks(self) -> list[Block]:
        rows = [[name, *row] for name, row in zip(self.classes, self.counts, strict=True)]
        caption = f"Actual class (rows) by predicted class (columns): {self.accuracy:.1%} correct"
        return [Table(["", *self.classes], rows, caption)]

    def to_frame(self) -> "pl.DataFrame":
        """One row per pair of classes."""
        size = len(self.classes)
        actual, predicted = np.repeat(self.classes, size), np.tile(self.classes, size)
        return to_frame({"actual": actual, "predicted": predicted, "count": self.counts.ravel()})


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Displayed):
    """The error rates of calling a row positive when its probability reaches each threshold."""

    thresholds: Floats
    false_positive_rate: Floats
    true_positive_rate: Floats
    auc: float
    pooled: bool

    @classmethod
    def of(cls, y: Floats, probabilities: Floats, weights: Floats, *, pooled: bool) -> "Roc":
        if not (weights @ y > 0 and weights @ (1 - y) > 0):
            raise InputError("These rows are all of one class. A ROC curve needs both.")
        negated, rank = np.unique(-probabilities, return_inverse=True)
        totals = (np.bincount(rank, weights * share).cumsum() for share in (1 - y, y))
        false, true = (np.append(0.0, total / total[-1]) for total in totals)
        auc = resolve_metric("auc").score_many(y, probabilities[None], weights)[0]
        return cls(np.append(np.inf, -negated), false, true, float(auc), pooled)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from foldwise.present.diagnostic_plots import plot_roc

        return plot_roc(self, ax)

    def blocks(self) -> list[Block]:
        size = count(len(self.thresholds) - 1, "threshold")
        caveat = (
            " It pools the folds, which biases it downwards; metric='auc' scores each by itself."
        )
        return [Paragraph(f"ROC curve over {size}: AUC {number(self.auc)}.{caveat * self.pooled}")]

    def to_frame(self) -> "pl.DataFrame":
        return to_frame(
            {
                "threshold": self.thresholds,
                "false_positive_rate": self.false_positive_rate,
                "true_positive_rate": self.true_positive_rate,
            }
        )
