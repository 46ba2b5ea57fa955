"""The sentences of a reading. None says more than the numbers behind it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.curve import phrases
from foldwise.curve.axis import is_numeric, show
from foldwise.curve.comparison import Comparison
from foldwise.curve.shape import Region
from foldwise.display import count, listing, number

if TYPE_CHECKING:
    from foldwise.curve.curve import Curve

_MOST_REGIONS = 6


def summary(curve: "Curve") -> str:
    """The verdict: the best value, whether it is clearly better, and the one-SE trade."""
    best, gain = curve.label(curve.best_index), curve.verdict.gain
    if len(curve.candidates) == 1:
        return f"{curve.title} was scored only at {best}, so there is nothing to compare."
    opening = (
        f"{curve.title} is {'highest' if curve.metric.higher_is_better else 'lowest'} at {best}"
    )
    if curve.se is None:
        return f"{opening}. That is the better estimate, but its uncertainty is unknown."
    if gain is None:
        empty = phrases.is_empty(curve, curve.best_index)
        return f"{opening}, {'the empty model' if empty else 'the simplest model tried'}."
    verdict = "clearly better" if curve.verdict.improves else "but not clearly better"
    return f"{opening}, {verdict} than {_rival(curve, gain)}. {_one_se(curve)}".strip()


def _rival(curve: "Curve", gain: Comparison) -> str:
    return phrases.simplest(curve) if curve.axis.simpler else f"the runner-up, {gain.b}"


def _one_se(curve: "Curve") -> str:
    best, choice, sizes = curve.best_index, curve.one_se_index, curve.n_predictors
    if curve.axis.simpler is None or phrases.is_empty(curve, choice):
        return ""  # The empty model has a finding of its own.
    if choice == best:
        return "No simpler model is within one SE of it."
    opening = f"The one-SE choice, {curve.label(choice)},"
    loss = abs(curve.mean[choice] - curve.mean[best])
    share = _share(curve, loss, curve.mean[best])
    cost = f"gives up {number(loss, 3)}" + (f" ({share})" if share else "")
    if sizes is not None and sizes[choice] < sizes[best]:
        kept = count(sizes[choice], "predictor")
        return f"{opening} {cost} and uses {kept} instead of {sizes[best]:,}."
    if curve.axis.noun == "penalty" and is_numeric(curve.values) and curve.best > 0:
        return f"{opening} {cost} for {number(curve.one_se / curve.best, 2)} times the penalty."
    return f"{opening} {cost} for a simpler model."


def _share(curve: "Curve", change: float, base: float) -> str:
    """A change as a percentage, if the metric is a loss that is not itself a share."""
    if curve.metric.higher_is_better or curve.metric.is_rate or not 0 < change < 10 * base:
        return ""
    return f"{number(100 * change / base, 2)}%"


def level(curve: "Curve") -> str:
    """How good the best mean is, against the simplest model and allowing for the choice."""
    best, gain = curve.mean[curve.best_index], curve.verdict.gain
    if gain is None:
        text = f"The best mean is {number(best)}"
        if len(curve.candidates) > 1:
            last = int(curve.candidates[-1])
            text += f", against {number(curve.mean[last])} for the most complex model"
            text += f" ({curve.label(last)})"
        text += "."
    else:
        rival = "the empty model" if phrases.is_empty(curve, curve.candidates[0]) else gain.b
        evidence = "" if gain.interval is None else f" ({gain.evidence()})"
        share = _share(curve, gain.gain, best - gain.difference)
        size = number(gain.gain, 3) + (f", or {share}" if share else "")
        text = (
            f"{number(best)} against {number(best - gain.difference)} for {rival}: "
            f"a {'gain' if curve.verdict.improves else 'difference'} of {size}{evidence}."
        )
    if curve.verdict.doubt:
        text += f" {curve.verdict.doubt}"
    corrected = curve.corrected_score
    if corrected is not None and number(corrected) != number(best):
        text += f" Allowing for having picked the winner, the estimate is {number(corrected)}."
    return text


def variability(curve: "Curve") -> str:
    """How much the folds, and the repeats, disagree."""
    best, folds = curve.best_index, curve.folds
    if curve.se is None:
        cause = "the held-out rows were scored all together" if curve.pooled else "there are no SEs"
        if folds is not None:
            cause = "only one fold was scored"
        return (
            f"Unknown, because {cause}. Fold variability is needed before calling a value better."
        )
    if folds is None or curve.fold_sd is None:
        return f"The SE is {number(curve.se[best], 3)} at the best value."
    scores = folds.scores[folds.weights[:, best] > 0, best]
    text = (
        f"At the best value the {len(scores):,} folds run from {number(scores.min())} to "
        f"{number(scores.max())} (SD {number(curve.fold_sd[best], 3)}), "
        f"and the SE of their mean is {number(curve.se[best], 3)}."
    )
    if (chosen := curve.best_by_repeat) is None or not len(chosen):
        return text
    return f"{text} Repeats reuse the rows, so they do not shrink the SE. {_spread(curve, chosen)}"


def _spread(curve: "Curve", chosen: Any) -> str:
    names = list(map(show, chosen))
    if len(set(names)) == 1:
        return f"All {len(names)} repeats chose {curve.axis.noun} {names[0]}."
    if not is_numeric(chosen):
        tally = [f"{name} in {names.count(name)}" for name in dict.fromkeys(names)]
        return f"Of {len(names)} repeats, the best was {listing(tally)}."
    median = np.quantile(chosen, 0.5, method="nearest")
    return (
        f"Across {len(names)} repeats the best {curve.axis.noun} ran from {show(chosen.min())} "
        f"to {show(chosen.max())} (median {show(median)})."
    )


def shape(curve: "Curve", steepest: tuple[Any, Any] | None) -> str:
    """The regions from the simplest value onwards, and the steepest step."""
    regions = curve.outline.regions
    if not regions or (curve.se is None and len(curve.candidates) == 2):
        return ""
    whole = f"from {curve.axis.noun} {show(regions[0].start)} to {show(regions[-1].stop)}"
    if [region.label for region in regions] == ["flat"]:
        caveat = "Flat does not show that these models perform equally."
        if curve.verdict.improves:
            caveat = "The gain shows only when the models are compared fold by fold."
        return f"Flat {whole}: every change is small beside the SE. {caveat}"
    if [region.label for region in regions] == ["noisy"]:
        sentences = [f"Noisy {whole}: the mean or its SE moves, but with no clear trend."]
    else:
        sentences = [_walk(curve, regions)]
    if steepest is not None and len(curve.candidates) > 2:
        a, b = sorted(map(curve.index, steepest), key=list(curve.candidates).index)
        sentences.append(
            f"The steepest step is from {show(curve.values[a])} to {show(curve.values[b])} "
            f"({number(abs(curve.mean[a] - curve.mean[b]), 3)})."
        )
    if curve.se is None:
        sentences.append("This is shape only, with the uncertainty unknown.")
    elif any(_surrounds(region, curve.best) for region in regions if region.label == "flat"):
        sentences.append("The best value lies inside a flat part, so its exact place means little.")
    return " ".join(sentences)


def _surrounds(region: Region, value: float) -> bool:
    return bool(min(region.start, region.stop) < value < max(region.start, region.stop))


def _walk(curve: "Curve", regions: list[Region]) -> str:
    shown = regions if len(regions) <= _MOST_REGIONS else regions[: _MOST_REGIONS - 1]
    parts = [
        f"{describe_region(region)} from {show(region.start)} to {show(region.stop)}"
        for region in shown
    ]
    if rest := regions[len(shown) :]:
        labels = list(dict.fromkeys(map(describe_region, rest)))
        parts.append(f"then by turns {listing(labels)} to {show(rest[-1].stop)}")
    moves = "falls" if curve.axis.simpler == "larger" else "rises"
    walk = ", ".join(parts).replace("noisy from", "noisy (no clear trend) from", 1)
    return f"As the {curve.axis.noun} {moves}: {walk}."


def describe_region(region: Region) -> str:
    """A region's label with its direction: "sharp improvement", "flat"."""
    nouns = {"improving": " improvement", "worsening": " worsening", None: ""}
    return region.label + nouns[region.direction]
