"""Held-out predictions against the truth, in the ways that suit each family."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from foldwise.api import diagnostics
from foldwise.api.assessment import HeldOut, Roc
from foldwise.api.diagnostics import Rates
from foldwise.arrays import Floats
from foldwise.display import number
from foldwise.present.figures import BLUE, GREY, PALETTE, plain, styled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from foldwise.api import CrossValidatedGLM
    from foldwise.api.survival import Survival

# A panel draws itself from the rows and the outputs' names, and returns its caption.
Panel: TypeAlias = Callable[["Axes", HeldOut, list[str]], str]

PANEL_SIZE = (4.8, 4.0)
_MOST_POINTS = 2000
_MOST_MARKED_TIMES = 20
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "os^Dv<"


def panels_for(rows: HeldOut) -> list[Panel]:
    """The diagnostics that say something about these rows."""
    if rows.family.name == "cox":
        return [_survival_by_risk]
    if rows.family.name == "multinomial":
        return [_calibration]
    if rows.family.name == "binomial":
        return [_calibration, _gains, *[_roc] * bool(0 < rows.y.mean() < 1)]
    if rows.family.link_name != "log":
        return [_actual_against_predicted, *[_calibration] * (len(rows.y) == 1)]
    mostly_zero = np.mean(rows.y == 0) > 0.5
    return [*[_actual_against_predicted] * (not mostly_zero), _calibration, _gains]


def plot_diagnostics(fit: "CrossValidatedGLM", at: str | float) -> "Figure":
    """The panels side by side."""
    from matplotlib import pyplot

    rows = fit.held_out(at)
    panels, (width, height) = panels_for(rows), PANEL_SIZE
    figure = pyplot.figure(figsize=(width * len(panels), height), layout="constrained")
    for position, panel in enumerate(panels, 1):
        ax = styled_axes(figure.add_subplot(1, len(panels), position))
        panel(ax, rows, fit.schema.outcome.outputs)
    return figure


def plot_roc(roc: Roc, ax: "Axes | None" = None) -> "Axes":
    ax = styled_axes(ax, PANEL_SIZE)
    _draw_shares(ax, roc.false_positive_rate, roc.true_positive_rate)
    title = f"ROC curve, {'pooled ' * roc.pooled}AUC {number(roc.auc, 3)}"
    ax.set(title=title, xlabel="false positive rate", ylabel="true positive rate")
    return ax


def plot_survival(survival: "Survival", ax: "Axes | None" = None) -> "Axes":
    ax, order = styled_axes(ax), np.argsort(survival.times)
    for row, line in enumerate(survival.probabilities[:_MOST_POINTS]):
        _draw_steps(ax, survival.times[order], line[order], row, f"row {row}")
        if len(order) <= _MOST_MARKED_TIMES:
            # Steps would claim that nothing happens between a few chosen times.
            ax.lines[-1].set(drawstyle="default", marker=_MARKERS[row % len(_MARKERS)])
    if 0 < len(survival.probabilities) <= 12:
        ax.legend(frameon=False, fontsize=9)
    ax.set(xlabel="time", ylabel="predicted share with no event", ylim=(0, 1.02))
    return ax


def _actual_against_predicted(ax: "Axes", rows: HeldOut, outputs: list[str]) -> str:
    n = len(rows.weights)
    shown = rows.take(np.random.default_rng(0).choice(n, min(n, _MOST_POINTS), replace=False))
    pairs = zip(shown.predictions, shown.y, PALETTE, _MARKERS, strict=False)
    for predicted, actual, colour, marker in pairs:
        ax.scatter(predicted, actual, s=12, c=colour, marker=marker, alpha=0.45, linewidths=0)
    _finish(ax, outputs, float(np.median(shown.predictions)))
    ax.set(title="Actual against predicted", xlabel="held-out prediction", ylabel="actual")
    sample = f" These are {_MOST_POINTS:,} rows drawn at random." if n > _MOST_POINTS else ""
    return (
        f"Each row is predicted by a model that did not see it. On the line, it is exact.{sample}"
    )


def _calibration(ax: "Axes", rows: HeldOut, outputs: list[str]) -> str:
    n_groups = int(np.clip(len(rows.weights) // 20, 3, 10))
    for output, colour, marker in zip(range(len(rows.y)), PALETTE, _MARKERS, strict=False):
        predicted, actual, se = diagnostics.calibration(Rates.of(rows, output), n_groups)
        ax.errorbar(predicted, actual, se, color=colour, marker=marker, ms=4, lw=1, ls="")
    _finish(ax, outputs, float(predicted.mean()))
    unit = " per unit of exposure" if _has_exposure(rows) else ""
    ax.set(title="Calibration", xlabel=f"mean prediction{unit}", ylabel=f"mean outcome{unit}")
    return (
        "Rows are grouped by their held-out prediction, with bars of one SE. "
        "Points near the line mean that the predictions can be taken at face value."
    )


def _gains(ax: "Axes", rows: HeldOut, _: list[str]) -> str:
    taken, caught = diagnostics.gains(Rates.of(rows))
    _draw_shares(ax, taken, caught)
    whole = "exposure" if _has_exposure(rows) else "rows"
    ax.set(title="Lift", xlabel=f"share of {whole}, highest first", ylabel="share of the outcome")
    top = float(np.interp(0.1, taken, caught))
    return (
        f"The tenth of the {whole} with the highest held-out predictions has {top:.1%} of the "
        f"outcome: a lift of {top * 10:.2f}. The straight line is chance."
    )


def _roc(ax: "Axes", rows: HeldOut, _: list[str]) -> str:
    plot_roc(Roc.of(rows.y[0], rows.predictions[0], rows.weights, pooled=True), ax)
    return "Every threshold, on the folds pooled together. Pooling biases the AUC downwards."


def _survival_by_risk(ax: "Axes", rows: HeldOut, _: list[str]) -> str:
    groups = diagnostics.quantile_groups(rows.eta[0], rows.weights, 3)
    names = [["all rows"], ["low risk", "high risk"], ["low risk", "middle", "high risk"]]
    for group, name in enumerate(names[groups.max()]):
        _draw_steps(ax, *diagnostics.kaplan_meier(rows.take(groups == group)), group, name)
    ax.legend(frameon=False, fontsize=9)
    ax.set(title="Survival by held-out risk", xlabel="time", ylabel="share with no event")
    ax.set_ylim(0, 1.02)
    return (
        "Kaplan-Meier curves of the rows, in thirds by the risk that a model fitted without them "
        "predicted. The further apart they lie, the better the model separates."
    )


def _has_exposure(rows: HeldOut) -> bool:
    return rows.family.link_name == "log" and bool(rows.offset.any())


def _draw_shares(ax: "Axes", x: Floats, y: Floats) -> None:
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
    ax.plot(x, y, color=BLUE)


def _draw_steps(ax: "Axes", times: Floats, shares: Floats, index: int, label: str) -> None:
    colour, dashes = PALETTE[index % len(PALETTE)], _DASHES[index % len(_DASHES)]
    x, y = np.append(times.min(initial=0), times), np.append(1.0, shares)
    ax.step(x, y, where="post", color=colour, linestyle=dashes, label=label)


def _finish(ax: "Axes", outputs: list[str], centre: float) -> None:
    """Name the outputs, and draw the line on which prediction and outcome agree."""
    if outputs:
        names = [plain(name, 24) for name in outputs[: len(PALETTE)]]
        ax.legend(ax.containers or ax.collections, names, frameon=False, fontsize=9)
    ax.axline((centre, centre), slope=1, color=GREY, linestyle="--", linewidth=0.8)
