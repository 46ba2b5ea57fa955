"""Blocks of the shared design [z 1 g] (see `scaling`), with their rows sorted by cell."""

import numpy as np

from foldwise.arrays import Floats, Ints, Matrix
from foldwise.glm import matrix
from foldwise.glm.kernels.blocks import place_rows
from foldwise.glm.moments import Origin
from foldwise.parallel import thread_map


def design_width(origin: Origin) -> int:
    return len(origin.centre) + 1 + len(origin.missing)


def sort_by_cell(cells: Ints, n_cells: int) -> tuple[Ints, list[slice]]:
    """The order of the rows, and where each cell then lies."""
    ends = np.cumsum(np.bincount(cells, minlength=n_cells)).tolist()
    return np.argsort(cells, kind="stable"), list(map(slice, [0, *ends], ends))


def write_design(X: Matrix, order: Ints, origin: Origin, block: Floats) -> None:
    """Write the design of X[order] to the leading columns of `block`."""
    p = X.shape[1]
    positions = np.empty(len(order), np.intp)
    positions[order] = np.arange(len(order))

    def place(span: slice) -> None:
        rows = matrix.dense(X[span])
        place_rows(_read_only(rows), origin.centre, positions[span], block)

    thread_map(place, matrix.spans(len(order), max(2**18 // p, 64)), origin.workers)
    block[:, p] = 1
    for indicator, column in enumerate(origin.missing, start=p + 1):
        gaps = np.isnan(block[:, column])
        block[:, indicator] = gaps
        block[gaps, column] = 0


def _read_only(rows: Floats) -> Floats:
    """A view, so that writable and read-only input share one compiled kernel."""
    view = rows.view()
    view.flags.writeable = False
    return view
