"""`foldwise read`: the reading of a curve that was made elsewhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foldwise.cli import options, output
from foldwise.cli.options import column, option

if TYPE_CHECKING:
    from foldwise.curve import Curve
    from foldwise.display import Block

CurveFile = Annotated[
    Path,
    typer.Argument(
        metavar="CURVE_FILE",
        help="Values with means and SEs, or with per-fold scores; - for standard input.",
    ),
]
Better = Annotated[
    str | None, option("--better", "higher|lower", "The direction of any other metric.")
]
Value = Annotated[str | None, column("--value", "The tuned values, if the name does not show it.")]
Score = Annotated[str | None, column("--score", "The scores, if the name does not show it.")]
Se = Annotated[str | None, column("--se", "The standard errors, if the name does not show it.")]
Folds = Annotated[int | None, option("--folds", "K", "Folds per repeat, to turn SDs into SEs.")]
Simpler = Annotated[
    str | None, option("--simpler", "larger|smaller", "Which values give the simpler model.")
]
Log = Annotated[bool | None, option("--log/--linear", None, "The scale of the values.")]
At = Annotated[str | None, option("--at", "VALUE", "The point to explain: min, 1se or a value.")]
FoldLines = Annotated[bool, option("--fold-lines", None, "Add each fold's line to the plot.")]
Differences = Annotated[
    Path | None, option("--plot-differences", "FILE", "Draw the paired differences from the best.")
]


def read(
    file: CurveFile,
    *,
    metric: options.Metric = None,
    better: Better = None,
    value: Value = None,
    score: Score = None,
    se: Se = None,
    folds: Folds = None,
    simpler: Simpler = None,
    log: Log = None,
    reading: options.Reading,
    explain: options.Explain = False,
    at: At = None,
    plot: options.Plot = None,
    fold_lines: FoldLines = False,
    differences: Differences = None,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Read a cross-validation curve from glmnet, tidymodels, scikit-learn or your own table."""
    from foldwise.display import Paragraph
    from foldwise.tables.curve_file import CurveRequest, curve_from_table

    output.check_files([file], [report], [plot, differences])
    table = reading.table(file)
    request = CurveRequest(metric, better, value, score, se, folds, simpler, log)
    curve, notes = curve_from_table(table, request)
    notes = [*table.notes, *notes]
    working = curve.explain(at or "min") if explain or at else None
    shown = working.blocks() if working else []
    output.draw(differences, curve.plot_differences)
    output.draw(plot, lambda ax: curve.plot(ax, folds=fold_lines))
    if report is not None:
        _write_report(report, f"The curve in {file.name}", curve, shown, notes)
    if json:
        explanation = {"explanation": working.to_dict()} if working else {}
        output.print_json({**_content(curve), **explanation, "notes": notes})
    else:
        prose = curve.read().blocks()
        output.print_blocks([Paragraph(" ".join(notes)), *curve.blocks(), *prose, *shown])


def _content(curve: "Curve") -> dict[str, Any]:
    record = curve.to_dict()
    keys = ("metric", "higher_is_better", "axis", "values", "mean", "se", "best", "one_se")
    return {
        **{key: record[key] for key in keys},
        "corrected_score": curve.corrected_score,
        **curve.read().to_dict(),
    }


def _write_report(
    path: Path, title: str, curve: "Curve", working: list["Block"], notes: list[str]
) -> None:
    from foldwise.display import Bullets, Paragraph
    from foldwise.present.curve_report import curve_sections
    from foldwise.present.report import Section, write_report

    reading = curve.read()
    sections = [
        Section("Conclusion", [Paragraph(reading.summary), *curve.blocks(), *reading.notes()]),
        *curve_sections(curve),
        Section("The working", working),
        Section("The file", [Bullets(notes)]),
    ]
    write_report(path, title, sections, output.command_line())
