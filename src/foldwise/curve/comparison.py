"""Paired comparison of two candidates that were scored on the same folds."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from foldwise.curve.checks import as_floats
from foldwise.curve.scores import FoldScores, moments
from foldwise.curve.strict import strict
from foldwise.display import Block, Displayed, Paragraph, number
from foldwise.errors import InputError


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """The score of `a` less the score of `b`, in the metric's own sign.

    `interval` is None where the uncertainty is unknown, and `n_folds` is 0 without fold scores.
    """

    a: str
    b: str
    difference: float
    higher_is_better: bool
    se: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    level: float = 0.95
    folds_won: int = 0
    folds_lost: int = 0
    n_folds: int = 0

    @property
    def gain(self) -> float:
        """How much better `a` is than `b`; negative if it is worse."""
        return self.difference if self.higher_is_better else -self.difference

    @property
    def gain_interval(self) -> tuple[float, float] | None:
        """The interval of `gain`."""
        if self.interval is None or self.higher_is_better:
            return self.interval
        return -self.interval[1], -self.interval[0]

    @property
    def clear(self) -> bool:
        """Whether the interval excludes zero."""
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)

    def evidence(self) -> str:
        """The interval and the folds won, from the side of the candidate with the better mean."""
        if self.gain_interval is None:
            return "uncertainty unknown"
        ahead = self.gain >= 0
        low, high = sorted(end if ahead else -end for end in self.gain_interval)
        if self.se is None:
            return f"the margin, twice the sum of their SEs, is {number(high / 2 - low / 2, 3)}"
        won = self.folds_won if ahead else self.folds_lost
        tied = self.n_folds - self.folds_won - self.folds_lost
        return (
            f"paired {number(100 * self.level)}% interval {number(low, 3)} to {number(high, 3)}; "
            f"better in {won:,} of {self.n_folds:,} folds" + (f", tied in {tied:,}" if tied else "")
        )

    def blocks(self) -> list[Block]:
        better, worse = (self.a, self.b) if self.gain >= 0 else (self.b, self.a)
        if self.gain == 0:
            claim = f"There is no difference in mean between {better} and {worse}"
        else:
            claim = f"The mean is better for {better} than for {worse} by "
            claim += number(abs(self.gain), 3)
        verdict = "The difference is clear."
        if self.interval is None:
            verdict = "Fold variability is needed before calling either better."
        elif not self.clear:
            verdict = "That shows neither that they differ nor that they perform equally."
        return [Paragraph(f"{claim} ({self.evidence()}). {verdict}")]

    def to_dict(self) -> dict[str, Any]:
        """The comparison as strict JSON."""
        return dict(strict({**asdict(self), "gain": self.gain, "clear": self.clear}))


def paired_difference(
    a_scores: Any,
    b_scores: Any,
    fold_sizes: Any = None,
    *,
    higher_is_better: bool = False,
    repeats: int = 1,
    test_train_ratio: float | None = None,
    level: float = 0.95,
    names: tuple[str, str] = ("a", "b"),
) -> Comparison:
    """Nadeau and Bengio's corrected t, over the folds on which both candidates have a score.

    Training sets overlap, so the J differences are correlated: the variance of their mean is
    taken as (1/J + n_test/n_train) var(d), on J - 1 degrees of freedom.
    """
    from scipy.special import stdtr, stdtrit

    if not 0 < level < 1:
        raise InputError(f"level is {level}. Give a number between 0 and 1, such as 0.95.")
    a, b = as_floats(a_scores, "a_scores"), as_floats(b_scores, "b_scores")
    if a.ndim != 1 or a.shape != b.shape:
        raise InputError("A paired comparison needs one score per fold from each candidate.")
    with np.errstate(all="ignore"):
        rounding = np.abs(a - b) < 1e-12 * np.maximum(np.abs(a), np.abs(b))
        folds = FoldScores.check(
            np.where(rounding, 0.0, a - b), 1, fold_sizes, repeats, test_train_ratio
        )
    found = moments(folds.scores, folds.weights)
    mean, sd, n = found.mean.item(), found.sd.item(), found.n.item()
    gains = folds.scores[folds.usable, 0] * (1 if higher_is_better else -1)
    won, lost = int((gains > 0).sum()), int((gains < 0).sum())
    if n < 2:
        return Comparison(*names, mean, higher_is_better, None, None, None, level, won, lost, n)
    se = sd * math.sqrt(1 / n + folds.test_train_ratio)
    mean = 0.0 if abs(mean) < 1e-12 * sd else mean
    margin = float(stdtrit(n - 1, (1 + level) / 2)) * se
    p_value = float(2 * stdtr(n - 1, -abs(mean) / se)) if se else float(mean == 0)
    interval = (mean - margin, mean + margin)
    return Comparison(*names, mean, higher_is_better, se, interval, p_value, level, won, lost, n)
