"""Whether the best value is clearly better than its rival."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from foldwise.curve import phrases
from foldwise.curve.comparison import Comparison, paired_difference
from foldwise.curve.shape import TREND_MARGIN

if TYPE_CHECKING:
    from foldwise.curve.curve import Curve

_RANKING_METRICS = ("auc", "cindex")
_CHANCE = 0.5


class Verdict(NamedTuple):
    """The gain over the rival. `doubt` says why an interval that excludes zero is not enough."""

    gain: Comparison | None
    improves: bool = False
    doubt: str = ""


def judge(curve: "Curve") -> Verdict:
    """Compare the best value with the simplest, or with the runner-up if none is simpler."""
    order, best = curve.candidates, curve.best_index
    others = order[order != best]
    if not len(others) or (curve.axis.simpler and order[0] == best):
        return Verdict(None)
    rival = order[0] if curve.axis.simpler else others[np.argmin(curve.sign * curve.mean[others])]
    gain = curve.compare_at(best, int(rival))
    if _flatters_guessing(curve, int(rival)):
        gain = replace(_gain_over_chance(curve), a=gain.a, b=gain.b)
    doubt = _doubt(curve, gain, int(rival)) if gain.clear else ""
    return Verdict(gain, gain.clear and not doubt, doubt)


def _flatters_guessing(curve: "Curve", rival: int) -> bool:
    """Whether the folds credit the empty model with a ranking that it cannot make.

    Where the full fit is just empty, about half of the folds already use its strongest predictor,
    and ranks do not mind how small the coefficient is. Those folds score like a good model, and
    would hide any gain. A fold at exactly 0.5 shows that no offset is doing the ranking.
    """
    if curve.folds is None or curve.se is None or curve.metric.name not in _RANKING_METRICS:
        return False
    guessed = (np.abs(curve.folds.column(rival) - _CHANCE) < 1e-9).any()
    flattered = curve.mean[rival] > _CHANCE + curve.se[rival]
    return bool(phrases.is_empty(curve, rival) and guessed and flattered)


def _doubt(curve: "Curve", gain: Comparison, rival: int) -> str:
    """Metrics that count rows or pairs need two more checks, or noise would pass too often."""
    ranks = curve.metric.name in _RANKING_METRICS
    if not (ranks or curve.metric.is_rate) or gain.gain_interval is None:
        return ""
    least = gain.gain_interval[0]
    # Where the full fit is just empty, a fold's model takes up a predictor only if its held-out
    # rows were holding that predictor back. So it ranks them below chance, and is easy to beat.
    if ranks and phrases.is_empty(curve, rival):
        least = min(least, _least_gain_over_chance(curve))
        if least <= 0:
            return f"But the best is not clearly above {_CHANCE}, the score of guessing."
    # Such a curve is jagged: each value has luck of its own, and the best has the most.
    if least <= _luck(curve):
        return "But on a curve this jagged, the luck of picking the best could account for that."
    return ""


def _luck(curve: "Curve") -> float:
    """The optimism of the best mean; without the fold scores to measure it, one SE."""
    if curve.corrected_score is not None:
        return float(abs(curve.corrected_score - curve.mean[curve.best_index]))
    return 0.0 if curve.se is None else float(curve.se[curve.best_index])


def _least_gain_over_chance(curve: "Curve") -> float:
    if curve.folds is None:
        assert curve.se is not None
        best = curve.best_index
        return float(curve.mean[best] - _CHANCE - TREND_MARGIN * curve.se[best])
    interval = _gain_over_chance(curve).interval
    return interval[0] if interval else 0.0


def _gain_over_chance(curve: "Curve") -> Comparison:
    folds = curve.folds
    assert folds is not None
    return paired_difference(
        folds.column(curve.best_index),
        np.full(len(folds.sizes), _CHANCE),
        folds.sizes,
        higher_is_better=True,
        test_train_ratio=folds.test_train_ratio,
    )
