"""What every strategy offers: the models of one round, a few penalties at a time."""

import copy
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm.models import Models
from foldwise.glm.moments import CellTotals, Origin
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import Round
from foldwise.glm.scaling import Scaling
from foldwise.glm.twins import drop_twins

# Errors are measured against the residual deviance, down to this share of the starting deviance.
LEAST_DEVIANCE = 1e-6
MAX_NEWTON_STEPS = 200
# For folds whose held-out rows, far along some column, magnify errors that training barely feels.
LEVERED_TOL = 1e-5
# Nearly every fold of rare columns is levered, but over this many rows the errors average out.
ROWS_TO_AVERAGE = 2000

# glibc returns freed memory to the system unless it has seen a larger block freed, and faulting
# each temporary array back in can take a third of a fit. This block is never touched.
np.empty(2**25 - 2**16, np.uint8)


def allowance(iteration: int) -> float:
    """How many times the modelled rise in slope a step may meet and still be taken.

    A proximal Newton step starts down a slope at least as steep as that rise. Up to 1, the slope is
    still downhill at its end, so the objective has fallen for certain. Up to 2 it has fallen if the
    loss is near quadratic, which is assumed until progress proves slow.
    """
    return 1.6 if iteration < 30 else 1.0


def onward(before: float, last: float, lambdas: Floats) -> Floats:
    """Each step in lambda as a multiple of the step before; 0 where that is no guide."""
    with np.errstate(all="ignore"):
        steps = np.diff(np.concatenate([[before, last], lambdas]))
        ratios = steps[1:] / steps[:-1]
    return np.where((ratios > 0) & (ratios < 2), ratios, 0.0)


class Solver(ABC):
    """Follows the path of every model in a round, each solution starting the next."""

    scaling: Scaling
    #: How many penalties it would like at once.
    window: int

    def __init__(self, problem: Problem, round: Round, workers: int) -> None:
        self.problem, self.round, self.workers = problem, round, workers
        threads = workers if problem.shards.in_memory else 1
        self.origin = Origin(
            problem.family, problem.centre, problem.missing, problem.response_centre, round, threads
        )

    def _standardize(self, cells: CellTotals, sums: tuple[Floats, Floats, Floats]) -> None:
        self.scaling = Scaling(self.problem, self.round, cells, sums)
        drop_twins(self.scaling, self.origin)

    @abstractmethod
    def restart(self) -> None:
        """Go back to the intercepts alone, with a state that is shared with no other solver."""

    @abstractmethod
    def advance(self, lambdas: Floats, tol: Floats, supports: Bools | None = None) -> Models:
        """Solve each model to its own `tol` at each penalty.

        With `supports` (models, penalties, columns), only those columns may be used.
        """

    @abstractmethod
    def gradient(self) -> Floats:
        """The standardized gradient (outputs, columns) at model 0's last solution."""

    def squared_errors(self, models: Models) -> Floats | None:
        """Held-out sums of squared errors (splits, penalties), if they can be had without rows."""
        return None

    def fork(self) -> Self:
        """A second solver on the same prepared rows."""
        twin = copy.copy(self)
        twin.restart()
        return twin

    def _single_precision_suffices(self, size: float, deviance: float, least: float) -> bool:
        """Whether float32 rounding is far below the tolerance.

        `size` is the linear predictor's squared Hessian norm, and `least` the next penalty. With
        next to no penalty, nothing hides the directions that only float64 can resolve.
        """
        problem = self.problem
        worthwhile = problem.n_rows * problem.n_columns * problem.n_outputs > 2**17
        precise = 1e-13 * size < problem.tol() ** 2 * deviance and least**2 > 1e-13 * deviance
        return worthwhile and precise and self.scaling.moderate and problem.centred

    def _in_original_units(
        self, columns: Ints, slopes: Floats, intercepts: Floats
    ) -> tuple[Floats, Floats]:
        """From coefficients of the shared design, those of X and y."""
        problem = self.problem
        if problem.columns.limited:  # Undoing the scaling can overstep a limit by rounding.
            slopes = slopes.clip(problem.columns.lower[columns], problem.columns.upper[columns])
        if not problem.intercept:
            return slopes, np.zeros_like(intercepts)
        return slopes, intercepts + problem.response_centre - slopes @ problem.centre[columns]
