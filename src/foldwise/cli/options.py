"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.tables import Table


def option(flag: str, metavar: str | None, text: str) -> Any:
    """An option, with the placeholder and the sentence that `--help` shows for it."""
    return typer.Option(flag, metavar=metavar, help=text)


def column(flag: str, text: str) -> Any:
    """An option that names a column."""
    return option(flag, "COLUMN", text)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer sees it: a parameter that is a dataclass stands for all its fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    flat = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name in own
        for each in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [own[name]]
        )
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


DataFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="A CSV, TSV, Excel, Parquet, SPSS, Stata or SAS file, or - for standard input.",
    ),
]
Target = Annotated[str, column("--target", "The column to predict.")]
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


@dataclass(frozen=True)
class Reading:
    """How to read the file."""

    sheet: Annotated[str | None, option("--sheet", "NAME", "The sheet of an Excel workbook.")] = (
        None
    )
    na: Annotated[
        list[str] | None, option("--na", "CODE", "A value that means missing. May be repeated.")
    ] = None
    decimal: Annotated[
        str | None, option("--decimal", ".|,", "The decimal mark, if it is in doubt.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        return {"sheet": self.sheet, "na": self.na or (), "decimal": self.decimal}

    def table(self, file: Path) -> "Table":
        from foldwise.tables import read_table

        return read_table(file, **self.keywords())


@dataclass(frozen=True)
class Coding:
    """How columns become predictors."""

    drop: Annotated[
        list[str] | None, column("--drop", "A column to leave out. May be repeated.")
    ] = None
    categorical: Annotated[
        list[str] | None, column("--categorical", "A column of numeric codes. May be repeated.")
    ] = None
    missing: Annotated[
        str,
        option(
            "--missing", "impute|drop", "Impute gaps within each training fold, or drop the rows."
        ),
    ] = "impute"

    def keywords(self) -> dict[str, Any]:
        return {
            "drop": self.drop or (),
            "categorical": self.categorical or (),
            "missing": self.missing,
        }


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
