"""One pass over a shard: the gradients of many models as two matrix products, and Hessians."""

from typing import Any, NamedTuple

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.design import design_width, sort_by_cell, write_design
from foldwise.glm.moments import Origin
from foldwise.glm.rows import Rows, add
from foldwise.parallel import thread_map

_CHUNK_VALUES = 2**17


class Request(NamedTuple):
    """Gradients at `coefs` (points, outputs, width), each for the training rows of its model.

    The deviance is taken at the first `n_deviances` points. `hessians` lists (point, cell)
    pairs: the Hessian there over that cell's rows, or over all rows for a cell of None.
    """

    coefs: Floats
    models: Ints
    n_deviances: int
    hessians: list[tuple[int, int | None]]


class WorkingRows:
    """A shard's design, response and weights in working precision, sorted by cell.

    `training_weight` is each model's total over all shards, by which its weights are divided.
    """

    def __init__(self, rows: Rows, origin: Origin, training_weight: Floats, dtype: type) -> None:
        self.family, self.workers, self.dtype = origin.family, origin.workers, dtype
        order, self.cells = sort_by_cell(origin.round.cells(rows), origin.round.n_cells)
        self.width = design_width(origin)
        if matrix.is_sparse(rows.X):
            from scipy import sparse

            columns = [matrix.shifted(rows.X, origin.centre), np.ones((len(rows), 1))]
            self._design = sparse.hstack(columns, format="csr", dtype=dtype)[order]
        else:
            self._design = np.empty((len(rows), self.width), dtype)
            write_design(rows.X, order, origin, self._design)
        y, offset = origin.response(rows)
        self._y = self.family.prepare(y.take(order, axis=1), dtype)
        self._offset: Floats | None = (
            None if offset is None else offset.take(order, axis=1).astype(dtype)
        )
        shares = origin.round.train / training_weight[:, None]
        self._weights: Floats = np.empty((len(shares), len(rows)), dtype)
        weights = None if rows.weights is None else rows.weights[order]
        for share, span in zip(shares.T[:, :, None], self.cells, strict=True):
            self._weights[:, span] = share if weights is None else share * weights[span]

    def _at(self, span: slice, coefs: Floats, models: Ints) -> tuple[Floats, Any, Floats, Floats]:
        """The design, y, eta and weights of some rows at some points."""
        design = matrix.dense(self._design[span])
        eta = (coefs.reshape(-1, self.width) @ design.T).reshape(*coefs.shape[:2], -1)
        if self._offset is not None:
            eta += self._offset[:, span]
        y = self._y[:, span] if self.family.separable else self._y
        return design, y, eta, self._weights[models, None, span]

    def _gradients(
        self, span: slice, coefs: Floats, models: Ints, scored: int
    ) -> tuple[Floats, Floats]:
        design, y, eta, weights = self._at(span, coefs, models)
        deviance = (
            self.family.total_deviance(y, eta[:scored], weights[:scored])
            if scored > 0
            else np.zeros(0)
        )
        residuals: Floats = self.family.residuals(y, eta, weights).astype(self.dtype, copy=False)
        return residuals.reshape(-1, len(design)) @ design, deviance

    def _hessian(self, rows: slice, coefs: Floats, models: Ints, out: Floats) -> None:
        height = rows.stop - rows.start
        step = max(_CHUNK_VALUES // coefs.size, 4 * coefs.size) if self.family.separable else height
        for span in matrix.spans(height, step):
            design, y, eta, weights = self._at(
                slice(rows.start + span.start, rows.start + span.stop), coefs, models
            )
            out += self.family.hessian(y, eta, weights, design)

    def evaluate(self, request: Request) -> tuple[Floats, Floats, Floats]:
        """The gradients, the deviances and the Hessians that `request` asks for."""
        coefs: Floats = request.coefs.astype(self.dtype)
        models = request.models
        n_points, n_outputs, width = coefs.shape
        everything = slice(0, self._weights.shape[1])
        # The tasks, and so the order of the sums, do not depend on the number of threads.
        if self.family.separable:
            chunk = max(_CHUNK_VALUES // max(n_points * n_outputs, width // 2), 256)
            spans, batches = matrix.spans(everything.stop, chunk), [slice(0, n_points)]
        else:
            spans, batches = (
                [everything],
                matrix.spans(n_points, max(_CHUNK_VALUES // everything.stop, 4)),
            )
        runs = [spans[run] for run in matrix.spans(len(spans), -(-len(spans) // 64))]
        hessians = np.zeros((len(request.hessians), *(n_outputs * width,) * 2), self.dtype)

        def work(task: int | tuple[list[slice], slice]) -> Any:
            with np.errstate(all="ignore"):
                if isinstance(task, int):
                    point, cell = request.hessians[task]
                    rows = everything if cell is None else self.cells[cell]
                    self._hessian(rows, coefs[point, None], models[point, None], hessians[task])
                    return None
                run, points = task
                total = np.float64(0), np.float64(0)
                for span in run:
                    total = add(
                        total,
                        self._gradients(
                            span, coefs[points], models[points], request.n_deviances - points.start
                        ),
                    )
                return total

        tasks = [(run, points) for run in runs for points in batches]
        workers = self.workers if everything.stop * coefs.size > 2**22 else 1
        results = thread_map(work, [*range(len(hessians)), *tasks], workers)[len(hessians) :]
        gradients, deviances = np.zeros(coefs.shape), np.zeros(n_points)
        with np.errstate(all="ignore"):
            for (_, points), (gradient, deviance) in zip(tasks, results, strict=True):
                gradients[points] += gradient.reshape(-1, n_outputs, width)
                deviances[points][: len(deviance)] += deviance
            if self.family.overparameterised:  # Rounding must not push along the flat direction.
                gradients -= gradients.mean(axis=1, keepdims=True)
        return gradients, deviances, hessians
