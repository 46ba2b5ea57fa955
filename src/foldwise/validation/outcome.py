"""What each metric needs of a model, and the outcome in the form that it is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.errors import InputError
from foldwise.folds.labels import encode
from foldwise.metrics import Metric, resolve_metric
from foldwise.validation.models import Candidate, classifies


class Output(Enum):
    """What a model can be asked for."""

    PREDICTION = auto()
    PROBABILITY = auto()
    DECISION = auto()


_CLASS_METRICS = ("deviance", "brier", "auc", "class", "accuracy")


@dataclass(frozen=True)
class Outcome:
    """`y` with its `classes` and each row's class code, if it has classes."""

    y: Array
    classes: Array | None = None
    codes: Ints | None = None

    @classmethod
    def of(cls, y: Array, candidates: Sequence[Candidate], metrics: Sequence[Metric]) -> "Outcome":
        by_model = y.dtype.kind not in "fiu" or any(classifies(c.template) for c in candidates)
        by_metric = [m for m in metrics if m.is_built_in and m.name in _CLASS_METRICS]
        if y.ndim > 1 or y.dtype.names or not (by_model or by_metric):
            return cls(y)
        classes, codes = encode(y, "y")
        if y.dtype.kind == "f" and len(classes) > 2 and (classes % 1).any():
            if by_model:
                raise InputError("y is continuous, but the model is a classifier. Use a regressor.")
            return cls(y)
        if (counts := np.bincount(codes)).min() < 2 and by_model:
            raise InputError(
                f"The class {classes.tolist()[counts.argmin()]!r} has 1 row, so it cannot be both "
                "trained on and held out. Merge it with another class, or drop that row."
            )
        return cls(y, classes, codes)

    def default_metric(self, candidates: Sequence[Candidate]) -> Metric:
        if self.classes is None:
            return resolve_metric("cindex" if self.y.dtype.names else "mse")
        probable = all(hasattr(each.template, "predict_proba") for each in candidates)
        return resolve_metric("deviance" if probable else "class")

    def output_for(self, metric: Metric, candidate: Candidate) -> Output:
        """What to ask the model for. Refuses a metric that suits neither it nor the outcome."""
        if not self._on_classes(metric):
            if metric.is_built_in and metric.name != "cindex" and self.y.dtype.kind not in "bfiu":
                raise InputError(
                    f"{metric.name!r} needs a numeric y. For classes, use one of: "
                    f"{', '.join(_CLASS_METRICS)}."
                )
            return Output.PREDICTION
        model, binary = candidate.template, self.classes is not None and len(self.classes) == 2
        if self.classes is None or not (binary or classifies(model) or metric.is_rate):
            raise InputError(
                f"{metric.name!r} scores classes, but {candidate.name} predicts numbers. "
                "Use mse, rmse, mae, r2 or a Metric of your own, or pass a classifier."
            )
        if metric.is_rate:
            return Output.PREDICTION
        ranks = metric.name == "auc" and hasattr(model, "decision_function")
        if hasattr(model, "predict_proba") and not (ranks and binary):
            return Output.PROBABILITY
        if ranks:
            return Output.DECISION
        if not classifies(model) and self._is_zero_one():
            return Output.PREDICTION  # A regression on 0 and 1 estimates the probability.
        raise InputError(
            f"{metric.name!r} needs probabilities, and {candidate.name} has no predict_proba. "
            "Use metric='class' or 'accuracy'."
        )

    def ask(self, model: Any, X: Any, output: Output, n_rows: int) -> Array:
        """One output of a fitted model, rows first. Two classes give the second one's column."""
        if output is Output.PREDICTION:
            answer = np.asarray(model.predict(X))
            answer = answer[:, 0] if answer.shape == (n_rows, 1) else answer
        else:
            answer = self._by_class(model, X, output)
        if answer.shape[:1] != (n_rows,):
            raise ValueError(f"the predictions for {n_rows} rows have shape {answer.shape}")
        if answer.dtype.kind == "f" and not np.isfinite(answer).all():
            raise ValueError("the predictions include NaN or infinity")
        return answer

    def aligned(self, metric: Metric, rows: Ints, answer: Array, output: Output) -> tuple[Any, Any]:
        """The truth and the predictions of one candidate, in the shapes that metrics take."""
        if not metric.is_built_in:
            return self.y[rows].T, answer.T[None]
        if metric.name == "cindex":
            return survival_truth(self.y[rows]), answer[None]
        if self.codes is None or not self._on_classes(metric):
            truth = self.y[rows].astype(float)
            if answer.shape != truth.shape:
                raise ValueError(f"y has shape {truth.shape}, but the predictions {answer.shape}")
            return truth.T, answer.T[None].astype(float)
        if output is Output.PREDICTION:
            answer = self._as_probabilities(answer)
        return self._indicators(self.codes[rows]).T, answer.T[None].astype(float)

    def _on_classes(self, metric: Metric) -> bool:
        return metric.name in _CLASS_METRICS if metric.is_built_in else metric.probabilities

    def _is_zero_one(self) -> bool:
        return self.classes is not None and self.classes.tolist() == [0, 1]

    def _indicators(self, codes: Ints) -> Floats:
        assert self.classes is not None
        n_classes = len(self.classes)
        return (codes if n_classes == 2 else codes[:, None] == np.arange(n_classes)).astype(float)

    def _codes_of(self, labels: Any) -> Ints:
        assert self.classes is not None
        position = {label: code for code, label in enumerate(self.classes.tolist())}
        distinct, codes = encode(np.asarray(labels), "A predicted class")
        for label in distinct.tolist():
            if label not in position:
                raise ValueError(f"the prediction {label!r} is not one of the classes of y")
        return np.array([position[label] for label in distinct.tolist()])[codes]

    def _as_probabilities(self, predicted: Array) -> Floats:
        if self._is_zero_one() and predicted.dtype.kind in "bfiu":
            return predicted.astype(float)
        return self._indicators(self._codes_of(predicted))

    def _by_class(self, model: Any, X: Any, output: Output) -> Floats:
        """A column for every class, including any that the training rows lacked."""
        assert self.classes is not None
        is_decision = output is Output.DECISION
        given = np.asarray(model.decision_function(X) if is_decision else model.predict_proba(X))
        if given.ndim == 1:
            given = np.column_stack([-given if is_decision else 1 - given, given])
        columns = np.full((len(given), len(self.classes)), given.min() if is_decision else 0.0)
        columns[:, self._codes_of(getattr(model, "classes_", self.classes))] = given
        return columns[:, 1] if len(self.classes) == 2 else columns


def survival_truth(y: Array) -> Floats:
    """Start, stop, event and stratum, from ([start,] time, event) or a record of (event, time)."""
    columns = [y[name] for name in reversed(y.dtype.names)] if y.dtype.names else list(y.T)
    if len(columns) not in (2, 3) or np.ndim(columns[0]) != 1 or set(columns[-1]) - {0, 1}:
        raise InputError(
            "The C-index needs y with the columns (time, event) or (start, stop, event), "
            "where event is 0 or 1. Give those, or choose another metric."
        )
    start = columns[0] if len(columns) == 3 else np.full(len(y), -np.inf)
    return np.array([start, *columns[-2:], np.zeros(len(y))], dtype=float)
