"""Which penalties to solve, and where an automatic grid ends."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.errors import InputError
from foldwise.glm.problem import Problem

DEFAULT_COUNT = 100
MAX_COUNT = 10_000
_FEWEST = 5
_LONGEST_STEP = 0.6


def checked_lambdas(lambdas: Any) -> int | Floats | None:
    """None, a count, or distinct values from the largest down."""
    if lambdas is None:
        return None
    if isinstance(lambdas, Integral):
        checked: int | Floats = int(lambdas)
        count = int(lambdas)
    else:
        try:
            values = np.array(lambdas, dtype=float).ravel()
        except (TypeError, ValueError) as error:
            raise InputError(f"lambdas is {lambdas!r}, but must be a count or numbers.") from error
        for value in values[~((values >= 0) & (values < np.inf))][:1]:
            raise InputError(
                f"A penalty of {value:g} is not possible. Use finite values from 0 up."
            )
        checked = np.unique(values)[::-1].copy()
        count = len(checked)
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"lambdas asks for {count:,} penalties. Ask for 1 to {MAX_COUNT:,}.")
    return checked


def automatic_grid(problem: Problem, lambda_max: float, count: int | None) -> Floats:
    """glmnet's grid. Without a `count` it runs on as far again, in case the score calls for it."""
    ratio = 1e-2 if problem.n_rows < problem.columns.n_included else 1e-4
    steps = np.arange(count or 2 * DEFAULT_COUNT - 1) / max((count or DEFAULT_COUNT) - 1, 1)
    return (lambda_max or 1.0) * ratio**steps


def bridged(last: float, lambdas: Floats, lambda_max: float) -> tuple[Floats, Bools]:
    """`lambdas` with stepping stones in any long gap, and which of the result were asked for.

    A path of short steps is quicker, and far safer, than one long step from a distant solution.
    """
    heads = np.minimum(np.append(last, lambdas[:-1]), lambda_max)
    tails = np.maximum(lambdas, 1e-5 * lambda_max)
    gaps = np.flatnonzero(tails < _LONGEST_STEP * heads)
    asked = np.ones(len(lambdas), bool)
    for gap in gaps[::-1]:
        count = math.ceil(math.log(tails[gap] / heads[gap]) / math.log(0.8))
        stones = np.geomspace(heads[gap], tails[gap], count + 1)[1:-1]
        lambdas, asked = np.insert(lambdas, gap, stones), np.insert(asked, gap, stones < 0)
    return lambdas, asked


def _saturation(problem: Problem, explained: Floats) -> int | None:
    """The first point at which the fit to the training rows is complete or has stopped changing."""
    done = explained > 0.999
    if not problem.columns.limited:  # A column at its limit stalls the fit until the next enters.
        done[1:] |= np.diff(explained) <= 1e-5 * explained[1:]
    done[: _FEWEST - 1] = False
    return int(done.argmax()) if done.any() else None


def grid_length(
    problem: Problem,
    explained: Floats,
    count: int,
    losses: Callable[[], tuple[Floats, Floats]] | None,
) -> int | None:
    """How many of the points solved so far make up the grid; None if it should go on.

    It ends once the training fit is saturated and the cross-validated loss has stopped reaching new
    lows. Past `count` points, a new low must also be worth a hundredth of a standard error.
    """
    saturated = _saturation(problem, explained)
    first = min(count - 1, len(explained) if saturated is None else saturated)
    if first >= len(explained):
        return None
    if losses is None:
        return first + 1
    mean, se = losses()
    gain = np.append(0.0, np.fmin.accumulate(mean)[:-1] - mean[1:])
    worthwhile = np.where(np.arange(len(mean)) < count - 1, 0.0, se / 100) + 1e-12 * np.abs(mean)
    ended = np.flatnonzero(~(gain > worthwhile)[first:])
    return first + int(ended[0]) + 1 if len(ended) else None


def thinned(length: int, count: int) -> Ints:
    """`count` of the positions up to `length`, leaving out every other one among the first."""
    extra = max(length - count, 0)
    return np.append(np.arange(0, 2 * extra, 2), np.arange(2 * extra, length))
