"""The table of held-out scores, folds by values, and its means and standard errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.curve.checks import as_floats
from foldwise.display import count
from foldwise.errors import InputError


class Moments(NamedTuple):
    """The weighted mean and SD of the usable folds, and how many those are."""

    mean: Floats
    sd: Floats
    n: Ints


def moments(scores: Floats, weights: Floats) -> Moments:
    """Moments along the first axis, skipping weights of zero. Equal weights give divisor K - 1."""
    used = weights > 0
    n = used.sum(axis=0)
    scores = np.where(used, scores, 0.0)
    with np.errstate(all="ignore"):
        total = weights.sum(axis=0)
        mean = (weights * scores).sum(axis=0) / total
        deviations = np.where(used, scores - mean, 0.0)
        sd = np.sqrt((weights / total * deviations**2).sum(axis=0) * n / (n - 1))
    sd = np.where(sd <= 1e-14 * np.abs(mean), 0.0, sd)  # A spread that is only rounding is none.
    return Moments(mean, np.where(n > 1, sd, np.nan), n)


class Summary(NamedTuple):
    """What the folds say of each value. `complete` marks those scored on every usable fold."""

    mean: Floats
    fold_sd: Floats
    se: Floats
    complete: Bools


@dataclass(frozen=True, eq=False)
class FoldScores:
    """Scores with one row per split, repeat after repeat, and one column per value."""

    scores: Floats
    sizes: Floats
    weights: Floats  # For each score, the size of its fold; zero where it cannot be used.
    repeats: int
    test_train_ratio: float
    names: Sequence[str] | None

    @classmethod
    def check(
        cls,
        fold_scores: Any,
        n_values: int,
        fold_sizes: Any = None,
        repeats: int = 1,
        test_train_ratio: float | None = None,
        names: Sequence[str] | None = None,
    ) -> "FoldScores":
        """Copy and check the scores, and settle which of them can be used."""
        scores = as_floats(fold_scores, "fold_scores")
        if scores.ndim == 1 and n_values == 1:
            scores = scores[:, None]
        if scores.ndim != 2 or scores.shape[1] != n_values or not len(scores):
            hint = " Transpose it." if scores.ndim == 2 and len(scores) == n_values else ""
            raise InputError(
                f"fold_scores has shape {scores.shape}, but needs one row per fold and one "
                f"column per value ({count(n_values, 'column')}).{hint}"
            )
        n = len(scores)
        if not isinstance(repeats, int | np.integer) or repeats < 1 or n % repeats:
            raise InputError(
                f"{count(n, 'fold')} cannot be {repeats!r} repeats. "
                "Give every repeat the same number of folds, one repeat after another."
            )
        if names is not None and len(names) != n:
            raise InputError(f"There are {len(names)} fold names for {n} folds. Give one each.")
        if test_train_ratio is None:
            test_train_ratio = 1 / max(n // repeats - 1, 1)
        if not 0 <= test_train_ratio < np.inf:
            raise InputError(f"test_train_ratio is {test_train_ratio}. Give a positive number.")
        sizes = _check_sizes(fold_sizes, n)
        return cls(scores, sizes, _weigh(scores, sizes), int(repeats), test_train_ratio, names)

    @property
    def per_repeat(self) -> int:
        """The number of folds in one repeat."""
        return len(self.scores) // self.repeats

    @property
    def usable(self) -> Bools:
        """For each fold, whether it counts towards any mean."""
        return np.asarray((self.weights > 0).any(axis=1))

    def column(self, index: int) -> Floats:
        """The scores of one value, NaN where they cannot be used."""
        return np.where(self.weights[:, index] > 0, self.scores[:, index], np.nan)

    def name(self, fold: int) -> str:
        """What the user calls a fold."""
        if self.names is not None:
            return str(self.names[fold])
        if self.repeats == 1 or self.per_repeat == 1:
            return str(fold + 1)
        return f"{fold % self.per_repeat + 1} of repeat {fold // self.per_repeat + 1}"

    def rounds(self) -> list[slice]:
        """The rows of each repeat. Repeats of a single split are taken as one round."""
        size = self.per_repeat if self.per_repeat > 1 else len(self.scores)
        return [slice(start, start + size) for start in range(0, len(self.scores), size)]

    def summary(self) -> Summary:
        """Mean, fold SD and SE of each value. More repeats steady the SE, but do not shrink it."""
        mean, sd, n = moments(self.scores, self.weights)
        se: Floats
        if self.repeats == 1:
            se = sd / np.sqrt(np.maximum(n, 1))
        elif self.per_repeat == 1:
            # Random subsamples overlap. They count as the k-fold that holds out the same share.
            se = sd / np.sqrt(np.clip(n, 1, 1 + 1 / max(self.test_train_ratio, 1e-12)))
        else:
            within = [moments(self.scores[rows], self.weights[rows]) for rows in self.rounds()]
            sd = _root_mean_square(np.array([part.sd for part in within]))
            se = _root_mean_square(np.array([part.sd / np.sqrt(part.n) for part in within]))
        # An infinite score is a verdict on that value, not a gap to average over.
        mean[np.isinf(self.scores[self.sizes > 0]).any(axis=0)] = np.nan
        scored = np.isfinite(mean)
        return Summary(mean, sd, se, scored & (n == n.max(where=scored, initial=0)))


def _check_sizes(fold_sizes: Any, n_folds: int) -> Floats:
    if fold_sizes is None:
        return np.ones(n_folds)
    sizes = as_floats(fold_sizes, "fold_sizes")
    if sizes.shape != (n_folds,):
        raise InputError(f"There are {sizes.size} fold sizes for {n_folds} folds. Give one each.")
    valid = np.isfinite(sizes) & (sizes >= 0)
    if not valid.all():
        fold = int(np.argmin(valid))
        raise InputError(
            f"Fold {fold + 1} has size {sizes[fold]:g}. Give the number of rows that it holds out."
        )
    return sizes


def _weigh(scores: Floats, sizes: Floats) -> Floats:
    """Means over different folds cannot be compared, so a fold that most values lack is dropped."""
    finite = np.isfinite(scores)
    if not finite.all():
        gaps = np.isnan(scores[:, finite.any(axis=0)])
        dropped = 2 * gaps.sum(axis=1) > gaps.shape[1]
        finite &= ~dropped[:, None]
    return finite * sizes[:, None]


def _root_mean_square(rows: Floats) -> Floats:
    known = np.isfinite(rows)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.sqrt((rows**2).sum(axis=0, where=known) / known.sum(axis=0)))
