"""Models against the best one, paired by fold."""

from typing import TYPE_CHECKING

import numpy as np

from foldwise.display import number
from foldwise.present.figures import BLUE, GREY, VERMILION, plain, styled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from foldwise.validation.comparing import ModelComparison

_MOST_FOLD_DOTS = 100


def plot_comparison(comparison: "ModelComparison", ax: "Axes | None" = None) -> "Axes":
    """How much worse than the best each model is. Pairing cancels what makes a fold hard."""
    ax = styled_axes(ax)
    curve, best = comparison.curve, comparison[comparison.best]
    ax.axvline(0, color=VERMILION, linewidth=1)
    ax.plot(0, 0, "D", color=VERMILION, label="best mean")
    for row, (name, paired) in enumerate(comparison.differences.items(), 1):
        behind = curve.sign * (comparison[name].fold_scores - best.fold_scores)
        if len(behind) <= _MOST_FOLD_DOTS and not best.is_pooled:
            heights = np.full(len(behind), row + 0.18)
            label = "each fold" if row == 1 else None
            ax.plot(behind, heights, "|", color=GREY, label=label)
        margin = paired.interval and (paired.interval[1] - paired.interval[0]) / 2
        label = "mean" if margin is None else "mean and paired 95% interval"
        ax.errorbar(
            -paired.gain, row, xerr=margin, fmt="o", color=BLUE, capsize=3, label=label * (row == 1)
        )
    ranked = [comparison[name] for name in comparison.ranking]
    means = ["failed" if each.failures else number(each.mean) for each in ranked]
    labels = [f"{plain(each.name, 30)}\n{mean}" for each, mean in zip(ranked, means, strict=True)]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.set_xlabel(f"how much worse than {plain(comparison.best, 30)} →")
    ax.xaxis.set_major_formatter(lambda x, _: number(x, 6))
    ax.set_title(plain(curve.title, 70), loc="left")
    ax.legend(loc="upper right", fontsize=8.5)
    return ax
