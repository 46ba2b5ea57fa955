"""One pass over a shard: the gradients of many models as two matrix products, and Hessians."""

from typing import Any, NamedTuple

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.design import design_width, sort_by_cell, write_design
from foldwise.glm.families.base import weighted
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
        cells = origin.round.cells(rows)
        order, self.cells = sort_by_cell(cells, origin.round.n_cells)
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
        self._train, self._cell_of_row = origin.round.train, cells[order]
        unit = 1.0 if rows.weights is None else training_weight[0]  # Within the range of float32.
        self._totals = training_weight / unit
        self._row_weights: Floats | None = (
            None if rows.weights is None else (rows.weights[order] / unit).astype(dtype)
        )

    def _at(self, span: slice, coefs: Floats) -> tuple[Floats, Any, Floats]:
        """The design, y and eta of some rows at some points."""
        design = matrix.dense(self._design[span])
        eta = (coefs.reshape(-1, self.width) @ design.T).reshape(*coefs.shape[:2], -1)
        if self._offset is not None:
            eta += self._offset[:, span]
        y = self._y[:, span] if self.family.separable else self._y
        return design, y, eta

    def _weights(self, span: slice, models: Ints) -> Floats:
        """By model and row, before they are divided by the model's total."""
        trains: Floats = (
            self._train[models].take(self._cell_of_row[span], axis=1).astype(self.dtype)
        )
        return (trains if self._row_weights is None else trains * self._row_weights[span])[:, None]

    def _residuals(self, span: slice, y: Any, eta: Floats, models: Ints) -> Floats:
        if not self.family.separable:
            distinct, which = np.unique(models, return_inverse=True)
            return self.family.residuals(y, eta, self._weights(span, distinct)[which])
        # Clearing the held-out rows touches a tenth of what weighting them all by 0 or 1 would.
        residuals = self.family.gradient(y, eta)
        if self._row_weights is not None:
            weighted(residuals, self._row_weights[span])
        held_out = ~self._train[models]
        for cell in range(self._cell_of_row[span.start], int(self._cell_of_row[span.stop - 1]) + 1):
            rows = self.cells[cell]
            within = slice(max(rows.start - span.start, 0), rows.stop - span.start)
            residuals[held_out[:, cell], :, within] = 0
        return residuals

    def _gradients(
        self, span: slice, coefs: Floats, models: Ints, scored: int
    ) -> tuple[Floats, Floats]:
        design, y, eta = self._at(span, coefs)
        deviance: Floats = np.zeros(0)
        if scored > 0:
            alike = models[0] == models[:scored][-1]
            weights = self._weights(span, models[: 1 if alike else scored])
            deviance = self.family.total_deviance(y, eta[:scored], weights)
        residuals: Floats = self._residuals(span, y, eta, models).astype(self.dtype, copy=False)
        return residuals.reshape(-1, len(design)) @ design, deviance

    def _hessian(self, rows: slice, coefs: Floats, models: Ints, out: Floats) -> None:
        height = rows.stop - rows.start
        step = max(_CHUNK_VALUES // coefs.size, 4 * coefs.size) if self.family.separable else height
        for span in matrix.spans(height, step):
            part = slice(rows.start + span.start, rows.start + span.stop)
            design, y, eta = self._at(part, coefs)
            out += self.family.hessian(y, eta, self._weights(part, models), design)
        out /= self._totals[models]

    def evaluate(self, request: Request) -> tuple[Floats, Floats, Floats]:
        """The gradients, the deviances and the Hessians that `request` asks for."""
        coefs: Floats = request.coefs.astype(self.dtype)
        models = request.models
        n_points, n_outputs, width = coefs.shape
        everything = slice(0, len(self._cell_of_row))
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
            gradients /= self._totals[models, None, None]
            deviances /= self._totals[models]
            if self.family.overparameterised:  # Rounding must not push along the flat direction.
                gradients -= gradients.mean(axis=1, keepdims=True)
        return gradients, deviances, hessians
