"""Weighted sums of the response and of the columns, from which each fold is standardized."""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.glm import matrix
from foldwise.glm.families import Family
from foldwise.glm.rounds import Round
from foldwise.glm.rows import Rows
from foldwise.parallel import thread_map


class Origin(NamedTuple):
    """All that a shard needs to know of the problem to put its rows in working form."""

    family: Family
    centre: Floats
    missing: Ints
    response_centre: Floats
    round: Round
    workers: int

    def response(self, rows: Rows) -> tuple[Floats, Floats | None]:
        """The working y and offset. For squared error the offset moves into y."""
        if not self.family.quadratic:
            return rows.y, rows.offset
        y = rows.y if rows.offset is None else rows.y - rows.offset
        return y - self.response_centre[:, None], None


class CellTotals(NamedTuple):
    """By cell: the number of rows that have weight, and weighted sums by output or kind."""

    size: Array
    weight: Array
    kinds: Floats
    response: Floats
    response_square: Floats
    offset: Floats


def cell_totals(rows: Rows, origin: Origin) -> CellTotals:
    cells, n_cells = origin.round.cells(rows).astype(np.intp), origin.round.n_cells
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    y, offset = origin.response(rows)
    y = y if origin.family.separable else np.ones((1, len(rows)))

    def sums(lines: Floats) -> Floats:
        totals = [np.bincount(cells, line * weights, n_cells) for line in lines]
        return np.array(totals, float).reshape(len(lines), n_cells).T

    return CellTotals(
        np.bincount(cells, weights > 0, n_cells),
        np.bincount(cells, weights, n_cells),
        sums(origin.family.kinds(rows.y)),
        sums(y),
        sums(y**2),
        np.zeros((n_cells, len(y))) if offset is None else sums(origin.family.mean(offset)),
    )


def training_weights(rows: Rows, round: Round) -> Floats:
    """By model and row; zero where a row is held out."""
    trains = round.train.take(round.cells(rows), axis=1)
    return trains.astype(float) if rows.weights is None else trains * rows.weights


def column_sums(rows: Rows, origin: Origin) -> tuple[Floats, Floats, Floats]:
    """By model: weighted sums of z = x - centre, of z^2, and of each column's gaps."""
    X, round = rows.X, origin.round
    if matrix.is_sparse(X):
        weights, Z = training_weights(rows, round).T, matrix.shifted(X, origin.centre).T
        squares = type(Z)((Z.data**2, Z.indices, Z.indptr), shape=Z.shape)
        return (Z @ weights).T, (squares @ weights).T, np.zeros((round.n_models, 0))
    cells, train = round.cells(rows), round.train.astype(float)
    row_spans = matrix.spans(len(rows), 1024)
    column_spans = matrix.spans(X.shape[1], 2**16 // (row_spans[0].stop + 1))
    has_gaps = len(origin.missing) > 0

    def tile_sums(task: tuple[list[slice], slice]) -> Floats:
        columns = task[1]
        sums = np.zeros((3, round.n_models, columns.stop - columns.start))
        with np.errstate(all="ignore"):
            for span in task[0]:
                weights = train.take(cells[span], axis=1)
                if rows.weights is not None:
                    weights *= rows.weights[span]
                tile = X[span, columns] - origin.centre[columns]
                if has_gaps:
                    gaps = np.isnan(tile)
                    tile[gaps] = 0
                    sums[2] += weights @ gaps
                sums[0] += weights @ tile
                sums[1] += weights @ np.square(tile, out=tile)
        return sums

    tasks = [
        (row_spans[run], columns)
        for run in matrix.spans(len(row_spans), 16)
        for columns in column_spans
    ]
    total = np.zeros((3, round.n_models, X.shape[1]))
    for (_, columns), sums in zip(tasks, thread_map(tile_sums, tasks, origin.workers), strict=True):
        total[:, :, columns] += sums
    return total[0], total[1], total[2][:, origin.missing]


def all_moments(rows: Rows, origin: Origin) -> tuple[CellTotals, tuple[Floats, Floats, Floats]]:
    return cell_totals(rows, origin), column_sums(rows, origin)
