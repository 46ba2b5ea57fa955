"""Which columns one model must solve on, and proof that it needed no others."""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Bools, Floats
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.column_store import ColumnStore

# A column is taken if it is forecast to come within this share of the fall in lambda.
_MARGIN = 0.4


class Checkpoint(NamedTuple):
    """Residuals (outputs, rows) with their exact standardized gradient (outputs, columns)."""

    lam: float
    residuals: Floats
    gradient: Floats


class Screen:
    """Gradients are computed in full only at checkpoints, one to a window of penalties."""

    def __init__(self, scaling: Scaling, model: int, weights: Floats, start: Checkpoint) -> None:
        self._scaling, self._model, self._penalty = scaling, model, scaling.problem.columns
        self._grouped = scaling.problem.family.grouped
        self._inverse_weights = np.divide(1, weights, out=np.zeros_like(weights), where=weights > 0)
        self.before = self.last = start

    def candidates(self, lambdas: Floats) -> Bools:
        """The columns whose gradient, on its present course, nears the penalty in this window."""
        before, last, least = self.before, self.last, float(lambdas[-1])
        gradient = last.gradient
        if last.lam < before.lam < np.inf:
            reach = min((last.lam - least) / (before.lam - last.lam), 1.5)
            gradient = gradient + reach * (gradient - before.gradient)
        fall = 1 - least / (min(last.lam, lambdas[0] / 0.95) or 1.0)
        threshold = self._penalty.l1 * (least * (1 - _MARGIN * min(fall, 0.3)))
        usable = self._scaling.scale[self._model] > 0
        return np.asarray(usable & (self._penalty.pull(gradient, self._grouped) >= threshold))

    def record(self, checkpoint: Checkpoint) -> None:
        self.before, self.last = self.last, checkpoint

    def _suspects(self, lambdas: Floats, residuals: Floats) -> Bools:
        """The columns that cannot be cleared from the last two checkpoints alone.

        Residuals r between them are their blend, linear in lambda, plus a small remainder e. The
        blend's gradient is the blend of theirs, and by Cauchy-Schwarz e adds at most |x| |e|.
        """
        before, last, penalty = self.before, self.last, self._penalty
        top = min(before.lam, lambdas[0] / 0.95)
        share = ((top - lambdas) / (top - last.lam))[:, None, None].astype(residuals.dtype)
        remainder = residuals - before.residuals - share * (last.residuals - before.residuals)
        sizes = np.sqrt((remainder.astype(float) ** 2 @ self._inverse_weights).max(axis=1))
        slack = float((sizes / lambdas).max())
        norm = self._scaling.norm
        if norm is not None or self._grouped or penalty.groups is not None:
            norms = np.broadcast_to(1.0 if norm is None else norm[self._model], last.gradient.shape)
            slack *= penalty.pull(norms, self._grouped)  # type: ignore[assignment]
        ends = [
            penalty.pull(end.gradient, self._grouped) / float(lam)
            for end, lam in ((before, top), (last, last.lam))
        ]
        return np.asarray(np.maximum(*ends) > penalty.l1 - slack)

    def review(self, store: ColumnStore, wanted: Bools, lambdas: Floats, residuals: Floats) -> int:
        """How many of these solutions stand. Columns that a later one missed join `wanted`."""
        scale, penalty = self._scaling.scale[self._model], self._penalty
        outside = ~wanted & (scale > 0)
        if not outside.any():
            return len(lambdas)
        suspects = np.flatnonzero(outside & self._suspects(lambdas, residuals))
        if not len(suspects):
            return len(lambdas)
        lines = store.lines(suspects, self._scaling.mean[self._model])
        products = (lines @ residuals.reshape(-1, store.height).T).T * scale[suspects]
        pull = penalty.pull(products.reshape(*residuals.shape[:2], -1), self._grouped, suspects)
        pull /= lambdas[:, None] * penalty.l1[suspects]
        wrong = (pull > 1).any(axis=1)
        if not wrong.any():
            return len(lambdas)
        wanted[suspects[pull.max(axis=0) > 0.97]] = True
        return int(wrong.argmax())
