"""Finding the table in a grid of cells: its header, and the rows and columns that hold data."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from foldwise.display import count
from foldwise.errors import InputError
from foldwise.tables.frames import check_distinct
from foldwise.tables.table import Table
from foldwise.tables.wording import quoted

SAMPLE_ROWS = 200

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_WRITTEN_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """The row of names, and how many rows lie above it."""

    row: int
    names: list[str]


def find_header(top: Sequence[Sequence[str]], source: str) -> Header:
    """The first row that names most of the columns in use. Narrower rows above it are titles."""
    rows = [
        (number, [" ".join(cell.split()) for cell in row])
        for number, row in enumerate(top)
        if any(cell.strip() for cell in row)
    ]
    if not rows:
        raise InputError(f"{source} is empty. It needs a row of column names and rows of data.")
    filled = [sum(map(bool, row)) for _, row in rows]
    width = sorted(filled)[len(filled) * 9 // 10]
    first = next(
        index
        for index, cells in enumerate(filled)
        if 2 * cells > width or (cells == width - 1 and not rows[index][1][0])
    )
    # A title may have several cells; then a row of words below it names more of the columns.
    for index in range(first + 1, min(first + 10, len(rows) - 1)):
        unnamed_index = not rows[first][1][0] or len(rows[first][1]) == width - 1
        if filled[first] + unnamed_index >= width:
            break
        if filled[index] > filled[first]:
            if _has_numbers(rows[index][1]) or not _has_numbers(rows[index + 1][1]):
                break
            first = index
    header = Header(*rows[first])
    _check_is_header(header, source)
    return header


def _has_numbers(row: Sequence[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _check_is_header(header: Header, source: str) -> None:
    """Years and wavelengths can be names, but they run in order and data does not."""
    numbers = [float(name.replace(",", ".")) for name in header.names if _NUMBER.fullmatch(name)]
    in_order = sorted(set(numbers)) in (numbers, numbers[::-1])
    if 2 * len(numbers) > len(header.names) and not in_order:
        raise InputError(
            f"{source} starts with a row of numbers ({quoted(', '.join(header.names))}). "
            "Add a row of column names above it."
        )


def tidy(body: pl.DataFrame, header: Header, locate: Callable[[int], str]) -> Table:
    """Name the columns below a header, and leave out the rows and columns that are not data."""
    notes = []
    if header.row:
        notes.append(f"Skipped {count(header.row, 'row')} above the column names.")
    names = header.names + [""] * (body.width - len(header.names))
    used = [
        (name or f"column {position + 1}", name, column)
        for position, (name, column) in enumerate(zip(names, body.get_columns(), strict=True))
        if name or _filled(column).any()
    ]
    keep = _rows_with_data([column for _, _, column in used])
    if len(used) > 1 and len(keep) and _is_rule(body.row(0)):
        keep[0] = False
    if empty := len(keep) - int(keep.sum()):
        notes.append(f"Skipped {count(empty, 'empty row')}.")
    rows = keep.arg_true()
    if footer := _footer_length([column for _, _, column in used], rows):
        notes.append(f"Skipped totals or remarks below the data, from {locate(rows[-footer])}.")
        rows = rows.head(-footer)
    labels = None
    if len(used) > 1 and _WRITTEN_INDEX.fullmatch(used[0][1]):
        notes.append("Left out the unnamed first column, which R and pandas write as row labels.")
        labels, used = used[0][2].alias(used[0][1])[rows], used[1:]
    check_distinct([name for name, _, _ in used])
    frame = pl.DataFrame({name: column for name, _, column in used})
    if len(rows) == len(keep):
        return Table(frame, tuple(notes), locate, row_labels=labels)
    return Table(frame[rows], tuple(notes), lambda row: locate(rows[row]), row_labels=labels)


def _is_rule(row: Sequence[object]) -> bool:
    """Whether the row only underlines the names."""
    return not "".join(str(cell) for cell in row if cell is not None).strip("-=_ ")


def _filled(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.is_not_null()
    return column.str.contains(r"\S").fill_null(False)


def _rows_with_data(columns: list[pl.Series]) -> pl.Series:
    keep = _filled(columns[0])
    if len(columns) == 1:  # An empty row within a lone column is a gap in it.
        return keep.cum_max(reverse=True)
    for column in columns[1:]:
        if keep.all():
            break
        keep |= _filled(column)
    return keep


def _footer_length(columns: list[pl.Series], rows: pl.Series) -> int:
    """How many last rows are a total, or a remark set apart from the data by an empty row."""
    last = rows.tail(11).to_list()
    length = 0
    for index in range(len(last) - 1, 0, -1):
        row = [str(cell).strip() for column in columns if (cell := column[last[index]]) is not None]
        row = [cell for cell in row if cell]
        label = row[0] if row else ""
        if len(row) <= 1 and len(columns) > 2 and not _NUMBER.fullmatch(label):
            if last[index] > last[index - 1] + 1:
                length = len(last) - index
        elif _TOTAL.fullmatch(label) and _occurs_once(label, columns):
            length = len(last) - index
        else:
            break
    return length


def _occurs_once(label: str, columns: list[pl.Series]) -> bool:
    return sum((column == label).sum() for column in columns if column.dtype == pl.String) <= 1
