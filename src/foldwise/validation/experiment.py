"""An experiment: candidates, data, folds and metrics, and the one way in which a fit is scored."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.errors import InputError
from foldwise.folds import FoldPlan, plan_folds
from foldwise.folds.drawing import generator
from foldwise.folds.plan import Partition
from foldwise.metrics import Metric, resolve_metric
from foldwise.validation.models import Candidate
from foldwise.validation.outcome import Outcome, Output, survival_truth
from foldwise.validation.sample import Sample

MetricLike: TypeAlias = str | Metric
Answers: TypeAlias = dict[Output, Array]

#: Unless asked for, a larger training set is not scored in full.
MOST_TRAINING_ROWS = 1000


def resolve_metrics(asked: Any) -> list[Metric]:
    """None, one metric or several, as a list without repeats."""
    listed = asked if isinstance(asked, list | tuple) else [] if asked is None else [asked]
    return list(dict.fromkeys(map(resolve_metric, listed)))


def is_biased_by_pooling(metric: Metric) -> bool:
    """Holding out a high value lowers the training mean, which ranks across folds pick up."""
    return metric.is_built_in and metric.name in ("auc", "correlation", "cindex")


@dataclass(frozen=True)
class Failure:
    """A fit or prediction that raised. `error` is the original exception's type and message."""

    candidate: str
    fold: str
    error: str
    traceback: str = field(repr=False)

    def __str__(self) -> str:
        return f"{self.candidate} failed in fold {self.fold} with {self.error}"


class Trial(NamedTuple):
    """One candidate on one split: a score for each metric, and what it said of held-out rows."""

    scores: list[float]
    train_scores: list[float]
    answers: Answers
    detail: Any


@dataclass(frozen=True, eq=False)
class Experiment:
    """Everything that a worker needs. `describe` picks what to keep of each fitted model."""

    sample: Sample
    outcome: Outcome
    plan: FoldPlan
    candidates: Sequence[Candidate]
    metrics: Sequence[Metric]
    train_score: bool | None = None
    describe: Callable[[Any], Any] | None = None

    @classmethod
    def design(
        cls,
        candidates: Sequence[Candidate],
        sample: Sample,
        metric: MetricLike | Sequence[MetricLike] | None,
        folds: Any,
        *,
        seed: int,
        repeats: int,
        **keeping: Any,
    ) -> "Experiment":
        """Settle the metrics, and draw the folds once for all candidates."""
        metrics = resolve_metrics(metric)
        outcome = Outcome.of(sample.y, candidates, metrics)
        metrics = metrics or [outcome.default_metric(candidates)]
        strata = outcome.codes
        if any(each.is_built_in and each.name == "cindex" for each in metrics):
            strata = survival_truth(sample.y)[2].astype(np.intp)
        plan = plan_folds(
            folds,
            len(sample),
            seed=seed,
            repeats=repeats,
            groups=sample.groups,
            strata=strata,
            X=sample.X,
            y=sample.y,
        )
        return cls(sample, outcome, plan, candidates, metrics, **keeping)

    def __post_init__(self) -> None:
        """Refuse, before anything is fitted, a metric that suits neither models nor folds."""
        for metric, _ in zip(self.metrics, self.outputs[0], strict=True):
            if self.is_pooled(metric) and is_biased_by_pooling(metric) and not self.is_rebalanced:
                raise InputError(
                    f"The {metric.label} cannot be computed on folds of one row, and pooling them "
                    "biases it downward. Use folds=10; or, for classes, "
                    "folds=RebalancedLeaveOneOut(); or another metric."
                )

    def __sizeof__(self) -> int:
        """joblib sends an argument to a Dask cluster once only if it is over 1,000 bytes."""
        return 1024 + self.sample.y.nbytes

    def __getstate__(self) -> dict[str, Any]:
        """Workers have no use for the long list of held-out rows."""
        return {name: value for name, value in vars(self).items() if name != "held_out"}

    @cached_property
    def outputs(self) -> list[list[Output]]:
        """What each metric needs, for each candidate."""
        return [
            [self.outcome.output_for(m, each) for m in self.metrics] for each in self.candidates
        ]

    @cached_property
    def held_out(self) -> tuple[Ints, Ints]:
        """The held-out rows of one split after another, and the split that each belongs to."""
        return self.plan.held_out()

    @cached_property
    def fold_sizes(self) -> Floats:
        rows, splits = self.held_out
        return np.bincount(splits, self.sample.weights_of(rows)).astype(float)

    @cached_property
    def holds_out_single_rows(self) -> bool:
        return len(self.held_out[0]) == self.plan.n_splits

    @cached_property
    def is_rebalanced(self) -> bool:
        """Whether every training set has the same class counts."""
        codes = self.outcome.codes
        if codes is None or self.plan.is_leave_one_out:
            return False
        counts = (np.bincount(codes[train]).tolist() for train, _ in self.plan.splits())
        first = next(counts)
        return all(each == first for each in counts)

    def is_pooled(self, metric: Metric) -> bool:
        """Whether the metric is scored once on all held-out rows, as no single row defines it."""
        return self.holds_out_single_rows and not metric.is_row_mean

    def score(self, metric: Metric, rows: Ints, answers: Answers, output: Output) -> float:
        truth, predictions = self.outcome.aligned(metric, rows, answers[output], output)
        return float(metric.score_many(truth, predictions, self.sample.weights_of(rows))[0])

    def score_all(self, candidate: int, rows: Ints, answers: Answers) -> list[float]:
        return [
            np.nan if len(rows) == 1 and not m.is_row_mean else self.score(m, rows, answers, output)
            for m, output in zip(self.metrics, self.outputs[candidate], strict=True)
        ]

    def trial(self, task: tuple[int, int]) -> Trial | Failure:
        """Fit one candidate on one split. A model's own error is returned, not raised."""
        candidate, split = task
        train, test = self.plan.split(split)
        train, needed = self.sample.counted(train), set(self.outputs[candidate])
        self._check_something_to_learn(split, train)
        model, X = None, self.sample.features(train)
        try:
            model = self.candidates[candidate].fit(self.sample, train, X)
            answers = self._ask(model, test, needed | {Output.PREDICTION})
            train_scores = [np.nan] * len(self.metrics)
            if self.train_score is not False:
                rows = self._training_rows_to_score(split, train)
                fitted = self._ask(model, rows, needed, X if rows is train else None)
                train_scores = self.score_all(candidate, rows, fitted)
            detail = self.describe(model) if self.describe else None
            return Trial(self.score_all(candidate, test, answers), train_scores, answers, detail)
        except Exception as error:
            if isinstance(error, InputError) and model is not None:
                raise  # It concerns the metric, and would be the same for every candidate.
            name, fold = self.candidates[candidate].name, self.plan.names[split]
            text = f"{type(error).__name__}: {' '.join(str(error).split())}"
            return Failure(name, fold, text, traceback.format_exc())

    def _check_something_to_learn(self, split: int, train: Ints) -> None:
        y = self.sample.y
        if len(train) > 1 and all((y[rows] == y[train[0]]).all() for rows in (train[:50], train)):
            raise InputError(
                f"y is {y[train[0]]} in every training row of fold {self.plan.names[split]}, so "
                "nothing can be learnt there. Use folds that spread the other values."
            )

    def _training_rows_to_score(self, split: int, train: Ints) -> Ints:
        """All of a small training set; of a large one, the next fold or else a random sample.

        With the next fold, each row is scored once as fitted and once as held out. The gap between
        the two means is then paired, and owes nothing to which rows were chosen.
        """
        if self.train_score or len(train) <= MOST_TRAINING_ROWS:
            return train
        if isinstance(plan := self.plan, Partition) and plan.n_rows >= 100 * plan.n_folds:
            following = split - split % plan.n_folds + (split + 1) % plan.n_folds
            if len(rows := self.sample.counted(plan.split(following)[1])):
                return rows
        return np.sort(generator(split).choice(train, MOST_TRAINING_ROWS, replace=False))

    def _ask(self, model: Any, rows: Ints, outputs: set[Output], X: Any = None) -> Answers:
        answers = {}
        for output in outputs:
            X = self.sample.features_again(rows, X)
            answers[output] = self.outcome.ask(model, X, output, len(rows))
        return answers
