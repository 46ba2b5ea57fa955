"""The criterion against its prediction from the other half of the sample."""

from typing import TYPE_CHECKING

from foldwise.display import number
from foldwise.present.curve_plot import draw_legend
from foldwise.present.figures import BLUE, GREY, VERMILION, plain, styled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from foldwise.validation.double_result import DoubleValidation

_MOST_POINTS = 2000


def plot_double(result: "DoubleValidation", ax: "Axes | None" = None) -> "Axes":
    """Both halves of the first split, with the line on which perfect predictions would lie."""
    ax = styled_axes(ax)
    experiment = result.validation.experiment
    criterion = experiment.sample.y
    predicted = result.validation.out_of_fold().reshape(-1, len(criterion))[0]
    for half, (colour, marker) in enumerate([(BLUE, "o"), (VERMILION, "^")]):
        rows = experiment.sample.counted(experiment.plan.split(1 - half)[1])
        rows = rows[:: 1 + len(rows) // _MOST_POINTS]
        fitted, tested = (plain(result.halves[i], 20) for i in (half, 1 - half))
        label = f"fitted on {fitted}, tested on {tested}: r = {number(result.validity[half], 3)}"
        size, alpha = (4, 0.6) if len(rows) < 500 else (2.5, 0.35)
        ax.plot(
            predicted[rows], criterion[rows], marker, c=colour, ms=size, alpha=alpha, label=label
        )
    centre = float(criterion.mean())
    ax.axline((centre, centre), slope=1, color=GREY, linewidth=0.8, label="perfect prediction")
    ax.set_xlabel("prediction from the other half's equation")
    ax.set_ylabel("criterion")
    draw_legend(ax)
    return ax
