"""Choosing a value, and how far the choice and its score can be trusted."""

from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.curve.axis import is_numeric, show
from foldwise.curve.scores import FoldScores, moments
from foldwise.errors import InputError, unknown_name

if TYPE_CHECKING:
    from foldwise.curve.curve import Curve

_RESAMPLES = 1000
_MOST_BLOCKS = 200


def near_best(losses: Floats, margin: float = 0.0) -> Bools:
    """Which losses along the last axis are within `margin` of the least, rounding aside."""
    least = losses.min(axis=-1, keepdims=True)
    return np.asarray(losses <= least + margin + 1e-12 * np.abs(least))


def first_best(losses: Floats, margin: float = 0.0) -> Any:
    """The first position that is `near_best`."""
    return near_best(losses, margin).argmax(axis=-1)


def best_by_repeat(curve: "Curve", folds: FoldScores) -> Ints:
    """The index of the best value in each repeat that has a usable fold."""
    shape = (folds.repeats, folds.per_repeat, -1)
    scores, weights = (
        table[:, curve.candidates].reshape(shape).swapaxes(0, 1)
        for table in (folds.scores, folds.weights)
    )
    losses = curve.sign * moments(scores, weights).mean
    return np.asarray(curve.candidates[first_best(losses[np.isfinite(losses).all(axis=1)])])


def optimism(curve: "Curve", folds: FoldScores) -> float:
    """How much the best mean flatters the winner, by the bootstrap of Tsamardinos and others.

    Resample the folds, choose on those drawn, and score the choice on those left out. Scoring the
    overall winner on the same left-out folds, and subtracting, removes most of the simulation
    noise. The folds of different repeats share rows, so each repeat is resampled by itself.
    """
    assert curve.se is not None
    # A value that one fold blows up would win the resamples without that fold, and swamp the rest.
    means = curve.sign * curve.mean[curve.candidates]
    contenders = curve.candidates[near_best(means, 10 * curve.se[curve.best_index])]
    winner = int(np.argmax(contenders == curve.best_index))
    rounds, generator = folds.rounds(), np.random.default_rng(0)
    regrets = [np.zeros(0)]
    for rows in rounds:
        usable = (folds.weights[rows][:, contenders] > 0).all(axis=1)
        losses = curve.sign * folds.scores[rows][np.ix_(usable, contenders)]
        if len(losses) < 2:
            continue
        totals, sizes = _blocks(losses, folds.sizes[rows][usable], winner)
        chances = np.full(len(sizes), 1 / len(sizes))
        drawn = generator.multinomial(len(sizes), chances, max(_RESAMPLES // len(rounds), 50))
        drawn = drawn[(drawn == 0).any(axis=1)].astype(float)
        chosen = first_best(drawn @ totals)
        left_out = drawn == 0
        regret = (totals[:, chosen] - totals[:, [winner]]).T
        regrets.append((left_out * regret).sum(axis=1) / (left_out @ sizes))
    pooled = np.concatenate(regrets)
    return max(float(pooled.mean()), 0.0) if len(pooled) else 0.0


def _blocks(losses: Floats, sizes: Floats, winner: int) -> tuple[Floats, Floats]:
    """Weighted totals of the folds, dealt into a bounded number of blocks.

    Sorting first makes the result independent of how the folds happen to be numbered.
    """
    order = np.lexsort((sizes, losses[:, -1], losses[:, 0], losses[:, winner]))
    if len(order) > _MOST_BLOCKS:
        order = np.random.default_rng(0).permutation(order)
    starts = np.linspace(0, len(order), min(len(order), _MOST_BLOCKS), endpoint=False).astype(int)
    shares = sizes[order] / sizes.sum()
    return np.add.reduceat(shares[:, None] * losses[order], starts), np.add.reduceat(shares, starts)


def locate(curve: "Curve", value: Any) -> int:
    """The position of `value` on the curve. A number may be rounded to four digits."""
    named = {"min": curve.best_index, "best": curve.best_index, "1se": curve.one_se_index}
    if not is_numeric(curve.values):
        named |= {show(known): i for i, known in enumerate(curve.values)}
        same = [i for i, known in enumerate(curve.values) if repr(known) == repr(value)]
        if not same and show(value) not in named:
            raise unknown_name(curve.axis.name, value, named)
        return same[0] if same else named[show(value)]
    if isinstance(value, str) and value in named:
        return named[value]
    try:
        wanted = float(value.replace(",", "") if isinstance(value, str) else value)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{value!r} is not a {curve.axis.name}. Give a number, 'min' or '1se'."
        ) from error
    nearest = int(np.argmin(np.abs(curve.values - wanted)))
    if show(curve.values[nearest]) != show(wanted):
        raise InputError(
            f"The curve has no {curve.axis.name} {show(wanted)}. "
            f"The nearest is {show(curve.values[nearest])}."
        )
    return nearest
