"""The report of a cross-validated GLM."""

from collections.abc import Sequence

from foldwise.api import CrossValidatedGLM, summary
from foldwise.curve import phrases
from foldwise.display import Block, Bullets, Heading, Paragraph
from foldwise.files import PathLike
from foldwise.present.curve_report import curve_sections
from foldwise.present.diagnostic_plots import PANEL_SIZE, panels_for
from foldwise.present.figures import new_figure, styled_axes
from foldwise.present.report import Chart, Section, write_report

_MOST_OUTPUTS = 6


def write_glm_report(
    fit: CrossValidatedGLM,
    path: PathLike,
    command: str | None = None,
    working: Sequence[Block] = (),
) -> None:
    """The conclusion first, and then the evidence for it."""
    reading = fit.curve.read()
    conclusion = [Paragraph(reading.summary), *reading.notes(), *summary.choices(fit)]
    sections = [
        Section("Conclusion", [*conclusion, summary.description(fit)]),
        *curve_sections(fit.curve),
        Section("The working", working),
        Section("Coefficients", _coefficients(fit)),
        Section("The path", _paths(fit)),
        Section("Held-out predictions", _diagnostics(fit)),
        Section("The data", [Bullets(fit.notes)] if fit.notes else []),
    ]
    write_report(path, summary.title(fit), sections, command)


def _coefficients(fit: CrossValidatedGLM) -> list[Block]:
    guide = (
        "Coefficients are in the predictors' own units; per SD is the effect of one standard "
        "deviation. Selected is the share of the folds' models that use the predictor, and fold "
        "min and max are its range among them. The folds share most of their rows, so that range "
        "is no confidence interval."
    )
    blocks: list[Block] = [Paragraph(guide), Heading(f"At the {phrases.extreme(fit.curve)}")]
    blocks += fit.coef_table("min").blocks()
    if fit.point("1se") != fit.point("min"):
        blocks += [Heading("At the one-SE choice"), *fit.coef_table("1se").blocks()]
    return blocks


def _paths(fit: CrossValidatedGLM) -> list[Chart]:
    charts = []
    for output in range(min(len(fit.schema.outcome.outputs) or 1, _MOST_OUTPUTS)):
        figure = new_figure()
        fit.plot_path(figure.add_subplot(), output=output)
        caption = (
            "The penalized coefficients on all the rows, at each penalty. The largest are named."
        )
        charts.append(Chart(figure, caption))
    return charts


def _diagnostics(fit: CrossValidatedGLM) -> list[Block | Chart]:
    if not fit.solved.problem.shards.in_memory:
        return [Paragraph("These plots need the rows in memory, and the rows were streamed.")]
    rows = fit.held_out()
    parts: list[Block | Chart] = [
        Paragraph(
            "These use the best penalty. It was chosen on the same folds, so they look a little "
            "better than they would on new data."
        )
    ]
    for panel in panels_for(rows):
        figure = new_figure(PANEL_SIZE)
        caption = panel(styled_axes(figure.add_subplot()), rows, fit.schema.outcome.outputs)
        parts.append(Chart(figure, caption))
    if fit.family.name in ("binomial", "multinomial") and len(rows.y) <= 2 * _MOST_OUTPUTS:
        parts += fit.confusion().blocks()
    return parts
