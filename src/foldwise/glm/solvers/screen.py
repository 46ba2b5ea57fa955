"""Which columns each model of a batch must solve on, and proof that it needed no others."""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.column_store import ColumnStore

# A column is taken if it is forecast to come within this share of the fall in lambda. A model that
# has missed one doubles the share for a while.
_MARGIN = 0.4


class Checkpoint(NamedTuple):
    """Residuals (models, outputs, rows), and the standardized gradient in every column."""

    lam: float
    residuals: Floats
    gradient: Floats


class Screen:
    """Gradients are computed in full only at checkpoints, one to a window of penalties."""

    def __init__(self, scaling: Scaling, models: slice, weights: Floats, start: Checkpoint) -> None:
        self._penalty, self._grouped = scaling.problem.columns, scaling.problem.family.grouped
        self._mean, self._scale = scaling.mean[models], scaling.scale[models]
        self._norm = None if scaling.norm is None else scaling.norm[models, None]
        self._usable, dtype = self._scale > 0, start.gradient.dtype
        self._l1 = self._penalty.l1.astype(dtype)
        self._inverse_weights = np.divide(1, weights, out=np.zeros_like(weights), where=weights > 0)
        self.before = self.last = start
        self._margin = np.full((len(weights), 1), _MARGIN)

    def candidates(self, lambdas: Floats) -> Bools:
        """The columns whose gradient, on its present course, nears the penalty in this window."""
        before, last, least = self.before, self.last, float(lambdas[-1])
        gradient = last.gradient
        if last.lam < before.lam < np.inf:
            gradient = gradient - before.gradient
            gradient *= min((last.lam - least) / (before.lam - last.lam), 1.5)
            gradient += last.gradient
        fall = 1 - least / (min(last.lam, float(lambdas[0]) / 0.95) or 1.0)
        threshold = self._l1 * (least * (1 - self._margin * min(fall, 0.3))).astype(self._l1.dtype)
        self._margin = np.maximum(0.9 * self._margin, _MARGIN)
        return np.asarray(self._usable & (self._penalty.pull(gradient, self._grouped) >= threshold))

    def record(self, checkpoint: Checkpoint) -> None:
        self.before, self.last = self.last, checkpoint

    def _suspects(self, lambdas: Floats, residuals: Floats) -> Bools:
        """The columns that cannot be cleared from the last two checkpoints alone.

        Residuals r between them are their blend, linear in lambda, plus a small remainder e. The
        blend's gradient is the blend of theirs, and by Cauchy-Schwarz e adds at most |x| |e|.
        """
        before, last, penalty = self.before, self.last, self._penalty
        top = min(before.lam, float(lambdas[0]) / 0.95)
        share = ((top - lambdas) / (top - last.lam)).astype(residuals.dtype).reshape(-1, 1, 1, 1)
        remainder = residuals - before.residuals - share * (last.residuals - before.residuals)
        sizes = np.sqrt(
            np.vecdot(np.square(remainder, dtype=float), self._inverse_weights).max(axis=2)
        )
        slack = (sizes / lambdas[:, None]).max(axis=0).astype(self._l1.dtype)[:, None]
        if self._norm is not None or self._grouped or penalty.groups is not None:
            norms = np.broadcast_to(1.0 if self._norm is None else self._norm, last.gradient.shape)
            slack = slack * penalty.pull(norms, self._grouped)
        reach, at_end = (penalty.pull(end.gradient, self._grouped) for end in (before, last))
        reach /= top
        at_end /= last.lam
        np.maximum(reach, at_end, out=reach)
        reach += slack
        return np.asarray(reach > self._l1)

    def review(
        self, store: ColumnStore, wanted: Bools, lambdas: Floats, residuals: Floats
    ) -> Bools:
        """Which models left out a column that they needed. Those columns join `wanted`."""
        wrong, outside, penalty = np.zeros(len(wanted), bool), self._usable & ~wanted, self._penalty
        if not outside.any():
            return wrong
        relative = residuals / lambdas.astype(residuals.dtype).reshape(-1, 1, 1, 1)
        for model, suspected in enumerate(outside & self._suspects(lambdas, residuals)):
            suspects = np.flatnonzero(suspected)
            if not len(suspects):
                continue
            products = store.some_products(suspects, relative[:, model], self._mean[model])
            products *= self._scale[model].take(suspects).astype(products.dtype)
            excess = penalty.pull(products, self._grouped, suspects).max(axis=0) / self._l1.take(
                suspects
            )
            wrong[model] = excess.max() > 1
            if wrong[model]:
                self._margin[model] = min(2 * self._margin[model, 0], 2)
                wanted[model, suspects[excess > 0.97]] = True
        return wrong
