"""The parts of a report that describe a curve."""

from foldwise.curve import Curve, phrases
from foldwise.display import Block, Paragraph, Table
from foldwise.present.curve_plot import plot_curve
from foldwise.present.difference_plot import plot_differences
from foldwise.present.figures import new_figure
from foldwise.present.report import Chart, Section

_MOST_FOLDS = 50


def curve_sections(curve: Curve) -> list[Section]:
    """The curve with the detail of its reading, then the folds. The verdict is the caller's."""
    figure = new_figure()
    plot_curve(curve, figure.add_subplot())
    caption = "The mean held-out score. Without SEs, the shading describes shape only."
    if curve.se is not None:
        caption = (
            "The mean held-out score, with bars of one standard error. Bars that overlap do not "
            "prove two models equal, and none of this replaces a test set."
        )
    return [
        Section("The curve", [Chart(figure, caption), *curve.read().details()]),
        Section("Fold by fold", _fold_by_fold(curve)),
    ]


def _fold_by_fold(curve: Curve) -> list[Block | Chart]:
    if (folds := curve.folds) is None or curve.fold_sd is None:
        return []
    figure = new_figure()
    plot_differences(curve, figure.add_subplot())
    caption = (
        "Each value against the best, on the same folds, so that what makes a fold hard for every "
        "model cancels. The intervals do not allow for the best having been picked."
    )
    chosen = {phrases.extreme(curve): curve.best_index}
    if curve.axis.simpler:
        chosen |= {"one-SE choice": curve.one_se_index, "simplest": int(curve.candidates[0])}
    shown = range(min(len(folds.scores), _MOST_FOLDS))
    rows = [[folds.name(k), *folds.scores[k, list(chosen.values())]] for k in shown]
    parts: list[Block | Chart] = [
        Chart(figure, caption),
        Table(["fold", *chosen], rows, curve.title),
    ]
    if len(shown) < len(folds.scores):
        parts.append(Paragraph(f"These are the first {len(shown)} of {len(folds.scores):,} folds."))
    return parts
