"""Labelling the parts of a curve as sharp, gradual, flat or noisy.

The axis is cut into cells, so that the labels do not depend on how dense the grid is. Movement in
a cell is measured against the SE there, so that they do not depend on the metric's units.
"""

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from foldwise.arrays import Floats
from foldwise.curve.axis import is_numeric

if TYPE_CHECKING:
    from foldwise.curve.curve import Curve

Label: TypeAlias = Literal["sharp", "gradual", "flat", "noisy"]
Direction: TypeAlias = Literal["improving", "worsening"] | None

# However two means are correlated, the SE of their difference is at most the sum of their SEs.
TREND_MARGIN = 2.0


@dataclass(frozen=True)
class Region:
    """A stretch of the curve, from its simpler end `start` to `stop`, and the change in mean."""

    label: Label
    direction: Direction
    start: Any
    stop: Any
    change: float


class Shape(NamedTuple):
    """The label of each adjacent pair in the order of `values`, and the regions, simplest first."""

    steps: list[Label]
    regions: list[Region]


class _Line(NamedTuple):
    """Loss and SE, joined by straight lines, over positions that rise from the simplest value."""

    x: Floats
    loss: Floats
    se: Floats

    def between(self, start: float, stop: float) -> "_Line":
        x = np.concatenate([[start], self.x[(self.x > start) & (self.x < stop)], [stop]])
        return _Line(x, np.interp(x, self.x, self.loss), np.interp(x, self.x, self.se))


class _Stretch(NamedTuple):
    """Part of the axis on which the loss trends up (+1), down (-1) or not at all (0)."""

    start: float
    stop: float
    slope: int


class _Cell(NamedTuple):
    se: float
    along: float  # Net movement along trends.
    against: float  # The largest movement against a trend, or the range outside one.
    uneven: bool  # Whether the SE varies more than twofold.
    direction: Direction
    trend_end: float  # Where the trend that moves most in this cell ends.


def find_shape(curve: "Curve") -> Shape:
    """Label the curve. Categories have no shape, and a single point has no steps."""
    if not is_numeric(curve.values):
        return Shape([], [])
    order = curve.candidates
    if len(order) < 2:
        return Shape(["noisy"] * (len(curve.values) - 1), [])
    x = curve.axis.positions(curve.values) * (-1 if curve.axis.simpler == "larger" else 1)
    line = _Line(x[order], curve.sign * curve.mean[order], _yardstick(curve)[order])
    edges = np.linspace(line.x[0], line.x[-1], _count_cells(curve, line.x) + 1)
    stretches = _stretches(line)
    missed = all(stretch.slope >= 0 for stretch in stretches)
    if missed and curve.axis.simpler and curve.verdict.improves:
        stretches = _stretches(line, slope=-1)  # Pairing shows a descent that the bars hide.
    cells = _label_cells(line, edges, stretches)
    if curve.se is None and len(order) == 2:  # Nothing to measure the one step against.
        cells = [("noisy" if np.ptp(line.loss) else "flat", None)] * len(cells)

    def at_midpoints(points: Floats) -> list[tuple[Label, Direction]]:
        middles = points[:-1] / 2 + points[1:] / 2 + 1e-9 * (edges[1] - edges[0])
        return [cells[i] for i in np.searchsorted(edges[1:-1], middles)]

    regions, first = [], 0
    for (label, direction), run in groupby(at_midpoints(line.x)):
        last = first + len(list(run))
        a, b = order[first], order[last]
        change = float(curve.mean[b] - curve.mean[a])
        regions.append(Region(label, direction, curve.values.item(a), curve.values.item(b), change))
        first = last
    return Shape([label for label, _ in at_midpoints(x)], regions)


def _yardstick(curve: "Curve") -> Floats:
    """The SE; for a rate at least the binomial SE; a tenth of the range if none is known."""
    if curve.se is None:
        return np.full(len(curve.mean), np.ptp(curve.mean[curve.eligible]) / 10)
    if curve.metric.is_rate and curve.n_rows:
        rate = np.clip(curve.mean, 0, 1)
        return np.maximum(curve.se, np.sqrt(rate * (1 - rate) / curve.n_rows))
    return curve.se


def _count_cells(curve: "Curve", x: Floats) -> int:
    """One cell to a halving; on a linear axis one to a unit (as for degrees), or else ten."""
    span = x[-1] - x[0]
    if curve.axis.log:
        return max(1, int(span + 0.5 + 1e-9))
    return int(span) if 2 <= span <= 20 and span.is_integer() else 10


def _exceeds(a: float, b: float) -> bool:
    return a > b * (1 + 1e-9)


def _stretches(line: _Line, slope: int = 0) -> list[_Stretch]:
    """Cut the axis into trends: moves from one extreme to the next that pass the margin."""
    x, loss, se = (part.tolist() for part in line)
    rounding = 1e-12 * min(map(abs, loss))

    def clear(a: int, b: int) -> bool:
        return _exceeds(abs(loss[a] - loss[b]), TREND_MARGIN * (se[a] + se[b]) + rounding)

    stretches, start, high, low = [], 0, 0, 0
    for i in range(1, len(x)):
        high = i if loss[i] > loss[high] + rounding else high
        low = i if loss[i] < loss[low] - rounding else low
        if slope >= 0 and clear(high, i):
            stretches.append(_Stretch(x[start], x[high], slope))
            start, slope, low = high, -1, i
        elif slope <= 0 and clear(low, i):
            stretches.append(_Stretch(x[start], x[low], slope))
            start, slope, high = low, 1, i
    end = {1: high, -1: low, 0: 0}[slope]
    return [*stretches, _Stretch(x[start], x[end], slope), _Stretch(x[end], x[-1], 0)]


def _measure(line: _Line, stretches: list[_Stretch]) -> _Cell:
    """The movement within one cell, which `line` spans."""
    moved, against = {_Stretch(line.x[0], line.x[-1], 0): 0.0}, 0.0
    for stretch in stretches:
        start, stop = max(stretch.start, line.x[0]), min(stretch.stop, line.x[-1])
        if stop <= start:
            continue
        loss = line.between(start, stop).loss
        if stretch.slope:
            progress = stretch.slope * loss
            moved[stretch] = max(progress[-1] - progress[0], 0.0)
            against = max(against, (np.maximum.accumulate(progress) - progress).max())
        else:
            against = max(against, float(np.ptp(loss)))
    width = line.x[-1] - line.x[0]
    se = np.trapezoid(line.se, (line.x - line.x[0]) / width) if width else line.se[0]
    rounding = 1e-12 * np.abs(line.loss).min()
    main = max(moved, key=moved.__getitem__)
    return _Cell(
        se=float(se + rounding),
        along=sum(moved.values()),
        against=against,
        uneven=_exceeds(line.se.max(), 2 * line.se.min() + rounding),
        direction="worsening" if main.slope > 0 else "improving",
        trend_end=main.stop,
    )


def _label(cell: _Cell, most: float) -> Label:
    if _exceeds(cell.along, 2 * cell.se) and _exceeds(cell.along, 0.4 * most):
        return "sharp"
    if _exceeds(cell.against, cell.se / 2):
        return "noisy"
    if _exceeds(cell.along, cell.se / 2):
        return "gradual"
    return "noisy" if cell.uneven else "flat"


def _label_cells(
    line: _Line, edges: Floats, stretches: list[_Stretch]
) -> list[tuple[Label, Direction]]:
    cells = [_measure(line.between(*edges[i : i + 2]), stretches) for i in range(len(edges) - 1)]
    # Sharpness is relative to the movement up to the end of a cell's own trend. Otherwise a blow-up
    # among the most complex models would make every earlier change look gradual.
    most = np.maximum.accumulate([cell.along for cell in cells])
    ends = np.searchsorted(edges[1:-1], [cell.trend_end for cell in cells])
    labels = [_label(cell, most[end]) for cell, end in zip(cells, ends, strict=True)]
    loss, se = np.interp(edges, line.x, line.loss), np.interp(edges, line.x, line.se)
    se += 1e-12 * np.abs(loss)
    # Many small steps can add up: shorten each flat run until its ends are within their SEs.
    for label, run in groupby(range(len(cells)), key=list(labels).__getitem__):
        members = list(run)
        a, b = members[0], members[-1] + 1
        while label == "flat" and _exceeds(abs(loss[a] - loss[b]), se[a] + se[b]):
            if _exceeds(abs(loss[b] - loss[b - 1]), abs(loss[a + 1] - loss[a])):
                steeper = b = b - 1
            else:
                steeper, a = a, a + 1
            labels[steeper] = "gradual" if cells[steeper].along > 1e-9 * most[-1] else "noisy"
    return [
        (label, cell.direction if label in ("sharp", "gradual") else None)
        for label, cell in zip(labels, cells, strict=True)
    ]
