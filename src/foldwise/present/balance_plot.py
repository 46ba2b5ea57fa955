"""What each fold holds out."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import ticker

from foldwise.present.figures import PALETTE, plain, styled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from foldwise.validation.balance import Balance


def plot_balance(balance: "Balance", ax: "Axes | None" = None) -> "Axes":
    """A bar for each fold, divided by class if there are classes."""
    ax = styled_axes(ax)
    parts = balance.classes or {"": balance.held_out}
    x, below = np.arange(1, len(balance.held_out) + 1), np.zeros(len(balance.held_out))
    bars = []
    for index, heights in enumerate(parts.values()):
        colour, hatch = PALETTE[index % len(PALETTE)], "//" * (index // len(PALETTE))
        bars.append(ax.bar(x, heights, bottom=below, color=colour, hatch=hatch))
        below += heights
    ax.xaxis.set_major_locator(ticker.MaxNLocator(20, integer=True, min_n_ticks=1))
    ax.set(xlabel="split", ylabel="rows held out", xlim=(0.4, len(x) + 0.6))
    if balance.classes:
        names = [plain(name, 24) for name in parts]
        ax.legend(bars, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8.5)
    return ax
