"""The cross-validation curve: a mean score for each value, and the choices that follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from foldwise.arrays import Array, Bools, Floats, Ints
from foldwise.curve import checks, fitted, record, selection
from foldwise.curve.axis import PENALTY, Axis, is_numeric, show
from foldwise.curve.comparison import Comparison, paired_difference
from foldwise.curve.dominance import Dominance, find_dominance
from foldwise.curve.explanation import Explanation
from foldwise.curve.findings import Finding
from foldwise.curve.names import axis_named
from foldwise.curve.reading import Reading, read
from foldwise.curve.scores import FoldScores
from foldwise.curve.shape import TREND_MARGIN, Shape, find_shape
from foldwise.curve.verdict import Verdict, judge
from foldwise.display import Block, Displayed, Table, to_frame
from foldwise.errors import InputError
from foldwise.metrics import Metric, resolve_metric

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

Findings: TypeAlias = Sequence[Finding] | Callable[[], Sequence[Finding]]


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Displayed):
    """Cross-validated scores over a grid of values. Build one with `from_folds` or `from_summary`.

    Arrays follow the order of `values`. Scores keep their natural sign. `se` is None where the
    uncertainty is unknown, and `fold_sd` and `fold_scores` are None without the folds' own scores.
    """

    values: Array
    mean: Floats
    se: Floats | None
    metric: Metric
    axis: Axis
    eligible: Bools
    folds: FoldScores | None = None
    fold_sd: Floats | None = None
    n_rows: int | None = None
    n_predictors: Ints | None = None
    pooled: bool = False
    fitter_findings: Findings = ()

    @classmethod
    def from_folds(
        cls,
        values: Any,
        fold_scores: Any,
        metric: str | Metric = "mse",
        fold_sizes: Any = None,
        *,
        repeats: int = 1,
        test_train_ratio: float | None = None,
        fold_names: Sequence[str] | None = None,
        **context: Any,
    ) -> "Curve":
        """A curve from held-out scores, one row per fold and one column per value.

        Folds are weighted by `fold_sizes`; a NaN score or a size of zero marks one as unusable.
        With `repeats`, the rows hold one repeat after another. `test_train_ratio` is the size of
        a held-out set over that of its training set, by default 1/(K-1). The other options are
        those of `from_summary`.
        """
        values = context.get("axis", PENALTY).check(values)
        folds = FoldScores.check(
            fold_scores, len(values), fold_sizes, repeats, test_train_ratio, fold_names
        )
        mean, sd, se, complete = folds.summary()
        eligible = complete & checks.allowed(context.pop("eligible", None), values)
        known = np.isfinite(se[eligible]).all()
        curve = cls.from_summary(
            values, mean, se if known else None, metric, eligible=eligible, **context
        )
        return replace(curve, folds=folds, fold_sd=sd if known else None)

    @classmethod
    def from_summary(
        cls,
        values: Any,
        mean: Any,
        se: Any = None,
        metric: str | Metric = "mse",
        *,
        axis: Axis = PENALTY,
        n_rows: int | None = None,
        n_predictors: Any = None,
        eligible: Any = None,
        pooled: bool = False,
        findings: Findings = (),
    ) -> "Curve":
        """A curve from the mean score of each value and, if known, its standard error.

        `n_predictors` gives the size of each model, 0 being the empty one. Values that are not
        `eligible` are never chosen. `pooled` says that the scores come from all held-out rows at
        once. `findings` come from the fitter, and replace the curve's own of the same kind; a
        function that returns them is called at the first `read()`.
        """
        values = axis.check(values)
        if axis is PENALTY and not is_numeric(values):
            axis = Axis()
        mean = checks.per_value(mean, "mean", values)
        mean[~np.isfinite(mean)] = np.nan
        eligible = np.isfinite(mean) & checks.allowed(eligible, values)
        if not eligible.any():
            raise InputError(
                f"No {axis.name} has a usable score, so none can be chosen. "
                "Check that the models could be fitted and the metric computed in the folds."
            )
        return cls(
            values,
            mean,
            checks.standard_errors(se, values, eligible, axis),
            resolve_metric(metric),
            axis,
            eligible,
            n_rows=n_rows,
            n_predictors=checks.predictor_counts(n_predictors, values),
            pooled=pooled,
            fitter_findings=findings,
        )

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        *,
        param: str | None = None,
        scoring: str | None = None,
        simpler: Literal["larger", "smaller"] | None = None,
        log: bool | None = None,
    ) -> "Curve":
        """The curve inside a fitted scikit-learn LassoCV, GridSearchCV or one of their relatives.

        Negated losses get their sign back, and the SE comes from the scores of the splits. `param`
        and `scoring` choose among several in a search. `simpler` and `log` describe the axis; they
        are known for common parameters such as alpha, C and max_depth.
        """
        model = fitted.final_step(model)
        name, values, scores, metric = fitted.kept_scores(model, param, scoring)
        axis = axis_named(name, values, simpler, log)
        scheme = fitted.scheme(getattr(model, "cv", None), len(scores))
        return cls.from_folds(values, scores, metric, axis=axis, **scheme)

    @classmethod
    def from_dict(cls, saved: Any) -> "Curve":
        """The curve that `to_dict` recorded."""
        return record.restore(cls, saved)

    @property
    def fold_scores(self) -> Floats | None:
        """The held-out scores, folds by values."""
        return None if self.folds is None else self.folds.scores

    @property
    def sign(self) -> int:
        """What to multiply a score by so that lower is better."""
        return -1 if self.metric.higher_is_better else 1

    @cached_property
    def candidates(self) -> Ints:
        """Indices of the values that can be chosen, simplest first."""
        order = self.axis.simplest_first(self.values)
        return order[self.eligible[order]]

    @cached_property
    def best_index(self) -> int:
        """The position of `best` in `values`."""
        return int(self.candidates[selection.first_best(self.sign * self.mean[self.candidates])])

    @cached_property
    def one_se_index(self) -> int:
        """The position of `one_se` in `values`."""
        if self.se is None or self.axis.simpler is None:
            return self.best_index
        losses = self.sign * self.mean[self.candidates]
        return int(self.candidates[selection.first_best(losses, self.se[self.best_index])])

    @property
    def best(self) -> Any:
        """The value with the best mean; the simplest, if several tie."""
        return self.values.item(self.best_index)

    @property
    def one_se(self) -> Any:
        """The simplest value whose mean is within one SE of the best; `best` if there is no SE."""
        return self.values.item(self.one_se_index)

    @cached_property
    def corrected_score(self) -> float | None:
        """The best mean, less its optimism for having been picked. None without fold scores."""
        if self.folds is None or self.se is None:
            return None
        return float(self.mean[self.best_index] + self.sign * selection.optimism(self, self.folds))

    @cached_property
    def best_by_repeat(self) -> Array | None:
        """The value that each repeat would have chosen alone. None without repeats."""
        if self.folds is None or self.folds.repeats == 1:
            return None
        return self.values[selection.best_by_repeat(self, self.folds)]

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the best value is clearly better than the simplest, and the evidence."""
        return judge(self)

    @cached_property
    def outline(self) -> Shape:
        """The labelled steps and regions, which the reading reports and the plot shades."""
        return find_shape(self)

    @cached_property
    def dominance(self) -> Dominance | None:
        """The fold that by itself sets the mean, and at which value, if there is such a fold."""
        return None if self.folds is None else find_dominance(self, self.folds)

    @property
    def dominant_fold(self) -> int | None:
        """The row of `fold_scores` that `dominance` names."""
        return None if self.dominance is None else self.dominance.fold

    def index(self, value: Any) -> int:
        """The position of a value, which may be rounded as it is printed, or "min" or "1se"."""
        return selection.locate(self, value)

    def label(self, index: int) -> str:
        """The value at a position, in words: "penalty 0.05"."""
        return f"{self.axis.noun} {show(self.values[index])}"

    def compare(self, a: Any, b: Any, *, level: float = 0.95) -> Comparison:
        """The score at `a` less the score at `b`, paired by fold where the fold scores exist."""
        return self.compare_at(self.index(a), self.index(b), level=level)

    def compare_at(self, a: int, b: int, *, level: float = 0.95) -> Comparison:
        """`compare` for two positions in `values`."""
        names, higher = (self.label(a), self.label(b)), self.metric.higher_is_better
        if (folds := self.folds) is not None:
            return paired_difference(
                folds.column(a),
                folds.column(b),
                folds.sizes,
                higher_is_better=higher,
                test_train_ratio=folds.test_train_ratio,
                level=level,
                names=names,
            )
        difference = float(self.mean[a] - self.mean[b])
        if self.se is None:
            return Comparison(*names, difference, higher)
        margin = TREND_MARGIN * float(self.se[a] + self.se[b])
        interval = (difference - margin, difference + margin)
        return Comparison(*names, difference, higher, interval=interval)

    def read(self) -> Reading:
        """What the curve shows, and what it does not."""
        return self._reading

    def explain(self, value: Any = "min") -> Explanation:
        """The working for one point, from its fold scores to its standard error."""
        return Explanation.of(self, self.index(value))

    def plot(
        self, ax: "Axes | None" = None, *, folds: bool = False, regions: bool = True
    ) -> "Axes":
        """Draw the means with one-SE bars, the shaded `regions` and, if asked, each fold's line."""
        from foldwise.present.curve_plot import plot_curve

        return plot_curve(self, ax, folds=folds, regions=regions)

    def plot_differences(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how much worse than the best each value is, with its paired interval."""
        from foldwise.present.difference_plot import plot_differences

        return plot_differences(self, ax)

    def to_frame(self) -> "pl.DataFrame":
        """One row per value."""
        values = self.values if is_numeric(self.values) else list(map(show, self.values))
        optional = {"se": self.se, "fold_sd": self.fold_sd, "n_predictors": self.n_predictors}
        known = {name: column for name, column in optional.items() if column is not None}
        return to_frame({"value": values, "mean": self.mean, **known})

    def to_dict(self) -> dict[str, Any]:
        """The whole curve as strict JSON."""
        return record.describe(self)

    def blocks(self) -> list[Block]:
        choices = {"maximum" if self.metric.higher_is_better else "minimum": self.best_index}
        if self.se is not None and self.axis.simpler:
            choices["one-SE"] = self.one_se_index
        columns = {"mean": self.mean, "SE": self.se, "predictors": self.n_predictors}
        known = {name: column for name, column in columns.items() if column is not None}
        rows = [
            [choice, show(self.values[i]), *(column[i] for column in known.values())]
            for choice, i in choices.items()
        ]
        return [Table(["choice", self.axis.name, *known], rows, self.title)]

    @property
    def title(self) -> str:
        """The metric and its direction: "Mean squared error (lower is better)"."""
        label = f"pooled {self.metric.label}" if self.pooled else self.metric.label
        direction = "higher" if self.metric.higher_is_better else "lower"
        return f"{label[:1].upper()}{label[1:]} ({direction} is better)"

    @cached_property
    def extra_findings(self) -> tuple[Finding, ...]:
        """The findings that the fitter supplied."""
        given = self.fitter_findings
        return tuple(given() if callable(given) else given)

    @cached_property
    def _reading(self) -> Reading:
        return read(self)

    def __getstate__(self) -> dict[str, Any]:
        # The function that supplies findings may hold all the data, and may not pickle.
        return {**self.__dict__, "fitter_findings": self.extra_findings}
