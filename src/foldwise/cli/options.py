"""Arguments and options that several commands share. Each command supplies the default."""

from pathlib import Path
from typing import Annotated, Any

import typer

from foldwise.errors import InputError


def option(flag: str, metavar: str | None, text: str) -> Any:
    """An option, with the placeholder and the sentence that `--help` shows for it."""
    return typer.Option(flag, metavar=metavar, help=text)


def column(flag: str, text: str) -> Any:
    """An option that names a column."""
    return option(flag, "COLUMN", text)


DataFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="A CSV, TSV, Excel, Parquet, SPSS, Stata or SAS file, or - for standard input.",
    ),
]
Sheet = Annotated[str | None, option("--sheet", "NAME", "The sheet of an Excel workbook.")]
Na = Annotated[
    list[str] | None, option("--na", "CODE", "A value that means missing. May be repeated.")
]
Decimal = Annotated[str | None, option("--decimal", ".|,", "The decimal mark, if it is in doubt.")]

Target = Annotated[str, column("--target", "The column to predict.")]
Drop = Annotated[list[str] | None, column("--drop", "A column to leave out. May be repeated.")]
Categorical = Annotated[
    list[str] | None, column("--categorical", "A column of numeric codes. May be repeated.")
]
Missing = Annotated[
    str,
    option("--missing", "impute|drop", "Impute gaps within each training fold, or drop the rows."),
]
Weights = Annotated[str | None, column("--weights", "The weight of each row.")]

Folds = Annotated[
    str | None, option("--folds", "N|loo", "The number of folds (10), or loo for leave-one-out.")
]
FoldColumn = Annotated[str | None, column("--fold-column", "Your own fold label for each row.")]
Groups = Annotated[str | None, column("--groups", "Rows that share a value stay in one fold.")]
Repeats = Annotated[int, option("--repeats", "N", "How many times to draw the folds.")]
Seed = Annotated[int, option("--seed", "N", "The seed from which the folds are drawn.")]
Metric = Annotated[
    str | None,
    option(
        "--metric", "NAME", "mse, rmse, mae, r2, deviance, auc, class, accuracy, brier, cindex."
    ),
]
Jobs = Annotated[int | None, option("--jobs", "N", "The number of cores to use (all).")]

Plot = Annotated[Path | None, option("--plot", "FILE", "Draw the result as PNG, SVG or PDF.")]
Report = Annotated[Path | None, option("--report", "FILE", "Write a self-contained HTML report.")]
Output = Annotated[Path | None, option("--output", "FILE", "Write the CSV here, not to stdout.")]
Json = Annotated[bool, option("--json", None, "Print one JSON object instead of text.")]
Explain = Annotated[
    bool, option("--explain", None, "Show the working from fold scores to the standard error.")
]


def parse_folds(folds: str | None, fold_column: str | None = None) -> int | str:
    """The count or "loo" that `--folds` asks for."""
    if folds is None:
        return 10
    if fold_column is not None:
        raise InputError("--folds and --fold-column both set the folds. Give one of them.")
    if folds.strip().casefold() == "loo":
        return "loo"
    try:
        return int(folds)
    except ValueError:
        raise InputError(
            f"--folds takes a whole number or loo, not {folds!r}. "
            "For fold labels that are in a column, use --fold-column."
        ) from None
