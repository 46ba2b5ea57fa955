"""Giving each column of text its type, the same way for every source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import polars as pl

from foldwise.errors import InputError
from foldwise.tables import cells
from foldwise.tables.cells import Mark
from foldwise.tables.table import Table
from foldwise.tables.wording import listed, quoted

# A column's numbers under each decimal mark that fits all of its cells.
Readings: TypeAlias = dict[Mark, pl.Series]
_MARKS: tuple[Mark, ...] = (".", ",")


@dataclass(frozen=True)
class Conventions:
    """What is known about how a table's cells were written."""

    na: Sequence[str | float] = ()
    decimal: Mark | None = None
    delimiter: str | None = None
    typed: bool = False  # The source can store numbers, so digits that it holds as text are codes.


def type_columns(table: Table, conventions: Conventions) -> Table:
    """The table with its gaps made null and its numbers and booleans parsed.

    A column with a stray word stays text: that is an error only if the column comes to be used.
    """
    na = [conventions.na] if isinstance(conventions.na, str | int | float) else conventions.na
    codes = [str(code).strip() for code in na]
    columns = cells.columns_of(table.frame)
    texts = {name: column for name, column in columns.items() if column.dtype == pl.String}
    if not texts and not codes:
        return table
    numeric: dict[str, Readings] = {}
    for name, raw in texts.items():
        stripped = raw.str.strip_chars()
        text = cells.blank(stripped, stripped.is_in(cells.GAPS + codes))
        if conventions.typed and cells.all_digits(stripped):
            columns[name] = text
        elif readings := _readings(text):
            numeric[name] = readings
        else:
            columns[name] = _yes_or_no(text)
    marks = {mark for readings in numeric.values() if len(readings) == 1 for mark in readings}
    if not conventions.typed and pl.Float64 in table.frame.dtypes:
        marks.add(".")
    mark = conventions.decimal or (marks.pop() if len(marks) == 1 else None)
    for name, readings in numeric.items():
        columns[name] = _choose(readings, mark, table, conventions)
    notes = list(table.notes)
    if mark == ",":
        notes.append("Numbers were read with a decimal comma.")
    if codes:
        columns = {name: _without_codes(column, codes) for name, column in columns.items()}
        notes.append(f"Read as missing: {listed(codes)}.")
    padded = {
        name: cells.blank(texts[name].str.strip_chars(), columns[name].is_null())
        for name in numeric
        if columns[name].dtype == pl.Int64 and texts[name].str.contains("^ *0[0-9]").any()
    }
    return replace(table, frame=pl.DataFrame(columns), notes=tuple(notes), padded=padded)


def _readings(text: pl.Series) -> Readings:
    numbers = cells.to_numbers(text)
    if numbers is not None:
        if numbers.dtype == pl.Int64:
            return dict.fromkeys(_MARKS, numbers)
        if cells.all_digits(text):
            return {}  # Too long for an integer: floats would merge distinct identifiers.
        if not cells.could_be_thousands(text):
            return {".": numbers}
    if not cells.mostly_numbers(text):
        return {}
    text = cells.without_gap_words(text)
    readings: Readings = {}
    for mark in _MARKS:
        some = cells.sample(text, 100)
        if not cells.plain_numbers(some, mark).has_nulls():
            plain = cells.plain_numbers(text, mark)
            numbers = cells.to_numbers(plain)
            if numbers is not None and plain.null_count() == text.null_count():
                readings[mark] = numbers
    return readings


def _choose(
    readings: Readings, mark: Mark | None, table: Table, conventions: Conventions
) -> pl.Series:
    """Settle whether 1,234 is about one or about a thousand, or say that it cannot be known."""
    if len(readings) == 1:
        return next(iter(readings.values()))
    point, comma = readings["."], readings[","]
    if point is comma or not (differs := point != comma).any():
        return point
    row = differs.arg_max() or 0
    cell = table.column(point.name)[row]
    if mark is None and conventions.delimiter != ";":
        mark = "." if conventions.delimiter == "," or "." in cell else None
    # Among commas, a column of "1,2" may be a list of answers: too weak to turn 1.234 into 1234.
    doubtful = mark == conventions.delimiter and "." in cell and not conventions.decimal
    if mark and mark in cell and not conventions.decimal and conventions.delimiter != ",":
        doubtful = _hundreds_beside_units(readings[mark], differs)
    if mark and not doubtful:
        return readings[mark]
    remedy = "Convert the column to numbers" if conventions.typed else "Give it with --decimal"
    raise InputError(
        f"In column {quoted(point.name)}, {quoted(cell)} on {table.place(row)} could be "
        f"{point[row]} or {comma[row]}: the decimal mark is not clear. {remedy}."
    )


def _hundreds_beside_units(numbers: pl.Series, marked: pl.Series) -> bool:
    """Whether the column runs like 913; 1,360; 1,292, where the mark hardly means a fraction."""
    hundreds = numbers.is_between(100, 999)
    return marked.sum() >= 3 and (hundreds & ~marked).any() and not (hundreds & marked).any()


def _yes_or_no(text: pl.Series) -> pl.Series:
    """True and false as booleans; yes and no in the commonest of their spellings."""
    if not cells.sample(text, 20).str.to_lowercase().is_in(list(cells.TRUTH)).all():
        return text
    counts = text.drop_nulls().rename("cell").value_counts().sort("count", "cell")
    commonest = {cell.lower(): cell for cell in counts["cell"]}
    if commonest.keys() <= {"true", "false"} or commonest.keys() == {"t", "f"}:
        return text.str.to_lowercase().str.starts_with("t")
    if len(commonest) < len(counts) and commonest.keys() <= {"yes", "no", "y", "n"}:
        return text.str.to_lowercase().replace(commonest)
    return text


def _without_codes(column: pl.Series, codes: list[str]) -> pl.Series:
    """The column without the user's codes for missing: -200 matches -200,0 too."""
    if column.dtype.is_numeric():
        numbers = cells.plain_numbers(pl.Series(codes), ".").cast(pl.Float64).drop_nulls()
        return cells.blank(column, column.cast(pl.Float64).is_in(numbers.to_list()))
    if column.dtype in (pl.Enum, pl.Categorical):
        return cells.blank(column, column.cast(pl.String).is_in(codes))
    return column
