"""The horizontal axis that every plot over a curve's values shares."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import ticker

from foldwise.arrays import Array, Floats, Ints
from foldwise.curve import Axis, Curve, phrases
from foldwise.curve.axis import is_numeric, show
from foldwise.display import number
from foldwise.present.figures import INK, VERMILION, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_COUNTS = 12


def draw_value_axis(
    ax: "Axes", axis: Axis, values: Array, n_predictors: Ints | None = None
) -> Floats:
    """Label the axis with real values and its simpler end. Returns where to draw each value."""
    x = axis.positions(values)
    title = plain(axis.name)
    if not is_numeric(values):
        names = [plain(show(value), 24) for value in values]
        slanted = sum(map(len, names)) > 60
        ax.set_xticks(x, names, rotation=30 * slanted, ha="right" if slanted else "center")
        ax.set_xlim(-0.5, len(x) - 0.5)
    elif axis.log:
        x = np.exp2(x)
        _label_log_axis(ax, x, values)
        title += " (log scale)"
    elif values.dtype.kind == "i":
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    ends = {"larger": f"{title}      simpler →", "smaller": f"← simpler      {title}", None: title}
    ax.set_xlabel(ends[axis.simpler])
    if n_predictors is not None:
        _count_predictors(ax, x, axis.positions(values), n_predictors)
    return x


def mark_choices(ax: "Axes", curve: Curve, x: Floats, best_colour: str = VERMILION) -> None:
    """A solid line at the best value and a dashed one at the one-SE choice, for the legend."""
    choices = [(phrases.extreme(curve), curve.best_index, best_colour, "-")]
    if curve.se is not None and curve.axis.simpler:
        choices.append(("one-SE choice", curve.one_se_index, INK, "--"))
    for name, index, colour, style in choices:
        label = f"{name}: {plain(show(curve.values[index]), 30)}"
        ax.axvline(x[index], ymax=0.94, color=colour, linestyle=style, linewidth=1.2, label=label)


def _label_log_axis(ax: "Axes", x: Floats, values: Array) -> None:
    ax.set_xscale("log")
    ticks, positive = x, x[values > 0]
    if len(x) > 8 or np.diff(np.log(np.sort(x))).min(initial=1) < np.ptp(np.log(x)) / 12:
        low, high = positive.min(), positive.max()
        subs = (1, 2, 5) if high < 300 * low else (1, 3) if high < 20_000 * low else (1,)
        locator = ticker.LogLocator(subs=subs, numticks=10)
        ticks = np.asarray(locator.tick_values(low, high))
        ticks = np.concatenate([ticks[(ticks >= low) & (ticks <= high)], x[values == 0]])
    zero = x[values == 0]
    ax.set_xticks(ticks, ["0" if tick in zero else number(tick) for tick in ticks])
    ax.xaxis.set_minor_locator(ticker.NullLocator())


def _count_predictors(ax: "Axes", x: Floats, positions: Floats, n_predictors: Ints) -> None:
    """Counts along the top, at values far enough apart for the labels not to touch."""
    gap, shown = np.ptp(positions) / _MOST_COUNTS, [int(np.argmax(positions))]
    for index in np.argsort(-positions)[1:]:
        if positions[shown[-1]] - positions[index] >= 0.99 * gap:
            shown.append(int(index))
    top = ax.secondary_xaxis("top", zorder=2)
    top.set_xticks(x[shown], [f"{n_predictors[i]:,}" for i in shown], fontsize=9)
    top.xaxis.set_minor_locator(ticker.NullLocator())
    top.set_xlabel("predictors in use", fontsize=9)
