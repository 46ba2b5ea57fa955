"""In-sample criteria and the cross-validated curve, on one axis of values."""

from typing import TYPE_CHECKING

import numpy as np

from foldwise.curve.axis import show
from foldwise.present.curve_plot import draw_legend
from foldwise.present.figures import BLUE, GREEN, PURPLE, VERMILION, plain, styled_axes
from foldwise.present.value_axis import draw_value_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from foldwise.validation.criteria import Criteria

_STYLES = {
    "cross-validation": (BLUE, "-", "o"),
    "AIC": (VERMILION, "--", "s"),
    "BIC": (GREEN, "-.", "^"),
    "adjusted R-squared": (PURPLE, ":", "D"),
}


def plot_criteria(criteria: "Criteria", ax: "Axes | None" = None) -> "Axes":
    """Their units differ, so each runs from 0 at its best to 1 at its worst."""
    ax = styled_axes(ax)
    x = draw_value_axis(ax, criteria.axis, criteria.values)
    order = np.argsort(x)
    for rank, (name, losses) in enumerate(criteria.losses.items()):
        colour, line, marker = _STYLES[name]
        best = criteria.best_index(name)
        excess = losses - losses[best]
        shares = excess / (np.nanmax(excess) or 1)
        label = f"{name}: best at {plain(show(criteria.values[best]), 20)}"
        ax.plot(x[order], shares[order], color=colour, linestyle=line, linewidth=1.4)
        # Each choice has its own row below zero, so that choices that agree all stay visible.
        ax.plot(x[best], -0.03 * (rank + 1), marker, color=colour, linestyle=line, label=label)
    ax.set_yticks([0, 0.25, 0.5, 0.75, 1], ["best", "", "halfway", "", "worst"])
    ax.set_ylabel("each criterion, within its own range")
    draw_legend(ax)
    return ax
