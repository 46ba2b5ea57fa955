"""The cross-validation curve: means with one-SE bars, the two choices, and shaded regions."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import ticker
from matplotlib.transforms import ScaledTranslation

from foldwise.arrays import Bools, Floats
from foldwise.curve import Curve
from foldwise.curve.axis import is_numeric
from foldwise.errors import InputError
from foldwise.present.figures import BLUE, GREY, INK, plain, styled_axes
from foldwise.present.value_axis import draw_value_axis, mark_choices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The shades differ in lightness or texture, and each band is named, so hue is never needed.
_SHADES: dict[str, dict[str, Any]] = {
    "sharp": {"facecolor": "#c3d9ea"},
    "gradual": {"facecolor": "#e2edf5"},
    "flat": {"facecolor": "#fafafa"},
    "noisy": {"facecolor": "#fdf6e8", "hatch": "//", "edgecolor": "#ead9b5"},
}
_MOST_FOLD_LINES = 100


def plot_curve(
    curve: Curve, ax: "Axes | None" = None, *, folds: bool = False, regions: bool = True
) -> "Axes":
    """Draw the curve on `ax`, or on new axes."""
    if folds and curve.fold_scores is None:
        raise InputError("This curve has only the means, so there are no fold lines to draw.")
    ax = styled_axes(ax)
    x = draw_value_axis(ax, curve.axis, curve.values, curve.n_predictors)
    if folds:
        _draw_folds(ax, curve, x)
    bars = None if curve.se is None else np.nan_to_num(curve.se, posinf=0)
    draw_points(ax, curve, x, curve.mean, bars, "mean" if bars is None else "mean ± one SE")
    mark_choices(ax, curve, x)
    if curve.se is not None and curve.axis.simpler:
        limit = curve.mean[curve.best_index] + curve.sign * curve.se[curve.best_index]
        ax.axhline(limit, color=INK, linestyle=":", linewidth=0.8, label="one SE from the best")
    ax.set_ylabel(plain(curve.title, 70))
    _scale_scores(ax, curve.mean[np.isfinite(curve.mean)])
    ax.margins(x=0.03, y=0.12)
    if regions:
        _shade_regions(ax, curve, x)
    draw_legend(ax)
    return ax


def draw_points(
    ax: "Axes", curve: Curve, x: Floats, y: Floats, bars: Floats | None, label: str
) -> None:
    """Points with bars, joined unless they are categories. Those never chosen are crosses."""
    dense = len(x) > 30
    kept = curve.candidates
    ax.errorbar(
        x[kept],
        y[kept],
        None if bars is None else bars[kept],
        fmt="o-" if is_numeric(curve.values) else "o",
        color=BLUE,
        ecolor=GREY,
        markersize=2.8 if dense else 5,
        linewidth=1.2,
        elinewidth=0.6 if dense else 1,
        capsize=0 if dense else 3,
        label=label,
        zorder=3,
    )
    excluded: Bools = ~curve.eligible & np.isfinite(y)
    if excluded.any():
        ax.plot(x[excluded], y[excluded], "x", color=GREY, markersize=4, label="cannot be chosen")


def draw_legend(ax: "Axes") -> None:
    """The legend: below the axes if the layout can make room, else wherever it hides least."""
    figure = ax.figure.figure  # The whole figure, even if the axes are in a subfigure.
    slanted = any(label.get_rotation() for label in ax.get_xticklabels())
    if figure.get_layout_engine() is None or slanted:
        ax.legend(loc="best", bbox_to_anchor=(0, 0, 1, 0.93), fontsize=8.5, framealpha=0.9)
        return
    below = ax.transAxes + ScaledTranslation(0, -0.47, figure.dpi_scale_trans)
    entries = len(ax.get_legend_handles_labels()[1])
    room = 1.15 * ax.bbox.width  # The layout will widen the axes by about this much.
    for n_lines in range(1, entries + 1):
        legend = ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            ncols=-(-entries // n_lines),
            columnspacing=1.2,
            fontsize=8.5,
            frameon=False,
        )
        if legend.get_window_extent().width <= room:
            break


def _draw_folds(ax: "Axes", curve: Curve, x: Floats) -> None:
    assert curve.folds is not None
    usable, order = np.flatnonzero(curve.folds.usable), np.argsort(x)
    shown = usable[:: -(-len(usable) // _MOST_FOLD_LINES)]
    if curve.dominant_fold is not None:
        shown = np.union1d(shown, [curve.dominant_fold])
    scores = np.where(curve.folds.weights[shown] > 0, curve.folds.scores[shown], np.nan)
    lines = ax.plot(x[order], scores[:, order].T, color=GREY, linewidth=0.6, alpha=0.55)
    whole = len(shown) == len(usable)
    lines[0].set_label("each fold" if whole else f"{len(shown)} of {len(usable):,} folds")


def _scale_scores(ax: "Axes", means: Floats) -> None:
    """A few huge scores would press all the others flat on a linear axis."""
    sizes = np.abs(means)
    if means.min() > 0 and sizes.max() > 100 * sizes.min():
        ax.set_yscale("log", nonpositive="clip")
        ax.set_ylim(bottom=means.min() / 3)
        ax.set_ylabel(f"{ax.get_ylabel()}, log scale")
    elif means.min() < -100 * max(abs(means.max()), 1):
        ax.set_yscale("symlog", linthresh=max(abs(means.max()), 1))
    ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.8g}"))


def _shade_regions(ax: "Axes", curve: Curve, x: Floats) -> None:
    positions = curve.axis.positions(curve.values)
    for region in curve.outline.regions:
        ends = [curve.index(region.start), curve.index(region.stop)]
        ax.axvspan(*x[ends], linewidth=0, zorder=0, **_SHADES[region.label])
        ax.axvline(x[ends[1]], color="white", linewidth=1.5, zorder=0.5)
        width = np.ptp(positions[ends]) / np.ptp(positions)
        if width > 0.025:
            middle = np.sqrt(x[ends]).prod() if curve.axis.log else x[ends].mean()
            ax.text(
                float(middle),
                0.985,
                region.label,
                transform=ax.get_xaxis_transform(),
                rotation=0 if width > 0.08 else 90,
                ha="center",
                va="top",
                fontsize=8.5,
                style="italic",
                color=INK,
            )
