"""The Hessians that steer a lockstep fit: where they are taken, how often, and who shares them.

The folds' fits are close to the full one, so their Hessians are sums of cell Hessians taken there.
A fold on which that converges slowly, as near separation, gets one of its own for a while.
"""

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.rounds import Round
from foldwise.glm.scaling import Scaling
from foldwise.glm.solvers.quadratics import Quadratics
from foldwise.parallel import thread_map

_NONE = -1
_WINDOWS_ALONE = 3


class SharedHessians:
    """`slots` says at which point of its window each model wants a Hessian from the next pass."""

    def __init__(self, scaling: Scaling, round: Round, workers: int) -> None:
        self._scaling, self._round, self._workers = scaling, round, workers
        self._family = scaling.problem.family
        self._windows_alone = np.where(scaling.atypical, np.inf, 0.0)
        self.slots: Ints = np.where(scaling.atypical, 0, _NONE)
        self.slots[0] = 0
        self._points_since = self._points_in_one_pass = 0.0
        #: Whether the shared Hessian was taken within this window.
        self.fresh = False

    def requests(self, open: Bools) -> list[tuple[int, int | None]]:
        """The `hessians` of a `Request` whose points are the `open` ones."""
        self._points_since += int(open.sum())
        point_of = (np.cumsum(open) - 1).reshape(open.shape).tolist()
        cells = range(self._round.n_cells) if self._family.separable else [None]
        return [
            (point_of[model][slot], cell)
            for model, slot in enumerate(self.slots.tolist())
            if slot != _NONE
            for cell in ([None] if model else cells)
        ]

    def adopt(self, products: Floats, accepted: Bools, quadratics: Quadratics) -> None:
        """Take up the Hessians of a pass, except those from points that overshot."""
        round, weight = self._round, self._scaling.weight
        sound = accepted[np.arange(round.n_models), self.slots]
        owners = (np.flatnonzero(self.slots[1:] != _NONE) + 1).tolist()
        cells, own = np.split(products, [len(products) - len(owners)])
        updates = [(m, line[None]) for m, line in zip(owners, own, strict=True) if sound[m]]
        if len(cells) and sound[0]:
            shares = round.train * (weight[0] / weight)[:, None]
            shares = shares if self._family.separable else np.ones((round.n_models, 1))
            sums = shares.astype(cells.dtype) @ cells.reshape(len(cells), -1)
            sums, sharing = sums.reshape(-1, *cells.shape[1:]), self._windows_alone <= 0
            runs = matrix.spans(len(sums), 2**18 // sums[0].size if sharing.all() else 1)
            updates += [(run.start, sums[run]) for run in runs if sharing[run.start]]
            self.fresh = True

        def update(task: tuple[int, Floats]) -> None:
            models = slice(task[0], task[0] + len(task[1]))
            self._scaling.hessians_from_shared(task[1], models, quadratics.hessians)
            quadratics.hessians_changed(models)

        thread_map(update, updates, self._workers if quadratics.size > 128 else 1)

    def expire(self) -> None:
        self._points_since = np.inf

    def plan_window(self, n_slots: int) -> None:
        """Refresh in the middle of the window, once the passes have cost half as much as that."""
        problem = self._scaling.problem
        size = problem.n_outputs * (problem.n_columns + 1)
        # In multiply-adds of a matrix product; elementwise work is far slower for each value.
        point = 2 * problem.n_rows * (size + 32 * problem.n_outputs)
        refresh = size**2 * (problem.n_rows / 2 + self._round.n_models * (50 + size / 4))
        # Where one pass has been enough, there is little for a fresh Hessian to save.
        easy = self._points_since <= self._points_in_one_pass
        due = self._points_since * point >= refresh * (4 if easy else 0.5)
        due = due and not self._family.quadratic
        if due:
            self._points_since = self._points_in_one_pass = 0
        self._points_in_one_pass += n_slots * self._round.n_models
        self._windows_alone -= 1
        self.slots = np.where(self._windows_alone > 0, n_slots // 2, _NONE)
        if due:
            self.slots[0] = n_slots // 2
        self.fresh = False

    def plan_pass(self, slow: Floats, open: Bools) -> None:
        """Ask for Hessians at the slowest points, reopening model 0's if they are to be shared."""
        self.slots = np.where(slow.any(axis=1), slow.argmax(axis=1), _NONE)
        if slow.any() and not self.fresh:
            # A stale shared Hessian is the likelier cause, and the cheaper one to mend.
            self.slots[self._windows_alone <= 0] = _NONE
            self.slots[0] = slow.max(axis=0).argmax()
            open[0, self.slots[0]] = self.fresh = True
        alone = np.flatnonzero(self.slots[1:] != _NONE) + 1
        self._windows_alone[alone] = np.maximum(self._windows_alone[alone], _WINDOWS_ALONE)
