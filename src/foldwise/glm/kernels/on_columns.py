"""One model on a working set of columns.

A point is one vector: the coefficients, the intercepts, and the linear predictor that they give.
All three are linear in the first two, so points can be blended and extrapolated whole.
"""

from foldwise.arrays import Floats
from foldwise.glm.kernels.minimize import minimize
from foldwise.glm.kernels.operators import Columns, add_multiple, clear, copy, dot, row_of, span
from foldwise.glm.kernels.subproblem import Terms, Work, continued
from foldwise.jit import callee, kernel


@callee
def _add_column(columns: Columns, j: int, step: float, point: Floats) -> None:
    """Carry a change in coefficient j through to the linear predictor of `point`."""
    n_outputs, n_rows = columns.diagonal.shape
    first, last = span(columns.matrix, columns.column[j])
    values, scaled = columns.matrix.values[first:last], step * columns.scale[j]
    eta = point[len(columns.column) + n_outputs + columns.output[j] * n_rows :]
    for entry in range(len(values)):
        eta[row_of(columns.matrix, first, entry)] += scaled * values[entry]


@callee
def _describe(columns: Columns, whitening: Floats, work: Work) -> None:
    """Work out each coefficient's curvature and projection under the current row weights."""
    n_outputs, cross = len(columns.diagonal), work.probe
    for j in range(len(columns.column)):
        first, last = span(columns.matrix, columns.column[j])
        values, own, scale = columns.matrix.values[first:last], columns.output[j], columns.scale[j]
        weights = columns.diagonal[own]
        total = square = 0.0
        for entry in range(len(values)):
            weighted = values[entry] * weights[row_of(columns.matrix, first, entry)]
            total, square = total + weighted, square + weighted * values[entry]
        floor = 1e-12 * square * scale**2 + 1e-300
        clear(cross[:n_outputs])
        cross[own] = total
        for k in range(len(columns.coupling)):
            mine, theirs = columns.coupling[own], columns.coupling[k]
            total = shared = 0.0
            for entry in range(len(values)):
                i = row_of(columns.matrix, first, entry)
                weighted = values[entry] * mine[i] * theirs[i]
                total, shared = total + weighted, shared + weighted * values[entry]
            cross[k] -= total
            square -= shared if k == own else 0.0
        projection = columns.projection[j]
        for k in range(n_outputs):
            projection[k] = scale * dot(whitening[k], cross)
        work.curvature[j] = abs(square * scale**2 - dot(projection, projection)) + floor
    clear(work.steepness)


@kernel
def extrapolate(
    columns: Columns, terms: Terms, before: Floats, last: Floats, onward: float, point: Floats
) -> None:
    """Set `point` to `last` plus `onward` times the step from `before`, within signs and limits."""
    for i in range(len(point)):
        point[i] = last[i] + onward * (last[i] - before[i])
    for j in range(len(columns.column)):
        allowed = continued(point[j], last[j], terms.lower[j], terms.upper[j])
        if allowed != point[j]:
            _add_column(columns, j, allowed - point[j], point)
            point[j] = allowed


@kernel
def minimize_on_columns(
    columns: Columns,
    whitening: Floats,
    reweighted: bool,
    work: Work,
    terms: Terms,
    lam: float,
    point: Floats,
    state: Floats,
    target: Floats,
    tolerance: float,
    costs: tuple[float, float],
) -> bool:
    """Set `target` to the minimum of the quadratic model around `point`.

    `state` opens with the residuals at `point`, and is left with those that the model expects at
    `target`. whitening' whitening is the (pseudo-)inverse of the intercepts' Hessian.
    """
    n_outputs, n_rows = columns.diagonal.shape
    size = len(columns.column)
    if reweighted:
        _describe(columns, whitening, work)
    whitened = state[n_outputs * n_rows :]
    clear(whitened)
    for k in range(n_outputs):
        total = 0.0
        for residual in state[k * n_rows : (k + 1) * n_rows]:
            total += residual
        for i in range(n_outputs):
            whitened[i] += whitening[i, k] * total
    copy(target, point)
    converged = minimize(columns, state, terms, lam, target[:size], work, tolerance, costs)
    for j in range(size):
        if target[j] != point[j]:
            _add_column(columns, j, target[j] - point[j], target)
    for k in range(n_outputs):
        step = 0.0
        for i in range(n_outputs):
            step -= whitening[i, k] * whitened[i]
        target[size + k] += step
        eta = target[size + n_outputs + k * n_rows :]
        for i in range(n_rows):
            eta[i] += step
        add_multiple(state[k * n_rows :], step, columns.diagonal[k])
        for other in range(len(columns.coupling)):
            residuals = state[other * n_rows :]
            for i in range(n_rows):
                residuals[i] -= step * columns.coupling[k, i] * columns.coupling[other, i]
    return converged


@kernel
def judge_step(
    diagonal: Floats, before: Floats, expected: Floats, found: Floats, start: Floats, end: Floats
) -> tuple[float, float, float]:
    """Compare the residuals `found` after a step in eta with those `expected` of the model.

    Returns the true and the modelled rise in slope along the step, and the squared size of the
    surprise in the inverse of the weights, which bounds the next Newton step.
    """
    rise = modelled = surprise = total = 0.0
    for weight in diagonal:
        total += weight
    floor = 1e-6 * total / len(diagonal) + 1e-300
    for i in range(len(diagonal)):
        step = end[i] - start[i]
        rise += (found[i] - before[i]) * step
        modelled += (expected[i] - before[i]) * step
        surprise += (found[i] - expected[i]) ** 2 / (diagonal[i] + floor)
    return rise, modelled, surprise
