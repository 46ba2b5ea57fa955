"""Things about a curve that need attention. Each check speaks only where it applies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from foldwise.curve import phrases
from foldwise.curve.axis import is_numeric, show
from foldwise.curve.selection import near_best
from foldwise.display import count, listing, number

if TYPE_CHECKING:
    from foldwise.curve.curve import Curve


@dataclass(frozen=True)
class Finding:
    """Something that needs attention: a stable `kind` for programs, a `message` for people."""

    kind: str
    message: str

    def __str__(self) -> str:
        return self.message


def find_all(curve: "Curve") -> list[Finding]:
    """The fitter's findings, then the curve's own of every other kind."""
    supplied = {finding.kind for finding in curve.extra_findings}
    own = ((kind, check(curve)) for kind, check in _CHECKS.items() if kind not in supplied)
    return [*curve.extra_findings, *(Finding(kind, message) for kind, message in own if message)]


def _unusable_fold(curve: "Curve") -> str | None:
    if (folds := curve.folds) is None:
        return None
    sentences = []
    if len(unusable := np.flatnonzero(~folds.usable)):
        cause = "no usable score" if folds.sizes[unusable].any() else "no weight"
        rest = len(folds.scores) - len(unusable)
        sentences.append(
            f"{phrases.folds_named(folds, unusable)} had {cause}. "
            f"The means and SEs rest on the other {count(rest, 'fold')}."
        )
    gaps = (folds.weights[:, np.isfinite(curve.mean)] == 0) & folds.usable[:, None]
    if gaps.any():
        partial = np.flatnonzero(np.isfinite(curve.mean))[gaps.any(axis=0)]
        verdict = "" if curve.eligible[partial].any() else " and cannot be chosen"
        sentences.append(
            f"{phrases.folds_named(folds, np.flatnonzero(gaps.any(axis=1)))} had no score at "
            f"{phrases.values_named(curve, partial)}, which "
            f"{'is' if len(partial) == 1 else 'are'} averaged over fewer folds{verdict}."
        )
    return " ".join(sentences)


def _unusable_value(curve: "Curve") -> str | None:
    unscored = np.flatnonzero(np.isnan(curve.mean))
    if not len(unscored):
        return None
    return (
        f"There is no finite score at {phrases.values_named(curve, unscored)}, so no choice there."
    )


def _dominant_fold(curve: "Curve") -> str | None:
    if (found := curve.dominance) is None or curve.folds is None:
        return None
    return (
        f"Fold {curve.folds.name(found.fold)} dominates the score at {curve.label(found.index)}: "
        f"the mean is {number(found.mean)} with it and {number(found.without)} without. "
        "Look at the rows that it holds out."
    )


def _no_improvement(curve: "Curve") -> str | None:
    if curve.se is None or curve.axis.simpler is None or len(curve.candidates) < 2:
        return None
    if curve.verdict.improves:
        return None
    beats = "clearly beats" if curve.verdict.gain else "beats"
    return (
        f"Nothing {beats} {phrases.simplest(curve)}, though a small gain could hide in the noise."
    )


def _empty_model(curve: "Curve") -> str | None:
    sizes, best, choice = curve.n_predictors, curve.best_index, curve.one_se_index
    if sizes is None or sizes[choice] > 0:
        return None
    extreme = phrases.extreme(curve)
    if sizes[best] == 0:
        both = f"Both the {extreme} and the one-SE choice are" if curve.se is not None else ""
        return f"{both or f'The {extreme} is'} the empty model, which uses no predictors."
    versus = curve.compare_at(best, choice)
    advice = curve.verdict.doubt
    if versus.clear and curve.verdict.improves:  # Within one SE, only pairing can make it so.
        advice = (
            f"That gain is clear, so prefer the {extreme}: the one-SE rule misses it because "
            "most of the variation between folds is shared by every model."
        )
    return (
        f"The one-SE choice is the empty model, which uses no predictors. The {extreme}, with "
        f"{count(sizes[best], 'predictor')}, gains {number(versus.gain, 3)} over it "
        f"({versus.evidence()}). {advice}"
    ).strip()


def _best_at_edge(curve: "Curve") -> str | None:
    order, best, values = curve.candidates, curve.best_index, curve.values
    if len(order) < 3 or not is_numeric(values) or best not in (order[0], order[-1]):
        return None
    if phrases.is_empty(curve, best) or values[best] == 0:
        return None  # Nothing lies beyond the empty model, or beyond a penalty of zero.
    inner = order[1] if best == order[0] else order[-2]
    side = "larger" if values[best] > values[inner] else "smaller"
    regions = curve.outline.regions
    if regions[0 if best == order[0] else -1].label == "flat":
        advice = f"The curve is flat there, so {side} values are unlikely to gain much."
    else:
        advice = f"A {side} value may do better: extend the grid, if it can go further."
    return f"The best value, {curve.label(best)}, is at the edge of the grid. {advice}"


def _tied_values(curve: "Curve") -> str | None:
    tied = curve.candidates[near_best(curve.sign * curve.mean[curve.candidates])]
    if len(tied) < 2:
        return None
    rule = "the simplest" if curve.axis.simpler else "the first"
    return (
        f"{len(tied):,} values tie for the best mean, so {rule} of them, "
        f"{curve.label(curve.best_index)}, is chosen."
    )


def _zero_se(curve: "Curve") -> str | None:
    if curve.se is None or curve.se[curve.best_index] > 0:
        return None
    return (
        "The SE at the best value is zero, because every fold scored the same. "
        "That does not make the score certain, and it leaves the one-SE rule no room."
    )


def _unequal_variability(curve: "Curve") -> str | None:
    """Among the values whose means are as good as the best, the steadiest and the least steady."""
    if (se := curve.se) is None or phrases.is_empty(curve, curve.one_se_index):
        return None
    order, best = curve.candidates, curve.best_index
    gaps = np.abs(curve.mean[order] - curve.mean[best])
    alike = order[gaps <= np.minimum(se[order], se[best]) / 2]
    steady, loose = int(alike[se[alike].argmin()]), int(alike[se[alike].argmax()])
    if not 0 < 2 * se[steady] < se[loose] * (1 - 1e-9):
        return None
    ratio = float(se[loose]) / float(se[steady])
    name, spread = ("SE", se) if curve.fold_sd is None else ("fold SD", curve.fold_sd)
    equal = number(curve.mean[steady]) == number(curve.mean[loose])
    pair = listing([curve.label(steady), show(curve.values[loose])])
    return (
        f"The means at {pair} are {'equal' if equal else 'alike'}, but the folds vary about "
        f"{'twice' if ratio < 2.5 else f'{number(ratio, 2)} times'} as much at "
        f"{show(curve.values[loose])} ({name} {number(spread[loose], 3)} against "
        f"{number(spread[steady], 3)})."
    )


_CHECKS: dict[str, Callable[["Curve"], str | None]] = {
    "unusable_fold": _unusable_fold,
    "unusable_value": _unusable_value,
    "dominant_fold": _dominant_fold,
    "empty_model": _empty_model,
    "no_improvement": _no_improvement,
    "best_at_edge": _best_at_edge,
    "tied_values": _tied_values,
    "zero_se": _zero_se,
    "unequal_variability": _unequal_variability,
}
