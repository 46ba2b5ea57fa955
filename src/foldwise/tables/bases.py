"""Polynomial and spline bases, equal to R's scale, poly, bs and ns.

Each is learnt once from a predictor's values, and then applies row by row.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from foldwise.arrays import Floats
from foldwise.errors import InputError
from foldwise.tables.limits import MAX_DEGREE, MAX_KNOTS


@dataclass(frozen=True)
class Polynomial:
    """The recurrence scales[k] p[k+1] = (x - centres[k]) p[k] - lags[k] p[k-1], from p[0] = start.

    Orthogonal polynomials, raw powers and a z-score are all of this form.
    """

    start: float
    centres: tuple[float, ...]
    lags: tuple[float, ...]
    scales: tuple[float, ...]

    def __post_init__(self) -> None:
        same_length = len(self.centres) == len(self.lags) == len(self.scales)
        if not (same_length and 1 <= self.width <= MAX_DEGREE and min(self.scales) > 0):
            raise InputError(f"it needs a degree from 1 to {MAX_DEGREE} and values that vary")

    @classmethod
    def raw(cls, degree: int) -> "Polynomial":
        return cls(1.0, (0.0,) * degree, (0.0,) * degree, (1.0,) * degree)

    @classmethod
    def z_score(cls, x: Floats) -> "Polynomial":
        return cls(1.0, (float(x.mean()),), (0.0,), (float(x.std(ddof=1)),))

    @classmethod
    def orthogonal(cls, x: Floats, degree: int) -> "Polynomial":
        """Stieltjes's procedure: each column has unit length and is orthogonal to those before."""
        if len(np.unique(x)) <= degree:
            raise InputError("the degree must be less than the number of distinct values")
        start = len(x) ** -0.5
        before, current = np.zeros_like(x), np.full_like(x, start)
        centres, scales = [], [0.0]
        for _ in range(degree):
            centres.append(float(x @ current**2))
            following = (x - centres[-1]) * current - scales[-1] * before
            scales.append(float(np.linalg.norm(following)))
            before, current = current, following / scales[-1]
        return cls(start, tuple(centres), tuple(scales[:-1]), tuple(scales[1:]))

    @property
    def width(self) -> int:
        return len(self.centres)

    def __call__(self, x: Floats) -> Floats:
        columns = [np.zeros_like(x), np.full_like(x, self.start)]
        for centre, lag, scale in zip(self.centres, self.lags, self.scales, strict=True):
            columns.append(((x - centre) * columns[-1] - lag * columns[-2]) / scale)
        return np.column_stack(columns[2:])


@dataclass(frozen=True)
class Spline:
    """B-splines without the first. `knots` includes both boundaries, once each.

    Beyond the boundaries a natural spline is linear, and any other continues its end pieces.
    """

    knots: tuple[float, ...]
    degree: int
    natural: bool

    def __post_init__(self) -> None:
        knots = self.knots
        if not 1 <= self.degree <= MAX_DEGREE or (self.natural and self.degree != 3):
            raise InputError(f"the degree must be from 1 to {MAX_DEGREE}")
        if not 2 <= len(knots) <= MAX_KNOTS + 2:
            raise InputError(f"a spline can have at most {MAX_KNOTS} knots")
        inside = knots[0] < knots[1] and knots[-2] < knots[-1]
        if not inside or any(left > right for left, right in pairwise(knots)):
            raise InputError("its knots must lie strictly inside the range of the values")

    @classmethod
    def at_quantiles(cls, x: Floats, count: int, degree: int, natural: bool) -> "Spline":
        """With `count` inner knots. As in R, one that ties with a boundary moves 1/8 inwards."""
        knots = np.quantile(x, np.linspace(0, 1, count + 2))
        inner, low, high = knots[1:-1], knots[0], knots[-1]
        if (inner > low).any():
            inner[inner == low] += (inner[inner > low].min() - low) / 8
        if (inner < high).any():
            inner[inner == high] -= (high - inner[inner < high].max()) / 8
        return cls(tuple(knots.tolist()), degree, natural)

    @property
    def width(self) -> int:
        return len(self.knots) - 2 + (1 if self.natural else self.degree)

    def __call__(self, x: Floats) -> Floats:
        from scipy.interpolate import BSpline

        knots = np.pad(self.knots, self.degree, mode="edge")
        splines = BSpline(knots, np.eye(len(knots) - self.degree - 1)[:, 1:], self.degree)
        if not self.natural:
            return np.asarray(splines(x))
        ends = knots[[0, -1]]
        # The combinations whose second derivative vanishes at both boundaries.
        straight = np.linalg.qr(splines(ends, 2).T, mode="complete").Q[:, 2:]
        inside = np.clip(x, *ends)
        return np.asarray((splines(inside) + (x - inside)[:, None] * splines(inside, 1)) @ straight)


Basis: TypeAlias = Polynomial | Spline
