"""Reading a table from a file of any supported kind."""

import io
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from foldwise.errors import InputError, import_extra, unknown_name
from foldwise.files import PathLike
from foldwise.tables import cells
from foldwise.tables.column_types import Conventions, type_columns
from foldwise.tables.delimited import read_delimited
from foldwise.tables.layout import SAMPLE_ROWS, find_header, tidy
from foldwise.tables.table import Table

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STATISTICS_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    na: Sequence[str | float] = (),
    decimal: str | None = None,
) -> Table:
    """Read CSV, TSV, Excel, Parquet, SPSS, Stata or SAS. The path "-" is standard input.

    `sheet` is a worksheet's name or number, counting from 1. `na` lists further codes for a
    missing value. `decimal` is "." or ",", for a file whose numbers do not show which it uses.
    """
    table, conventions = read_cells(path, sheet=sheet, na=na, decimal=decimal, as_text=False)
    return type_columns(table, conventions)


def read_cells(
    path: PathLike,
    *,
    sheet: str | int | None,
    na: Sequence[str | float],
    decimal: str | None,
    as_text: bool = True,
) -> tuple[Table, Conventions]:
    """The cells as the file has them, and what `type_columns` needs to know of them."""
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    source = "standard input" if str(path) == "-" else Path(path).name
    suffix = Path(path).suffix.lower()
    data = _read_bytes(path)
    delimiter, typed = None, False
    if data.startswith(_WORKBOOK_SIGNATURES):
        table = _read_workbook(data, sheet, source)
    elif sheet is not None:
        raise InputError(f"{source} is not an Excel workbook and has no sheets. Omit --sheet.")
    elif data.startswith(b"PAR1") and b"\0" in data[:1000]:
        table, typed = _read_parquet(data, source), True
    elif suffix in _STATISTICS_READERS:
        table, typed = _read_statistics(Path(path), _STATISTICS_READERS[suffix]), True
    else:
        table, delimiter = read_delimited(data, source, as_text=as_text)
    if table.n_rows == 0:
        raise InputError(f"{source} has no rows of data below its column names.")
    mark: cells.Mark | None = None if decimal is None else "," if decimal == "," else "."
    return table, Conventions(na, mark, delimiter, typed)


def _read_bytes(path: PathLike) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the name.") from error


def _unreadable(source: str, kind: str, error: BaseException) -> InputError:
    reason = str(error).partition("\n")[0].rstrip(".")
    return InputError(f"Cannot read {source} as {kind}: {reason}. Save or export it again.")


def _numbered(frame: pl.DataFrame, source: str) -> Table:
    return Table(frame, locate=lambda row: f"row {row + 1} of {source}")


def _read_parquet(data: bytes, source: str) -> Table:
    try:
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _unreadable(source, "Parquet", error) from error
    return _numbered(frame.select(pl.exclude(r"^__index_level_\d+__$")), source)


def _read_workbook(data: bytes, sheet: str | int | None, source: str) -> Table:
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names if sheet is None else [_sheet_name(sheet, book.sheet_names)]
        tabular = (name for name in names if len(names) == 1 or _is_tabular(book, name))
        name = next(tabular, names[0])
        text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    except fastexcel.FastExcelError as error:
        raise _unreadable(source, "an Excel workbook", error) from error
    grid = pl.DataFrame([_unrounded(*pair) for pair in zip(text, exact, strict=True)])
    where = f"sheet {name!r} of {source}"
    header = find_header(grid.head(SAMPLE_ROWS).fill_null("").rows(), where)
    body = grid.slice(header.row + 1)
    table = tidy(body, header, lambda row: f"row {header.row + row + 2} of {where}")
    if len(names) == 1:
        return table
    note = f"Read sheet {name!r}, one of {len(names)}. Choose another with --sheet."
    return replace(table, notes=(note, *table.notes))


def _is_tabular(book: "ExcelReader", name: str) -> bool:
    """False for a cover sheet or a few notes."""
    sheet = book.load_sheet(name, header_row=None, dtypes="string")
    return sheet.width > 1 and sheet.height > 2


def _unrounded(text: pl.Series, exact: pl.Series) -> pl.Series:
    """A sheet's column as text, with the digits that fastexcel rounds away when it makes text."""
    rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    return cells.as_text(exact).zip_with(rounded, text)


def _sheet_name(sheet: str | int, names: list[str]) -> str:
    choices = {str(number): name for number, name in enumerate(names, 1)}
    choices |= {name.strip().casefold(): name for name in names}
    if (key := str(sheet).strip().casefold()) not in choices:
        raise unknown_name("sheet", sheet, names)
    return choices[key]


def _read_statistics(path: Path, reader: str) -> Table:
    """An SPSS, Stata or SAS file. pyreadstat makes its declared missing values gaps."""
    pyreadstat = import_extra("pyreadstat", extra="stats", purpose=f"Reading {path.suffix} files")
    try:
        frame, about = getattr(pyreadstat, reader)(str(path), output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(path.name, f"a {path.suffix} file", error) from error
    labels = about.variable_value_labels
    columns = [_labelled(column, labels.get(column.name, {})) for column in frame]
    return _numbered(pl.DataFrame(columns), path.name)


def _labelled(column: pl.Series, labels: dict[object, str]) -> pl.Series:
    """Value labels in place of codes, if every value has one: labelled ends leave a scale."""
    present = column.drop_nulls().unique().sort().to_list()
    if not present or not all(value in labels for value in present):
        return column
    names = [labels[value] for value in present]
    levels = pl.Enum(list(dict.fromkeys(names)))
    return column.replace_strict(present, names, return_dtype=levels)
