"""Comparing models on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.curve import Axis, Comparison, Curve, Finding
from foldwise.display import Block, Bullets, Displayed, Paragraph, Table, listing, number, to_frame
from foldwise.errors import InputError, unknown_name
from foldwise.validation.contest import curve_of
from foldwise.validation.experiment import Experiment, Failure, MetricLike
from foldwise.validation.models import Candidate
from foldwise.validation.result import Validation, setting, setting_dict, validate_all
from foldwise.validation.sample import gather

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(Displayed):
    """Each model's result by name, and its paired difference from the best."""

    curve: Curve
    results: Mapping[str, Validation]

    def __getitem__(self, name: str) -> Validation:
        if name not in self.results:
            raise unknown_name("model", name, self.results)
        return self.results[name]

    @property
    def best(self) -> str:
        """The name of the model with the best mean. A tie goes to the one listed first."""
        return str(self.curve.best)

    @cached_property
    def ranking(self) -> list[str]:
        """The names from best to worst, with those that have no complete score last."""
        losses = np.where(self.curve.eligible, self.curve.sign * self.curve.mean, np.inf)
        losses[self.curve.best_index] = -np.inf
        return [str(name) for name in self.curve.values[losses.argsort(kind="stable")]]

    @property
    def failures(self) -> list[Failure]:
        return [failure for result in self.results.values() for failure in result.failures]

    @property
    def findings(self) -> Sequence[Finding]:
        dominant = (found for each in self.results.values() for found in each.dominant_fold())
        return [*self.curve.extra_findings, *dominant]

    def difference(self, a: str, b: str, *, level: float = 0.95) -> Comparison:
        """The score of `a` less that of `b`, with the corrected paired t interval."""
        paired = self.curve.compare_at(self[a].candidate, self[b].candidate, level=level)
        return replace(paired, a=a, b=b)

    @cached_property
    def differences(self) -> dict[str, Comparison]:
        """Each other model that has a complete score, less the best."""
        others = [name for name in self.ranking[1:] if self.curve.eligible[self[name].candidate]]
        return {name: self.difference(name, self.best) for name in others}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each model's difference from the best, fold by fold and with its interval."""
        from foldwise.present.comparison_plot import plot_comparison

        return plot_comparison(self, ax)

    def to_frame(self) -> "pl.DataFrame":
        """One row per model, best first."""
        rows = [self._row(name) for name in self.ranking]
        return to_frame({key: [row[key] for row in rows] for key in rows[0]})

    def to_dict(self) -> dict[str, Any]:
        """The comparison as strict JSON."""
        return {
            **setting_dict(self[self.best].experiment, self.findings),
            "metric": self.curve.metric.name,
            "higher_is_better": self.curve.metric.higher_is_better,
            "best": self.best,
            "models": {name: self[name].scores_dict() for name in self.ranking},
            "differences": {name: each.to_dict() for name, each in self.differences.items()},
        }

    def _row(self, name: str) -> dict[str, Any]:
        result, paired = self[name], self.differences.get(name)
        low, high = (paired and paired.interval) or (None, None)
        return {
            "model": name,
            "mean": None if result.failures else result.mean,
            "se": None if result.failures else result.se,
            "train_mean": result.train_mean,
            "difference": paired and paired.difference,
            "low": low,
            "high": high,
            "p_value": paired and paired.p_value,
        }

    def blocks(self) -> list[Block]:
        columns = ["model", "held out", "SE", "training", "less the best", "paired 95% interval"]
        rows = []
        for row in map(self._row, self.ranking):
            span = None if row["low"] is None else f"{number(row['low'])} to {number(row['high'])}"
            rows.append([*list(row.values())[:5], "failed" if row["mean"] is None else span])
        best = self[self.best]
        return [
            Paragraph(f"Compared on the same folds: {setting(best.experiment)}."),
            Table(columns, rows, self.curve.title),
            *self._other_metrics(),
            Paragraph(self._verdict()),
            Bullets([finding.message for finding in self.findings]),
        ]

    def _other_metrics(self) -> list[Block]:
        labels = [each.label for each in self[self.best].by_metric[1:]]
        worked = [name for name in self.ranking if not self[name].failures]
        rows = [[name, *(each.mean for each in self[name].by_metric[1:])] for name in worked]
        return [Table(["model", *labels], rows, "Other held-out scores")] if labels else []

    def _verdict(self) -> str:
        sentences = [f"The best mean is that of {self.best}."]
        if any(each.interval is None for each in self.differences.values()):
            return f"{sentences[0]} These splits cannot show how certain that is: use k folds."
        if behind := [name for name, each in self.differences.items() if each.clear]:
            sentences.append(f"It is clearly better than {listing(behind)}.")
        if close := [name for name, each in self.differences.items() if not each.clear]:
            sentences.append(
                f"The folds cannot tell it apart from {listing(close)}, "
                "which does not show that they are equal."
            )
        return " ".join(sentences)


def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    folds: Any = 10,
    metric: MetricLike | Sequence[MetricLike] | None = None,
    seed: int = 0,
    repeats: int = 1,
    groups: Any = None,
    weights: Any = None,
    train_score: bool | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ModelComparison:
    """Cross-validate named models on the same folds, and test their paired differences.

    The first metric ranks them. The options are those of `cross_validate`.
    """
    if not isinstance(estimators, Mapping) or len(estimators) < 2:
        raise InputError("Give at least two models by name: {'ridge': a, 'forest': b}.")
    sample, folds = gather(X, y, weights, groups, folds)
    candidates = [
        Candidate.of(model, sample, seed, str(name)) for name, model in estimators.items()
    ]
    experiment = Experiment.design(
        candidates, sample, metric, folds, seed=seed, repeats=repeats, train_score=train_score
    )
    results = {each.name: each for each in validate_all(experiment, n_jobs, progress)}
    curve = curve_of(list(results.values()), list(results), Axis("model"))
    return ModelComparison(curve, results)
