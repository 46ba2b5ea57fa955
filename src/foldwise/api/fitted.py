"""Models that still have their data, and so can be solved at any penalty."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from foldwise.api import summary
from foldwise.api.assessment import HeldOut
from foldwise.api.dataset import Dataset
from foldwise.api.influence import explain_dominant_fold, find_extreme_value
from foldwise.api.model import GLM, At, Point
from foldwise.api.survival import Baseline
from foldwise.api.tuning import Candidate, Tuning, best_candidate, compare_candidates
from foldwise.arrays import Array, Floats, Ints
from foldwise.curve import Curve, Finding
from foldwise.errors import InputError
from foldwise.files import PathLike, check_outputs
from foldwise.folds import FoldPlan
from foldwise.glm import Path, PathValidation
from foldwise.glm.families import Cox
from foldwise.metrics import METRICS
from foldwise.validation.trap import leave_one_out_finding

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from foldwise.validation.criteria import Criteria


class FittedGLM(GLM):
    """What `glm_path` returns. It refers to the data that it was given, and does not copy it."""

    _unrelaxed_curve: Curve | None = None

    def __init__(self, data: Dataset, solved: PathValidation) -> None:
        self.data, self.solved = data, solved
        self.schema, self.n_rows, self.notes = data.schema, data.n_rows, data.sample.notes
        self.lambdas, self.gammas = solved.lambdas, solved.gammas
        self.l1_ratio = solved.problem.penalty.l1_ratio
        self.has_column_groups = solved.problem.penalty.groups is not None

    @property
    def rows(self) -> Ints:
        """The positions of the rows that were used; a frame's rows with no target were not."""
        return self.data.positions

    @property
    def converged(self) -> Array:
        """For each penalty, whether the solver met its tolerance."""
        return self.solved.converged

    @property
    def column_means(self) -> Floats:
        return np.asarray(self.solved.fill)

    @property
    def column_sds(self) -> Floats:
        return np.asarray(self.solved.scales)

    def path(self, gamma: float = 1.0) -> Path:
        return self.solved.path(gamma)

    def criteria(self) -> "Criteria":
        """AIC, BIC and adjusted R-squared along the penalized path, beside the curve if any."""
        from foldwise.validation.criteria import path_criteria

        return path_criteria(self.solved, self._unrelaxed_curve)

    def save(self, path: PathLike) -> None:
        check_outputs([path], self.data.files)
        super().save(path)

    def baseline(self, point: Point) -> Baseline:
        assert isinstance(self.family, Cox)
        rows, eta = self.data.rows, self.linear_predictor(self.data.sample, point)
        return list(self.family.baseline_hazard(rows.y, eta, rows.weights).values())

    def _solve(self, point: Point) -> tuple[Floats, Floats]:
        return self.solved.solve(point.penalty, point.gamma)

    def _held_out(self, point: Point) -> HeldOut:
        raise InputError("This path was not cross-validated. Pass a test set, or use cv_glm.")


class CrossValidatedGLM(FittedGLM):
    """What `cv_glm` returns: the path of the best l1_ratio, with its curve and its folds."""

    def __init__(
        self, data: Dataset, candidates: Sequence[Candidate], plan: FoldPlan, seed: int | None
    ) -> None:
        self._candidates, self._best = candidates, best_candidate(candidates)
        super().__init__(data, self._best.validation)
        self.plan, self._unrelaxed_curve = plan, self._best.curves_by_gamma[1.0]
        self.tuning = Tuning(
            replace(self._best.curve, fitter_findings=partial(_findings, data, self._best, plan)),
            self._best.gammas,
            self._best.gamma_1se,
            plan.description + ("" if seed is None else f" (seed {seed})"),
            compare_candidates(candidates, self._best) if len(candidates) > 1 else {},
        )

    @property
    def fold_ids(self) -> Array | None:
        """The fold of each row used, with one line per repeat. None if the splits overlap."""
        return self.plan.fold_ids

    @property
    def curves_by_l1_ratio(self) -> dict[float, Curve]:
        return {each.l1_ratio: each.curve for each in self._candidates}

    @property
    def curves_by_gamma(self) -> dict[float, Curve]:
        """The curve of each blend of a relaxed fit. `curve` follows the best at each penalty."""
        return self._best.curves_by_gamma

    def out_of_fold(self, at: At = "min", *, gamma: float | None = None) -> Floats:
        """Each used row's prediction by the model that held it out; NaN if none did.

        With repeats, the first axis runs over them.
        """
        point = self.point(at, gamma)
        eta = self.solved.out_of_fold(point.penalty, point.gamma)
        return self.by_row(self.family.mean(eta if len(eta) > 1 else eta[0]))

    def held_out(self, at: At = "min") -> HeldOut:
        """The out-of-fold rows in the solver's form, from which the diagnostics are drawn."""
        return self._held_out(self.point(at))

    def selection_frequency(self, at: At = "min") -> Floats:
        """For each predictor, the share of the folds' models that use it."""
        return np.asarray(self._fold_coefs(self.point(at)).any(axis=2).mean(axis=0))

    def coef_table(self, at: At = "min", *, gamma: float | None = None) -> summary.Coefficients:
        """The coefficients by name, with how often and how far the folds' models agree."""
        point = self.point(at, gamma)
        return summary.Coefficients.of(self, point, self._fold_coefs(point))

    def plot_diagnostics(self, at: At = "min") -> "Figure":
        """Draw the held-out predictions against the truth, in the ways that suit the family."""
        from foldwise.present.diagnostic_plots import plot_diagnostics

        return plot_diagnostics(self, at)

    def report(self, path: PathLike) -> None:
        """Write a self-contained HTML report."""
        from foldwise.present.glm_report import write_glm_report

        check_outputs([path], self.data.files)
        write_glm_report(self, path)

    def _fold_coefs(self, point: Point) -> Floats:
        return self.solved.fold_models(point.penalty, point.gamma)[1]

    def _held_out(self, point: Point) -> HeldOut:
        eta = self.solved.out_of_fold(point.penalty, point.gamma)
        if self.family.name == "cox":
            eta = eta - self._levels(point)
        return HeldOut.of_repeats(self.family, self.data.rows, eta)

    def _levels(self, point: Point) -> Floats:
        """Each fold's linear predictor at the mean row. With no intercept, it differs by fold."""
        plan, (rows, splits) = self.plan, self.plan.held_out()
        by_split = self._fold_coefs(point)[:, :, 0] @ self.column_means
        levels = np.zeros((plan.repeats, 1, self.n_rows))
        levels[splits * plan.repeats // plan.n_splits, 0, rows] = by_split[splits]
        return levels


def _findings(data: Dataset, best: Candidate, plan: FoldPlan) -> list[Finding]:
    findings = [*data.findings(), *best.validation.findings()]
    findings += explain_dominant_fold(data, best, plan) or find_extreme_value(data, best, plan)
    if plan.is_leave_one_out and data.schema.outcome.classes is not None:
        eta = best.validation.out_of_fold(best.curve.best, best.gammas[best.curve.best_index])
        rows = HeldOut.of_repeats(data.schema.outcome.family, data.rows, eta)
        findings += leave_one_out_finding(data.observed.labels[1], rows.score(METRICS["accuracy"]))
    return findings
