"""What every penalized GLM can do, whether it was just fitted or loaded from a file."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from foldwise.api import summary
from foldwise.api.assessment import Confusion, HeldOut, Roc, Score
from foldwise.api.outcome import label_text
from foldwise.api.samples import Sample
from foldwise.api.schema import PREDICTION_ROLES, ROLES, Schema
from foldwise.api.survival import Baseline, Survival
from foldwise.api.tuning import Tuning
from foldwise.arrays import Floats, Ints
from foldwise.curve import Curve
from foldwise.display import Block, Displayed, to_frame
from foldwise.errors import InputError, unknown_name, warn
from foldwise.files import PathLike
from foldwise.glm import Path, linear_predictor
from foldwise.glm.families import Family
from foldwise.metrics import Metric, resolve_metric

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

At: TypeAlias = str | float


class Point(NamedTuple):
    """One model: a penalty, a blend, and the penalty's position on the grid if it is on it."""

    penalty: float
    gamma: float
    position: int | None


class GLM(Displayed):
    """A path of penalized models.

    `at` picks one of them: "min", "1se" or a penalty. A relaxed fit uses the blend that scored
    best at that penalty, unless `gamma` names another.
    """

    schema: Schema
    lambdas: Floats
    gammas: Sequence[float]
    l1_ratio: float
    has_column_groups: bool
    n_rows: int
    notes: Sequence[str]
    tuning: Tuning | None = None

    @abstractmethod
    def path(self, gamma: float = 1.0) -> Path:
        """The models on the grid."""

    @property
    @abstractmethod
    def column_means(self) -> Floats:
        """What stands in for a missing value in each column."""

    @property
    @abstractmethod
    def column_sds(self) -> Floats:
        """The SD of each column in the fit, by which coefficients can be compared."""

    @abstractmethod
    def baseline(self, point: Point) -> Baseline:
        """The baseline hazard of a Cox model."""

    @abstractmethod
    def _solve(self, point: Point) -> tuple[Floats, Floats]:
        """The intercepts and coefficients at a point that is off the grid."""

    @abstractmethod
    def _held_out(self, point: Point) -> HeldOut:
        """The rows of the fit, each predicted by a model that did not see it."""

    @property
    def family(self) -> Family:
        return self.schema.outcome.family

    @property
    def feature_names(self) -> list[str]:
        return self.schema.feature_names

    @property
    def classes(self) -> list[Any] | None:
        """The classes, in the order of the probabilities. Of two, the second is predicted."""
        classes = self.schema.outcome.classes
        return None if classes is None else list(classes)

    @property
    def n_predictors(self) -> Ints:
        """The number of predictors in use at each penalty."""
        return self.path().n_predictors

    @property
    def curve(self) -> Curve:
        """The cross-validated score at each penalty."""
        if self.tuning is None:
            raise AttributeError("This path was not cross-validated. Use cv_glm for a curve.")
        return self.tuning.curve

    @property
    def lambda_min(self) -> float:
        """The penalty with the best mean score."""
        return float(self.curve.best)

    @property
    def lambda_1se(self) -> float:
        """The largest penalty whose mean score is within one SE of the best."""
        return float(self.curve.one_se)

    @property
    def gamma_min(self) -> float:
        """The blend at `lambda_min`: 1 is the penalized fit, 0 the unpenalized refit."""
        return self.point("min").gamma

    @property
    def gamma_1se(self) -> float:
        """The blend at `lambda_1se`."""
        return self.point("1se").gamma

    def point(self, at: At = "min", gamma: float | None = None) -> Point:
        """The model that `at` and `gamma` mean."""
        if isinstance(at, str):
            nearest = self._chosen(at)
            if at == "1se" and gamma is None and self.tuning is not None:
                gamma = self.tuning.gamma_1se
            at = float(self.lambdas[nearest])
        elif isinstance(at, Real) and 0 <= at < math.inf:
            nearest = int(np.abs(self.lambdas - at).argmin())
        else:
            raise InputError(f"at={at!r} is not 'min', '1se' or one penalty of 0 or more.")
        if gamma is None:
            gamma = 1.0 if self.tuning is None else float(self.tuning.gammas[nearest])
        elif gamma not in self.gammas:
            offered = ", ".join(f"{each:g}" for each in self.gammas)
            raise InputError(
                f"gamma={gamma!r} was not fitted; relax=True fits five. Use {offered}."
            )
        if math.isclose(at, self.lambdas[nearest], rel_tol=1e-12):
            return Point(float(self.lambdas[nearest]), gamma, nearest)
        return Point(float(at), gamma, None)

    def parameters(self, point: Point) -> tuple[Floats, Floats]:
        """The intercepts, one per output, and the coefficients, columns by outputs."""
        if point.position is None:
            return self._solve(point)
        path = self.path(point.gamma)
        return path.intercepts[point.position].copy(), path.coef(point.position)

    def coef(self, at: At = "min", *, gamma: float | None = None) -> Floats:
        """One per feature name, in original units; a column per output if there are several."""
        coef = self.parameters(self.point(at, gamma))[1]
        return coef if self.schema.outcome.outputs else coef[:, 0]

    def intercept(self, at: At = "min", *, gamma: float | None = None) -> Any:
        """A number, or one for each output."""
        intercept = self.parameters(self.point(at, gamma))[0]
        return intercept if self.schema.outcome.outputs else float(intercept[0])

    def exp_coef(self, at: At = "min", *, gamma: float | None = None) -> Floats:
        """The odds ratios, relativities or hazard ratios for one unit of each predictor."""
        if self.family.effect_name is None:
            raise InputError(
                f"Exponentiated coefficients mean nothing under the {self.family.link_name} link "
                f"of the {self.family.name} family. Use coef()."
            )
        with np.errstate(over="ignore"):
            return np.exp(self.coef(at, gamma=gamma))

    def coef_table(self, at: At = "min", *, gamma: float | None = None) -> summary.Coefficients:
        """The coefficients by name, with their exponentials where those have a meaning."""
        return summary.Coefficients.of(self, self.point(at, gamma))

    def predict(
        self,
        X: Any,
        at: At = "min",
        offset: Any = None,
        exposure: Any = None,
        *,
        gamma: float | None = None,
        scale: str = "response",
    ) -> Any:
        """The mean, the probability of the second class or of each class, or the relative risk.

        A frame's columns are matched by name, and supply the offset or exposure if they did in
        the fit. `scale` may also be "link" for the linear predictor, or "class".
        """
        if scale not in ("response", "link", "class"):
            raise unknown_name("scale", scale, ("response", "link", "class"))
        sample = self.schema.sample(X, offset=offset, exposure=exposure)
        for note in sample.notes:
            warn(note)
        eta = self.linear_predictor(sample, self.point(at, gamma))
        if scale == "class":
            assigned = eta.argmax(axis=0) if len(eta) > 1 else (eta[0] > 0).astype(int)
            return np.array(self._class_labels())[assigned]
        return self.by_row(eta if scale == "link" else self.family.mean(eta))

    def score(
        self, X: Any, y: Any = None, at: At = "min", *, metric: Any = None, **per_row: Any
    ) -> Score:
        """The score on a test set, with its SE. Without `y`, the frame holds the response.

        `per_row` may give `weights`, `offset`, `exposure`, `trials` and `strata`.
        """
        scorer = self.scorer(metric)
        return Score.of(self._test_rows(X, y, at, per_row), scorer)

    def confusion(
        self,
        X: Any = None,
        y: Any = None,
        at: At = "min",
        *,
        threshold: float = 0.5,
        **per_row: Any,
    ) -> Confusion:
        """Actual against predicted classes on a test set or, with none, on the held-out folds."""
        names = [label_text(label) for label in self._class_labels()]
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold is {threshold}. Give a probability, from 0 to 1.")
        return Confusion.of(self._test_rows(X, y, at, per_row), names, threshold)

    def roc(self, X: Any = None, y: Any = None, at: At = "min", **per_row: Any) -> Roc:
        """The ROC curve of two classes on a test set or, with none, on the held-out folds."""
        if self.family.name != "binomial":
            raise InputError(f"A ROC curve needs a binomial model, not a {self.family.name} one.")
        rows = self._test_rows(X, y, at, per_row)
        return Roc.of(rows.y[0], rows.predictions[0], rows.weights, pooled=X is None)

    def survival(
        self, X: Any, times: Any = None, at: At = "min", *, strata: Any = None, **per_row: Any
    ) -> Survival:
        """Each row's chance of having had no event by `times`, by default every event time."""
        if self.family.name != "cox":
            raise InputError(f"Survival curves need a Cox model, not a {self.family.name} one.")
        point = self.point(at)
        sample = self.schema.sample(X, **_with_defaults(per_row, PREDICTION_ROLES), strata=strata)
        eta = self.linear_predictor(sample, point)[0]
        codes = self.schema.outcome.stratum_codes(sample.roles.get("strata"), len(eta))
        return Survival.of(self.baseline(point), eta, codes, times)

    def plot_path(self, ax: "Axes | None" = None, *, output: int = 0) -> "Axes":
        """Draw each coefficient against the penalty, for one output if there are several."""
        from foldwise.present.path_plot import plot_path

        return plot_path(self, ax, output)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `foldwise.load`. It holds none of the predictors' rows."""
        from foldwise.api.saved import save

        save(self, path)

    def to_frame(self) -> "pl.DataFrame":
        """One row per penalty."""
        return to_frame(summary.by_penalty(self))

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON, for other programs to read. To keep the model, use `save`."""
        return summary.as_json(self)

    def blocks(self) -> list[Block]:
        return summary.blocks(self)

    def linear_predictor(self, sample: Sample, point: Point) -> Floats:
        """One line per output, the offset included."""
        fill = self.column_means if self.schema.imputes else None
        offset = sample.offset(self.schema.outcome)
        return linear_predictor(sample.X, *self.parameters(point), fill=fill, offset=offset)

    def by_row(self, lines: Floats) -> Floats:
        """From one line per output to what users expect: a vector, or a column per output."""
        return lines.swapaxes(-1, -2) if self.schema.outcome.outputs else lines[..., 0, :]

    def _chosen(self, at: str) -> int:
        if at not in ("min", "1se"):
            raise InputError(f"at={at!r} is not 'min', '1se' or a penalty (a number).")
        if self.tuning is not None:
            return self.curve.best_index if at == "min" else self.curve.one_se_index
        if len(self.lambdas) > 1:
            raise InputError(
                f"This path was not cross-validated, so it has no {at!r} choice. "
                "Give a penalty as at=, or use cv_glm."
            )
        return 0

    def _class_labels(self) -> Sequence[Any]:
        if self.family.name not in ("binomial", "multinomial"):
            raise InputError(f"A {self.family.name} model has no classes. Fit a binomial one.")
        return self.classes or self.schema.outcome.outputs or [0, 1]

    def scorer(self, metric: str | Metric | None) -> Metric:
        """The metric for a test set: the one asked for, or else the one that chose the penalty."""
        own = self.family.default_metric if self.tuning is None else self.curve.metric
        # A Cox deviance grows with the size of the risk sets, so test sets could not be compared.
        is_cox_deviance = self.family.name == "cox" and resolve_metric(own).name == "deviance"
        scorer = resolve_metric(metric or ("cindex" if is_cox_deviance else own))
        if scorer.is_built_in and scorer.name not in self.family.metrics:
            raise unknown_name(f"{self.family.name} metric", scorer.name, self.family.metrics)
        return scorer

    def _test_rows(self, X: Any, y: Any, at: At, per_row: dict[str, Any]) -> HeldOut:
        point = self.point(at, per_row.pop("gamma", None))
        if X is None:
            return self._held_out(point)
        sample, observed = self.schema.labelled(X, y, **_with_defaults(per_row, ROLES))
        rows = sample.rows(self.schema.outcome, observed)
        return HeldOut.checked(
            self.family, rows, self.linear_predictor(sample, point), sample.place
        )


def _with_defaults(given: dict[str, Any], roles: Sequence[str]) -> dict[str, Any]:
    for name in given.keys() - roles:
        raise unknown_name("option", name, roles)
    return dict.fromkeys(roles) | given
