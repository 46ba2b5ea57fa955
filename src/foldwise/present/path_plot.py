"""The coefficient path: how each predictor enters as the penalty falls."""

from typing import TYPE_CHECKING

import numpy as np

from foldwise.curve import PENALTY
from foldwise.errors import InputError
from foldwise.present.figures import GREY, INK, PALETTE, plain, styled_axes
from foldwise.present.value_axis import draw_value_axis, mark_choices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from foldwise.api import GLM

_MOST_NAMED = 12
_MOST_DRAWN = 300


def plot_path(model: "GLM", ax: "Axes | None" = None, output: int = 0) -> "Axes":
    """Coefficients per SD of their columns, so that they share a scale. The largest are named."""
    outputs, path = model.schema.outcome.outputs, model.path()
    if output not in range(max(len(outputs), 1)):
        raise InputError(f"output={output!r} is not the position of one of the model's outputs.")
    effects = np.array([path.coef(i)[:, output] for i in range(len(model.lambdas))])
    effects *= model.column_sds
    # What matters at the chosen penalty comes first, then what enters earliest.
    chosen = -1 if model.tuning is None else model.curve.best_index
    order = np.lexsort((-(effects != 0).sum(axis=0), -np.abs(effects[chosen])))
    order = order[effects[:, order].any(axis=0)][:_MOST_DRAWN]

    ax = styled_axes(ax)
    x = draw_value_axis(ax, PENALTY, model.lambdas, model.n_predictors)
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.plot(x, effects[:, order[_MOST_NAMED:]], color=GREY, linewidth=0.6, alpha=0.5)
    lines = []
    for rank, column in enumerate(order[:_MOST_NAMED]):
        dashes, colour = divmod(rank, len(PALETTE))
        style, marker = ("-", "-.")[dashes], "o" if len(x) == 1 else ""
        lines += ax.plot(x, effects[:, column], color=PALETTE[colour], ls=style, marker=marker)
    names = [plain(model.feature_names[column], 32) for column in order[:_MOST_NAMED]]
    if model.tuning is not None:
        before = len(ax.lines)
        mark_choices(ax, model.curve, x, best_colour=INK)  # Every hue is a predictor here.
        lines += ax.lines[before:]
        names += [str(line.get_label()) for line in ax.lines[before:]]
    ax.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9)
    ax.set_ylabel("coefficient per SD" + (f", for {plain(outputs[output], 30)}" if outputs else ""))
    return ax
