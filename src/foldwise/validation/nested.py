"""The honest score of a tuned model: the tuning is redone inside every training set."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from foldwise.curve import Finding
from foldwise.curve.axis import show
from foldwise.display import Block, Paragraph, count, listing, number
from foldwise.errors import InputError, warn
from foldwise.folds import TimeSeriesSplit
from foldwise.metrics import Metric
from foldwise.validation.contest import curve_of
from foldwise.validation.experiment import Experiment, Failure, MetricLike
from foldwise.validation.findings import failed_fits
from foldwise.validation.models import Candidate, final_step
from foldwise.validation.nested_interval import NestedInterval, check_interval, nested_interval
from foldwise.validation.result import Validation, validate_all
from foldwise.validation.running import run
from foldwise.validation.sample import Sample, gather
from foldwise.validation.tuning import Grid, Simpler, Tuning

# Where models that tune themselves keep their choice.
_CHOICES = ("best_params_", "lambda_", "alpha_", "C_")


@dataclass(frozen=True, eq=False, repr=False)
class NestedValidation(Validation):
    """A `Validation` of the whole tuning procedure, with what it chose in each fold."""

    interval: NestedInterval | None = None

    @property
    def chosen(self) -> list[Any]:
        """The value chosen in each outer fold; None where the model does not say."""
        details = self.record.details
        return [details[i][0] if i in details else None for i in range(len(self.fold_scores))]

    @property
    def inner_failures(self) -> list[Failure]:
        """Fits that failed within the tuning. Their values were passed over there."""
        names = self.experiment.plan.names
        return [
            replace(failure, fold=f"{failure.fold} inside fold {names[split]}")
            for split, (_, failures) in self.record.details.items()
            for failure in failures
        ]

    @cached_property
    def findings(self) -> list[Finding]:
        return failed_fits(self.inner_failures) + super().findings

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"interval": self.interval and asdict(self.interval)}

    def score_blocks(self) -> list[Block]:
        blocks = super().score_blocks()
        tally = Counter(show(each) for each in self.chosen if each is not None).most_common()
        if tally:
            choices = listing([f"{value} ({count(n, 'fold')})" for value, n in tally])
            blocks.append(Paragraph(f"Tuned afresh in each training set, it chose {choices}."))
        if interval := self.interval:
            text = (
                f"Nested {number(100 * interval.level)}% interval for the "
                f"{self.experiment.metrics[0].label} on new data: {number(interval.low)} to "
                f"{number(interval.high)}, around {number(interval.estimate)}."
            )
            blocks.append(Paragraph(text))
        return blocks


@dataclass
class _Search:
    """A model whose `fit` cross-validates the candidates and keeps the chosen one."""

    candidates: Sequence[Candidate]
    grid: Grid
    metric: Metric
    folds: Any
    at: str
    seed: int

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "_Search":
        sample = Sample(X, y, sample_weight, groups)
        experiment = Experiment.design(
            self.candidates,
            sample,
            self.metric,
            self.folds,
            seed=self.seed,
            repeats=1,
            train_score=False,
        )
        records = run(experiment, n_jobs=1, progress=False)
        results = [Validation(experiment, record, i) for i, record in enumerate(records)]
        tuning = Tuning(curve_of(results, self.grid.values, self.grid.axis), results)
        self.failures_ = tuning.failures
        self.chosen_ = self.grid.values[tuning.result(self.at).candidate]
        self.model_ = tuning.refit(self.at)
        if hasattr(self.model_, "classes_"):
            self.classes_ = self.model_.classes_
        return self

    def _all_have(self, method: str) -> bool:
        return all(hasattr(each.template, method) for each in self.candidates)

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)

    @available_if(lambda self: self._all_have("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(X)

    @available_if(lambda self: self._all_have("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.model_.decision_function(X)


def _choice(model: Any) -> tuple[Any, list[Failure]]:
    """What a fitted model chose, and the inner fits that failed on the way."""
    if isinstance(model, _Search):
        return model.chosen_, model.failures_
    last = final_step(model)
    choice = next((getattr(last, name) for name in _CHOICES if hasattr(last, name)), None)
    return choice.item() if isinstance(choice, np.ndarray) and choice.size == 1 else choice, []


def nested_cv(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    param: str | None = None,
    values: Iterable[Any] | None = None,
    simpler: Simpler = None,
    at: str = "best",
    inner_folds: Any = 5,
    interval: bool = False,
    level: float = 0.95,
    folds: Any = None,
    metric: MetricLike | Sequence[MetricLike] | None = None,
    seed: int = 0,
    repeats: int | None = None,
    groups: Any = None,
    weights: Any = None,
    train_score: bool | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> NestedValidation:
    """Score a model together with its tuning, which sees only the training rows of each fold.

    Pass a model that tunes itself, such as `GridSearchCV` or `GLMRegressorCV`; or `param` and
    `values` as for `tune`, which are then searched on `inner_folds` that keep the same groups, or
    the same order of time. `interval=True` adds an interval for the error on new data, at the cost
    of K(K+1)/2 fits per repeat. `folds` and `repeats` default to 10 and 1, or with the interval to
    5 and 25. The other options are those of `cross_validate`.
    """
    if (param is None) != (values is None):
        raise InputError("param and values go together. Give both, or a model that tunes itself.")
    folds = (5 if interval else 10) if folds is None else folds
    if repeats is None:
        repeats = 25 if interval and isinstance(folds, Number) else 1
    sample, folds = gather(X, y, weights, groups, folds)
    model, grid = Candidate.of(estimator, sample, seed), None
    if param is not None and values is not None:
        grid = Grid.of(param, values, simpler, log=False)
        grid.check_choice(at)
    candidates = grid.candidates(estimator, sample, seed) if grid else [model]
    experiment = Experiment.design(
        candidates,
        sample,
        metric,
        folds,
        seed=seed,
        repeats=repeats,
        train_score=train_score,
        describe=_choice,
    )
    if grid:
        inner = _inner_scheme(inner_folds, folds)
        search = _Search(candidates, grid, experiment.metrics[0], inner, at, seed)
        tuned = Candidate.of(search, sample, seed, f"{model.name} with tuned {param}")
        experiment = replace(experiment, candidates=[tuned])
    if interval:
        check_interval(experiment, level)
    outer = validate_all(experiment, n_jobs, progress)[0]
    found = nested_interval(outer, level, n_jobs, progress) if interval else None
    result = NestedValidation(experiment, outer.record, interval=found)
    for finding in failed_fits(result.inner_failures):
        warn(finding.message)
    return result


def _inner_scheme(inner_folds: Any, folds: Any) -> Any:
    if not (isinstance(inner_folds, Number | str) or hasattr(inner_folds, "split")):
        raise InputError(
            "Each training set has different rows, so inner_folds cannot list them. "
            "Give a count, 'loo' or a splitter."
        )
    if type(folds).__name__ == "TimeSeriesSplit" and isinstance(inner_folds, int):
        return TimeSeriesSplit(inner_folds, gap=folds.gap)
    return inner_folds
