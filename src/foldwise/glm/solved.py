"""A solved problem: its paths and fold scores, and the means to solve it at any other penalty."""

import zlib
from functools import cached_property, partial

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.curve import Finding
from foldwise.errors import InputError
from foldwise.folds import FoldPlan
from foldwise.glm import matrix
from foldwise.glm.families import Binomial, Family, Multinomial
from foldwise.glm.grid import checked_lambdas
from foldwise.glm.models import Models
from foldwise.glm.path import Path
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import FULL_FIT, Round
from foldwise.glm.rows import Rows
from foldwise.glm.scoring import score_rows
from foldwise.glm.tracer import GAMMAS, Fits, Tracer
from foldwise.metrics import resolve_metric
from foldwise.parallel import single_threaded_blas


def _fingerprint(problem: Problem) -> int:
    """A checksum of the data or, if they are large, of an even sample of them."""
    if not problem.shards.in_memory:
        return 0
    rows, checksum = problem.rows, 0
    X = rows.X.data[:, None] if matrix.is_sparse(rows.X) else rows.X
    for part in (X.T, rows.y, rows.weights, rows.offset):
        if part is not None:
            checksum = zlib.crc32(part[..., :: 1 + part.size // 2**15].tobytes("F"), checksum)
    return checksum


def _error_rate(rows: Rows, family: Family, model: tuple[Floats, Floats, Floats | None]) -> float:
    eta = matrix.linear_predictor(rows.X, *model, rows.offset)[None]
    return float(np.nansum(score_rows(family, resolve_metric("class"), rows.y, eta, rows.weights)))


class PathValidation:
    """What `cross_validate_path` and `fit_path` give. It holds the data, not a copy.

    `steps` are the positions, among all the penalties that the tracers solved, of those reported.
    """

    #: (gammas, splits, penalties), and the held-out weight of each split.
    fold_scores: Floats
    fold_weights: Floats
    #: (gammas, penalties) for a metric that single held-out rows cannot give.
    pooled_scores: Floats | None = None

    def __init__(
        self,
        tracers: list[Tracer],
        plan: FoldPlan | None,
        solved: Floats,
        steps: Ints,
        workers: int,
    ) -> None:
        lead = tracers[0]
        self.problem, self.plan, self.lambdas = lead.problem, plan, solved[steps]
        self._tracers, self._solved, self._steps, self._workers = tracers, solved, steps, workers
        self._fits, self._null_deviance = lead.full_fits(), lead.null_deviance
        self.gammas = GAMMAS if self._fits[1] is not None else GAMMAS[:1]
        self.converged: Bools = np.all([tracer.converged()[steps] for tracer in tracers], axis=0)
        self.scales, self.fill = lead.full_sd, lead.full_mean
        self._checksum = _fingerprint(self.problem)
        self._paths: dict[float, Path] = {}

    def _check_data(self) -> None:
        if _fingerprint(self.problem) != self._checksum:
            raise InputError(
                "The data were changed in place after the fit, and this needs them as they were. "
                "Fit again, or fit on a copy."
            )

    def _identified(self, models: Models) -> tuple[Floats, Floats]:
        intercepts, values = models.intercepts[0].copy(), models.coefs[0].copy()
        penalty, columns = self.problem.columns, models.columns
        open = np.isinf(penalty.lower[columns]) & np.isinf(penalty.upper[columns])
        plain = penalty.l1_ratio == 1 and penalty.groups is None
        self.problem.family.identify(
            intercepts, values, open & plain, open & penalty.unpenalised[columns]
        )
        return intercepts, values

    def path(self, gamma: float = 1.0) -> Path:
        if gamma not in self._paths:
            models = self._fits[0].blend(self._fits[1], gamma).at(self._steps)
            intercepts, values = self._identified(models)
            fit = (models.deviance, self._null_deviance) if gamma == 1 else (None, None)
            self._paths[gamma] = Path(
                self.lambdas, intercepts, self.problem.n_columns, models.columns, values, *fit
            )
        return self._paths[gamma]

    def _position(self, lam: float) -> int | None:
        checked_lambdas([lam])
        matches = np.flatnonzero(np.isclose(self.lambdas, lam, rtol=1e-12, atol=0))
        return int(matches[0]) if len(matches) else None

    def _solve_again(self, round: Round, lam: float, gamma: float) -> Fits:
        self._check_data()
        tracer = Tracer(self.problem, round, None, gamma != 1, self._workers, budget=0)
        with single_threaded_blas():
            tracer.extend(np.append(self._solved[self._solved > lam], lam))
        if not tracer.converged()[-1] and self._position(lam) is None:
            raise InputError(f"The fit at a penalty of {lam:g} did not converge. Use a larger one.")
        return tracer.latest

    def solve(self, lam: float, gamma: float = 1.0) -> tuple[Floats, Floats]:
        """The full fit's intercepts and coefficients (columns, outputs), never interpolated."""
        position, path = self._position(lam), self.path(gamma)
        if position is None:
            penalized, refit = self._solve_again(FULL_FIT, lam, gamma)
            models, position = penalized.blend(refit, gamma), 0
            intercepts, values = self._identified(models)
            path = Path(np.array([lam]), intercepts, self.problem.n_columns, models.columns, values)
        return path.intercepts[position].copy(), path.coef(position)

    def fold_models(self, lam: float, gamma: float = 1.0) -> tuple[Floats, Floats]:
        """Each split's intercepts, and its coefficients (splits, columns, outputs)."""
        position, intercepts, coefs = self._position(lam), [], []
        for tracer in self._tracers:
            kept = None if position is None else tracer.kept(int(self._steps[position]))
            penalized, refit = kept or self._solve_again(tracer.round, lam, gamma)
            models = penalized.blend(refit, gamma)
            intercepts.append(models.intercepts[1:, 0])
            coefs.append(models.on(np.arange(self.problem.n_columns))[1:, 0].swapaxes(1, 2))
        return np.concatenate(intercepts), np.concatenate(coefs)

    def out_of_fold(self, lam: float, gamma: float = 1.0) -> Floats:
        """eta (repeats, outputs, rows), each row's from the model that did not see it.

        A row that a repeat holds out more than once gets the mean; one never held out gets NaN.
        """
        rows, plan = self.problem.rows, self.plan
        if plan is None:
            raise InputError("This path was fitted without folds. Use cv_glm.")
        self._check_data()
        intercepts, coefs = self.fold_models(lam, gamma)
        total = np.zeros((plan.repeats, self.problem.n_outputs, len(rows)))
        times = np.zeros((plan.repeats, 1, len(rows)))
        for tracer in self._tracers:
            cells = tracer.round.cells(rows)
            for model, split in enumerate(tracer.round.splits, start=1):
                test = np.flatnonzero(tracer.round.test[model - 1][cells])
                fill = None if tracer.fills is None else tracer.fills[model]
                repeat, X = split * plan.repeats // plan.n_splits, matrix.take(rows.X, test, None)
                total[repeat][:, test] += matrix.predictors(
                    X, intercepts[split], coefs[split].T, fill
                )
                times[repeat][:, test] += 1
        eta: Floats = total / np.where(times > 0, times, np.nan)
        return eta if rows.offset is None else eta + rows.offset

    @cached_property
    def _separated(self) -> bool:
        """Whether some fit classifies every row correctly, with too few predictors for chance."""
        problem, path = self.problem, self.path()
        if not isinstance(problem.family, Binomial | Multinomial):
            return False
        modest = np.flatnonzero(path.n_predictors <= max(problem.n_rows / 10, 2))
        last = (
            len(path.lambdas) - 1
            if problem.n_columns < problem.n_rows / 2
            else modest.max(initial=0)
        )
        # A pass over streamed rows is not worth taking for a fit that leaves half the deviance.
        weak = path.deviance is not None and path.deviance[last] > self._null_deviance / 2
        if weak and not problem.shards.in_memory:
            return False
        model = path.intercepts[last], path.coef(last), self.fill if len(problem.missing) else None
        return not problem.shards.total(partial(_error_rate, family=problem.family, model=model))

    def findings(self) -> list[Finding]:
        findings = []
        if self._separated:
            message = (
                "The predictors separate the classes perfectly, so only the penalty keeps the "
                "coefficients finite and their sizes mean little. Check that no column gives away "
                "the class."
            )
            findings.append(Finding("separation", message))
        if not self.converged.all():
            findings.append(Finding("not_converged", self.convergence_message()))
        return findings

    def convergence_message(self) -> str:
        failed = self.lambdas[~self.converged]
        return (
            f"The solver reached its iteration limit at {len(failed)} of the {len(self.lambdas)} "
            f"penalties, the largest being {failed[0]:.4g}. None of them can be chosen."
        )
