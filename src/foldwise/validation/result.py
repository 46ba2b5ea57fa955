"""What cross-validation says of one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.arrays import Array, Floats
from foldwise.curve import Finding
from foldwise.curve.scores import FoldScores
from foldwise.curve.strict import strict
from foldwise.display import Block, Bullets, Displayed, Paragraph, Table, count, to_frame
from foldwise.errors import InputError, unknown_name, warn
from foldwise.metrics import Metric, resolve_metric
from foldwise.validation import findings
from foldwise.validation.experiment import Experiment, Failure, MetricLike, is_biased_by_pooling
from foldwise.validation.outcome import Output
from foldwise.validation.running import Record, run
from foldwise.validation.sample import mean_and_variance

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from foldwise.validation.criteria import Criteria


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Displayed):
    """Held-out and training scores, in the first metric. `result["mae"]` gives another's."""

    experiment: Experiment
    record: Record
    candidate: int = 0
    position: int = 0

    def __getitem__(self, metric: MetricLike) -> "Validation":
        names = [each.name for each in self.experiment.metrics]
        name = metric if metric in names else resolve_metric(metric).name
        if name not in names:
            raise unknown_name("computed metric", name, names)
        return replace(self, position=names.index(str(name)))

    @property
    def by_metric(self) -> list["Validation"]:
        """This result in each of its metrics."""
        return [replace(self, position=i) for i in range(len(self.experiment.metrics))]

    @property
    def name(self) -> str:
        return self.experiment.candidates[self.candidate].name

    @property
    def metric(self) -> Metric:
        return self.experiment.metrics[self.position]

    @property
    def is_pooled(self) -> bool:
        """Whether `mean` is one score of all held-out rows, and so has no SE."""
        return self.experiment.is_pooled(self.metric)

    @property
    def fold_scores(self) -> Floats:
        """The held-out score of each split; NaN where it failed or is undefined."""
        return np.array(self.record.scores[self.position])

    @property
    def train_scores(self) -> Floats:
        return np.array(self.record.train_scores[self.position])

    @property
    def fold_ids(self) -> Array | None:
        return self.experiment.plan.fold_ids

    @property
    def failures(self) -> Sequence[Failure]:
        return self.record.failures

    @cached_property
    def mean(self) -> float:
        """The held-out score, with each fold weighted by its size."""
        return self._pool(self.metric) if self.is_pooled else self._summary[0]

    @property
    def fold_sd(self) -> float:
        """How much the folds' scores vary. This is not the uncertainty of their mean."""
        return self._summary[1]

    @property
    def se(self) -> float:
        """The standard error of the mean; NaN for a pooled score.

        A single split has no folds to vary, so its SE comes from the held-out rows' own losses.
        """
        if self.experiment.plan.n_splits > 1 or not self.metric.is_row_mean or np.isnan(self.mean):
            return self._summary[2]
        sample, rows = self.experiment.sample, self.experiment.held_out[0]
        weights, units = sample.all_weights()[rows], sample.units()[rows]
        return float(np.sqrt(mean_and_variance(self.row_losses(), weights, units)[1]))

    def row_losses(self) -> Floats:
        """The loss of each held-out row, one split after another."""
        experiment = self.experiment
        output = experiment.outputs[self.candidate][self.position]
        rows, answers = experiment.held_out[0], self._answers(output)
        pair = experiment.outcome.aligned(self.metric, rows, answers, output)
        return self.metric.row_losses(*pair).ravel()

    @property
    def train_mean(self) -> float:
        """The mean score on the rows that were fitted. Far better than `mean` is overfitting."""
        known = self.train_scores[~np.isnan(self.train_scores)]
        return float(known.mean()) if len(known) else np.nan

    @cached_property
    def _summary(self) -> list[float]:
        trial = self.experiment
        folds = FoldScores.check(
            self.fold_scores,
            1,
            trial.fold_sizes,
            trial.plan.se_repeats,
            trial.plan.test_train_ratio,
        )
        return [float(part[0]) for part in folds.summary()[:3]]

    def out_of_fold(self, *, probabilities: bool = False) -> Array:
        """Each row's prediction from the model that did not see it; NaN if there is none.

        With repeats, or with splits whose held-out rows overlap, the first axis runs over them.
        """
        answers = self._answers(Output.PROBABILITY if probabilities else Output.PREDICTION)
        (rows, splits), plan = self.experiment.held_out, self.experiment.plan
        repeats, classes = self.experiment.plan.se_repeats, self.experiment.outcome.classes
        table = np.full((repeats, plan.n_rows, *answers.shape[1:]), np.nan, dtype=answers.dtype)
        table[splits // (plan.n_splits // repeats), rows] = answers
        if classes is not None and not probabilities and np.isin(table, classes).all():
            table = table.astype(classes.dtype)
        return table if repeats > 1 else np.asarray(table[0])

    def pooled(self, metric: MetricLike) -> float:
        """One score of all the held-out predictions together. Warns where that is biased."""
        chosen = resolve_metric(metric)
        mixes_models = self.experiment.plan.n_splits > 1 and not self.experiment.is_rebalanced
        score = self._pool(chosen)
        if is_biased_by_pooling(chosen) and mixes_models:
            warn(
                f"The pooled {chosen.label} is biased downward: it ranks predictions from "
                "different models, each of which leans away from the rows that it lacked. "
                "Report the mean over folds instead."
            )
        return score

    def _pool(self, metric: Metric) -> float:
        if self.failures:
            return np.nan
        experiment = self.experiment
        output = experiment.outcome.output_for(metric, experiment.candidates[self.candidate])
        if output not in self.record.answers and output is Output.DECISION:
            output = Output.PROBABILITY
        return experiment.score(
            metric, experiment.held_out[0], {output: self._answers(output)}, output
        )

    def _answers(self, output: Output) -> Array:
        if output not in self.record.answers:
            raise InputError(
                f"No such predictions of {self.name} were kept. "
                "For probabilities, include 'deviance' or 'brier' among the metrics."
            )
        return self.record.answers[output]

    @cached_property
    def warnings(self) -> list[Finding]:
        """The findings that bear on the scores themselves."""
        found = findings.failed_fits(self.failures)
        found += findings.leave_one_out_bias(self.experiment, self.record)
        for metric, scores in zip(self.experiment.metrics, self.record.scores, strict=True):
            found += findings.unusable_folds(self.experiment, self.record, metric, scores)
        return found

    @cached_property
    def findings(self) -> list[Finding]:
        return self.warnings + self.dominant_fold() + findings.leaks(self.experiment.sample)

    def dominant_fold(self) -> list[Finding]:
        """The finding of a fold that by itself sets the mean, if there is one."""
        scores = self.record.scores[0]
        return [] if self.failures else findings.dominant_fold(self.experiment, self.name, scores)

    def criteria(self) -> "Criteria":
        """AIC, BIC and adjusted R-squared, for least squares and ridge."""
        from foldwise.validation.criteria import least_squares_criteria

        return least_squares_criteria([self])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each fold's held-out score beside its training score."""
        from foldwise.present.validation_plot import plot_validation

        return plot_validation(self, ax)

    def to_frame(self) -> "pl.DataFrame":
        """One row per split."""
        columns = {"fold": list(self.experiment.plan.names), "size": self.experiment.fold_sizes}
        for each in self.by_metric:
            columns[each.metric.name] = each.fold_scores
            columns[f"train_{each.metric.name}"] = each.train_scores
        return to_frame(columns)

    def scores_dict(self) -> dict[str, Any]:
        keys = ("mean", "se", "fold_sd", "train_mean", "fold_scores", "is_pooled")
        direction = {"metric": self.metric.name, "higher_is_better": self.metric.higher_is_better}
        return dict(strict(direction | {key: getattr(self, key) for key in keys}))

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON."""
        return {
            "model": self.name,
            **setting_dict(self.experiment, self.findings),
            **self.scores_dict(),
            "metrics": {each.metric.name: each.scores_dict() for each in self.by_metric},
        }

    def blocks(self) -> list[Block]:
        return [*self.score_blocks(), Bullets([finding.message for finding in self.findings])]

    def score_blocks(self) -> list[Block]:
        rows = [
            (each.label, each.direction, each.mean, each.se, each.train_mean)
            for each in self.by_metric
        ]
        shortcut = ", exact without refits" if self.record.by_shortcut else ""
        return [
            Paragraph(f"{self.name}: {setting(self.experiment)}{shortcut}."),
            Table(["metric", "better", "held out", "SE", "training"], rows),
        ]

    @property
    def label(self) -> str:
        return f"pooled {self.metric.label}" if self.is_pooled else self.metric.label

    @property
    def direction(self) -> str:
        return "higher" if self.metric.higher_is_better else "lower"


def validate_all(
    experiment: Experiment, n_jobs: int | None, progress: bool | None
) -> list[Validation]:
    """Run the experiment, and warn of whatever bears on its scores."""
    records = run(experiment, n_jobs, progress)
    results = [Validation(experiment, record, i) for i, record in enumerate(records)]
    worked = [result for result in results if not result.failures]
    for position, metric in enumerate(experiment.metrics):
        if worked and all(np.isnan(each.by_metric[position].mean) for each in worked):
            raise InputError(
                f"The {metric.label} is undefined in every fold: the held-out rows or their "
                "predictions do not vary. Use fewer, larger folds, or another metric."
            )
    for finding in findings.distinct([found for each in results for found in each.warnings]):
        warn(finding.message)
    return results


def setting(experiment: Experiment) -> str:
    """The scheme and the data, in words."""
    grouped = "" if experiment.sample.groups is None else ", keeping groups whole"
    return f"{experiment.plan.description} on {count(len(experiment.sample), 'row')}{grouped}"


def setting_dict(experiment: Experiment, found: Sequence[Finding]) -> dict[str, Any]:
    return {
        "n_rows": len(experiment.sample),
        "scheme": experiment.plan.description,
        "findings": [{"kind": each.kind, "message": each.message} for each in found],
    }
