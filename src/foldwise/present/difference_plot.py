"""Paired differences from the best value: the curve without the variation that folds share."""

from typing import TYPE_CHECKING

import numpy as np

from foldwise.curve import Curve
from foldwise.errors import InputError
from foldwise.present.curve_plot import draw_legend, draw_points
from foldwise.present.figures import INK, plain, styled_axes
from foldwise.present.value_axis import draw_value_axis, mark_choices

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_differences(curve: Curve, ax: "Axes | None" = None) -> "Axes":
    """Draw how much worse than the best each value is, on `ax` or on new axes."""
    if curve.fold_sd is None:
        raise InputError("Paired differences need the scores of two folds or more at each value.")
    pairs = [curve.compare_at(curve.best_index, index) for index in range(len(curve.values))]
    shortfall = np.where(np.isfinite(curve.mean), [pair.gain for pair in pairs], np.nan)
    margins = np.array([np.ptp(pair.interval or np.nan) / 2 for pair in pairs])
    ax = styled_axes(ax)
    x = draw_value_axis(ax, curve.axis, curve.values, curve.n_predictors)
    draw_points(ax, curve, x, shortfall, margins, "paired difference, 95% interval")
    ax.axhline(0, color=INK, linewidth=0.8)
    mark_choices(ax, curve, x)
    ax.set_ylabel(f"Worse than the best by ({plain(curve.metric.label, 30)})")
    ax.margins(x=0.03)
    draw_legend(ax)
    return ax
