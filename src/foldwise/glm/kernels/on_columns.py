"""A batch of models, each on a working set of columns of its own."""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Array, Bools, Floats, Ints
from foldwise.glm.kernels.minimize import minimize
from foldwise.glm.kernels.operators import (
    Columns,
    Dense,
    Sparse,
    add_multiple,
    clear,
    copy,
    dot,
    row_of,
    span,
    unsigned,
)
from foldwise.glm.kernels.subproblem import Terms, Work, continued
from foldwise.jit import callee, inlined, kernel


class Selection(NamedTuple):
    """The coefficients of all the models, end to end.

    Each multiplies `scale` times one `column` of the matrix, in one `output` of one `model`.
    """

    matrix: Dense | Sparse
    column: Ints
    model: Ints
    output: Ints
    scale: Floats


class Point(NamedTuple):
    """Coefficients, intercepts (models, outputs), and the eta (models, outputs, rows) they give."""

    coef: Floats
    intercepts: Floats
    eta: Floats


@inlined
def _add_column(selection: Selection, j: int, step: float, eta: Floats) -> None:
    """Carry a change in coefficient j through to the linear predictor."""
    if step == 0:
        return
    matrix, model, output = selection.matrix, selection.model[j], selection.output[j]
    first, last = span(matrix, selection.column[j])
    scaled = step * selection.scale[j]
    for entry in range(first, last):
        eta[model, output, row_of(matrix, first, entry)] += scaled * matrix.values[entry]


@kernel
def add_columns(selection: Selection, coef: Floats, eta: Floats) -> None:
    for j in range(len(coef)):
        _add_column(selection, j, coef[j], eta)


@callee
def _go_on(before: Floats, last: Floats, onward: float, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = last[i] + onward * (last[i] - before[i])


@kernel
def extrapolate(
    selection: Selection, terms: Terms, before: Point, last: Point, onward: Floats, point: Point
) -> None:
    """Set `point` to `last` plus `onward` times the step from `before`, within signs and limits."""
    for m in range(len(onward)):
        _go_on(before.intercepts[m], last.intercepts[m], onward[m], point.intercepts[m])
        for k in range(point.eta.shape[1]):
            _go_on(before.eta[m, k], last.eta[m, k], onward[m], point.eta[m, k])
    for j in range(len(point.coef)):
        free = last.coef[j] + onward[selection.model[j]] * (last.coef[j] - before.coef[j])
        point.coef[j] = continued(free, last.coef[j], terms.lower[j], terms.upper[j])
        _add_column(selection, j, point.coef[j] - free, point.eta)


@kernel
def observe_onward(weights: Floats, before: Floats, last: Floats, eta: Floats, out: Floats) -> None:
    """For each model, the multiple of the step from `before` to `last` that best foretold `eta`."""
    for m in range(len(out)):
        along, square = 0.0, 1e-300
        for k in range(eta.shape[1]):
            for i in range(eta.shape[2]):
                step = last[m, k, i] - before[m, k, i]
                along += weights[m, k, i] * step * (eta[m, k, i] - last[m, k, i])
                square += weights[m, k, i] * step * step
        out[m] = along / square


@callee
def _describe(columns: Columns, whitening: Floats, curvature: Floats, cross: Floats) -> None:
    """Work out each coefficient's curvature and projection under the current row weights."""
    matrix, n_outputs = columns.matrix, len(columns.diagonal)
    for j in range(len(columns.column)):
        first, last = span(matrix, columns.column[j])
        own, scale = columns.output[j], columns.scale[j]
        total = square = 0.0
        for entry in range(first, last):
            value = np.float64(matrix.values[entry])
            weighted = value * columns.diagonal[own, row_of(matrix, first, entry)]
            total, square = total + weighted, square + weighted * value
        floor = 1e-12 * square * scale**2 + 1e-300
        if n_outputs == 1:
            columns.projection[j, 0] = scale * whitening[0, 0] * total
            curvature[j] = abs(square * scale**2 - columns.projection[j, 0] ** 2) + floor
            continue
        clear(cross[:n_outputs])
        cross[own] = total
        for k in range(len(columns.coupling)):
            mine, theirs = columns.coupling[own], columns.coupling[k]
            total = shared = 0.0
            for entry in range(first, last):
                value, i = np.float64(matrix.values[entry]), row_of(matrix, first, entry)
                weighted = value * mine[i] * theirs[i]
                total, shared = total + weighted, shared + weighted * value
            cross[k] -= total
            square -= shared if k == own else 0.0
        projection = columns.projection[j]
        for k in range(n_outputs):
            projection[k] = scale * dot(whitening[k], cross)
        curvature[j] = abs(square * scale**2 - dot(projection, projection)) + floor


@callee
def _open_state(whitening: Floats, residuals: Floats, state: Floats) -> None:
    n_outputs, n_rows = residuals.shape
    whitened = state[n_outputs * n_rows :]
    clear(whitened)
    for k in range(n_outputs):
        own, total = state[k * n_rows : (k + 1) * n_rows], 0.0
        copy(own, residuals[k])
        for i in range(n_rows):
            total += own[i]
        for i in range(n_outputs):
            whitened[i] += whitening[i, k] * total


@callee
def _close_state(
    columns: Columns, whitening: Floats, state: Floats, steps: Floats, residuals: Floats
) -> None:
    """Find the `steps` of the intercepts, which were minimised out, and the residuals after."""
    n_outputs, n_rows = residuals.shape
    for k in range(n_outputs):
        copy(residuals[k], state[k * n_rows : (k + 1) * n_rows])
    for k in range(n_outputs):
        steps[k] = 0.0
        for i in range(n_outputs):
            steps[k] -= whitening[i, k] * state[n_outputs * n_rows + i]
        add_multiple(residuals[k], steps[k], columns.diagonal[k])
        for other in range(len(columns.coupling)):
            for i in range(n_rows):
                residuals[other, i] -= (
                    steps[k] * columns.coupling[k, i] * columns.coupling[other, i]
                )


class Curvature(NamedTuple):
    """The quadratic model of each loss: by model, and then as in `Columns`.

    whitening' whitening is the (pseudo-)inverse of the intercepts' Hessian. The last two are by
    coefficient, and are filled in by the kernel.
    """

    diagonal: Floats
    coupling: Floats
    whitening: Floats
    projection: Floats
    by_coefficient: Floats


@kernel
def minimize_on_columns(
    models: Ints,
    selection: Selection,
    curvature: Curvature,
    reweighted: Bools,
    joined: Terms,
    bounds: Ints,
    lam: float,
    start: tuple[Point, Floats],
    end: tuple[Point, Floats],
    pending: Bools,
    accuracy: tuple[Floats, Floats],
    kept: tuple[Floats, Ints, Floats],
    state: Floats,
    scratch: tuple[Array, ...],
) -> None:
    """Minimise the quadratics of these `models` where `pending`, and clear those that converge.

    `start` is a point and its residuals. `end` receives the minimum and the residuals expected.
    Row m of `bounds` is where model m's coefficients and groups begin in `joined`. `accuracy` is
    each model's tolerance and costs.
    """
    (point, residuals), (goal, expected), (tolerance, costs) = start, end, accuracy
    factors, orders, memories = kept
    for m in models:
        own, groups = slice(bounds[m, 0], bounds[m + 1, 0]), slice(bounds[m, 1], bounds[m + 1, 1])
        shifts = goal.intercepts[m]
        copy(goal.coef[own], point.coef[own])
        columns = Columns(
            selection.matrix,
            selection.column[own],
            selection.output[own],
            selection.scale[own],
            curvature.diagonal[m],
            curvature.coupling[m],
            curvature.projection[own],
        )
        terms = Terms(
            joined.starts[groups.start + m : groups.stop + m + 1],
            joined.members[own],
            joined.l1[groups],
            joined.l2[own],
            joined.lower[own],
            joined.upper[own],
        )
        whitening = curvature.whitening[m]
        work = Work(factors[m], orders[m], memories[m], curvature.by_coefficient[own], *scratch[1:])
        if reweighted[m]:
            _describe(columns, whitening, work.curvature, shifts)
        clear(shifts)
        if pending[m]:
            clear(work.steepness[: len(terms.l1)])
            _open_state(whitening, residuals[m], state)
            own_costs = costs[m, 0], costs[m, 1]
            pending[m] = not minimize(
                columns, state, terms, lam, goal.coef[own], work, tolerance[m], own_costs
            )
            _close_state(columns, whitening, state, shifts, expected[m])
        for k in range(len(shifts)):
            for i in range(goal.eta.shape[2]):
                goal.eta[m, k, i] = point.eta[m, k, i] + shifts[k]
            shifts[k] += point.intercepts[m, k]
        for j in range(unsigned(own.start), unsigned(own.stop)):
            _add_column(selection, j, goal.coef[j] - point.coef[j], goal.eta)


@kernel
def judge_steps(
    diagonal: Floats,
    before: Floats,
    expected: Floats,
    found: Floats,
    start: Floats,
    end: Floats,
    out: Floats,
) -> None:
    """Compare the residuals `found` after each model's step in eta with those `expected`.

    out[:, model] is the true and the modelled rise in slope along the step, and the squared size of
    the surprise in the inverse of the weights, which bounds the next Newton step.
    """
    n_models, n_outputs, n_rows = diagonal.shape
    for m in range(n_models):
        rise = modelled = surprise = total = 0.0
        for k in range(n_outputs):
            for i in range(n_rows):
                total += diagonal[m, k, i]
        floor = 1e-6 * total / (n_outputs * n_rows) + 1e-300
        for k in range(n_outputs):
            for i in range(n_rows):
                at = m, k, i
                rise += (found[at] - before[at]) * (end[at] - start[at])
                modelled += (expected[at] - before[at]) * (end[at] - start[at])
                surprise += (found[at] - expected[at]) ** 2 / (diagonal[at] + floor)
        out[0, m], out[1, m], out[2, m] = rise, modelled, surprise
