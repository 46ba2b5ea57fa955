"""Held-out scores beside training scores, where overfitting shows as the gap between them."""

from typing import TYPE_CHECKING

import numpy as np

from foldwise.display import number
from foldwise.errors import InputError
from foldwise.present.curve_plot import draw_legend, plot_curve
from foldwise.present.figures import BLUE, GREEN, plain, styled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from foldwise.validation.result import Validation
    from foldwise.validation.tuning import Tuning

_MOST_NAMES = 20


def plot_validation(result: "Validation", ax: "Axes | None" = None) -> "Axes":
    """Each fold's two scores, and the held-out mean within its band of one SE."""
    if result.is_pooled:
        raise InputError(f"The {result.label} has no fold scores to draw. Use fewer folds.")
    ax = styled_axes(ax)
    names = result.experiment.plan.names
    x, size = np.arange(1, len(names) + 1), 6 if len(names) <= 50 else 2
    ax.plot(x, result.fold_scores, "o", color=BLUE, markersize=size, label="held out")
    ax.plot(x, result.train_scores, "s", color=GREEN, ms=size, fillstyle="none", label="training")
    label = f"held-out mean {number(result.mean)}"
    if np.isfinite(result.se):
        ax.axhspan(result.mean - result.se, result.mean + result.se, color=BLUE, alpha=0.12, lw=0)
        label += f" ± one SE ({number(result.se, 3)})"
    ax.axhline(result.mean, color=BLUE, linewidth=1, label=label)
    is_named = len(names) <= _MOST_NAMES and result.experiment.plan.repeats == 1
    if is_named:
        ax.set_xticks(x, [plain(name, 12) for name in names])
    ax.set_xlabel("fold" if is_named else "split")
    ax.set_ylabel(plain(f"{result.label} ({result.direction} is better)", 70))
    ax.yaxis.set_major_formatter(lambda y, _: number(y, 6))
    ax.set_title(plain(result.name), loc="left")
    ax.margins(y=0.15)
    draw_legend(ax)
    return ax


def plot_tuning(tuning: "Tuning", ax: "Axes | None" = None) -> "Axes":
    """The curve, and the training score at each value."""
    curve = tuning.curve
    ax = plot_curve(curve, ax)
    kept, x = curve.candidates, curve.axis.positions(curve.values)
    x = np.exp2(x) if curve.axis.log else x
    training = tuning.train_mean[kept]
    if np.isfinite(training).any():
        ax.plot(x[kept], training, "s--", color=GREEN, ms=4, fillstyle="none", label="training")
        if ax.get_yscale() == "log":  # An exact fit scores zero, which a log axis cannot reach.
            floor = max(float(np.nanmin(training)) / 2, float(np.nanmin(curve.mean)) / 100)
            ax.set_ylim(bottom=min(ax.get_ylim()[0], floor))
        draw_legend(ax)
    return ax
