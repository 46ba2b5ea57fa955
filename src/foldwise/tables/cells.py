"""What a cell of text means: a gap, a number, a yes or no, or a date."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, TypeAlias

import polars as pl

Mark: TypeAlias = Literal[".", ","]

# "None" and "-" are ordinary levels of a category, so they mean a gap only among numbers.
GAPS = ["", ".", "?", "NA", "na", "N/A", "n/a", "n.a.", "#N/A", "#NA", "<NA>"]
GAPS += ["NaN", "nan", "NULL", "null", "\\N"]
_GAPS_AMONG_NUMBERS = [gap.lower() for gap in GAPS] + ["none", "nil", "missing", "(null)"]
_GAPS_AMONG_NUMBERS += ["-", "--", "---", "..", "\N{EN DASH}", "\N{EM DASH}"]

TRUTH = dict.fromkeys(["true", "t", "yes", "y"], 1) | dict.fromkeys(["false", "f", "no", "n"], 0)

_CASTS_TO_TEXT = (pl.Enum, pl.Categorical, pl.Null, pl.Date, pl.Datetime, pl.Time)
_PLAIN_INTEGERS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,17}+)(?![^\n])|\n)*+")
_PLAIN = re.compile(r"(?:-?[0-9]++(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?(?![^\n])|\n)*+")
_SURE_POINT = re.compile(r"\.(?:[0-9]{1,2}\b|[0-9]{4})|\b0\.")  # Not as in 12.500.
_UNIT = r"(?:(?:US|[ACR])?\p{Sc}|USD|EUR|GBP|CHF|%)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}(?::\d\d(?::\d\d(?:[.,]\d+)?)?|\.\d\d\.\d\d)\s*(?:[ap]m)?\s*(?:z|utc|[+-][\d:]+)?"
_DAY = (
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(?:19|20)\d\d[-/](?:0\d|1[0-2])"
    rf"|\d{{1,2}}[-/. ]*{_MONTH}[-/, ]*\d{{2,4}}|{_MONTH}[- ](?:\d{{1,2}},? )?\d{{2,4}}"
)
_DATE = re.compile(rf"(?:[a-z]+, )?(?:{_DAY})(?:,?[t ]{_TIME})?|{_TIME}", re.IGNORECASE)


def folded(text: str) -> str:
    """Text without the differences that a reader would not see as such."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def columns_of(frame: pl.DataFrame) -> dict[str, pl.Series]:
    """The columns by name. polars would take a series' own name of ^...$ for a pattern."""
    return {
        column.name: column.alias(f" {column.name}") if column.name.startswith("^") else column
        for column in frame.get_columns()
    }


def blank(cells: pl.Series, where: pl.Series) -> pl.Series:
    """The cells, with a gap wherever `where` holds."""
    if not where.any():
        return cells
    return pl.select(pl.when(~where).then(cells)).to_series().rename(cells.name)


def as_text(column: pl.Series) -> pl.Series:
    """Any column as text, written so that 3.0 and 3 are the same level."""
    if column.dtype == pl.Boolean:
        return column.cast(pl.String).str.to_uppercase()
    if column.dtype.is_float():
        return (column.fill_nan(None) + 0.0).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.String or column.dtype.is_numeric() or column.dtype in _CASTS_TO_TEXT:
        return column.cast(pl.String)
    values = [None if value is None else str(value) for value in column.to_list()]
    return pl.Series(column.name, values, pl.String)


def all_digits(cells: pl.Series) -> bool:
    """Whether every filled cell is a run of digits."""
    return _all_match(cells, "^[0-9]+$")


def could_be_thousands(cells: pl.Series) -> bool:
    """Whether every point in these plain numbers might separate thousands, as in 12.500."""
    return _all_match(cells, r"^[+-]?(?:[0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$")


def _all_match(cells: pl.Series, pattern: str) -> bool:
    return all(part.str.contains(pattern).all() for part in (cells.head(20), cells))


def without_gap_words(cells: pl.Series) -> pl.Series:
    """The cells of a column of numbers, with every spelling of "no value" made a gap."""
    return blank(cells, cells.str.to_lowercase().is_in(_GAPS_AMONG_NUMBERS))


def plain_numbers(cells: pl.Series, mark: Mark) -> pl.Series:
    """Each cell as a program would write its number, or null if it is none under this mark.

    Takes thousands separators, currency and percent signs, and accountants' (negatives).
    A percentage keeps its printed value: 12% is 12.
    """
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    separator = rf"[{other}'\u2019\s]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+)"
    if mark == ".":
        whole = rf"(?:{whole}|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"  # Lakhs and crores.
    number = rf"(?i)^[+-]?(?:(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:e[+-]?[0-9]+)?|inf)$"
    bare = (
        cells.str.replace(rf"\s*{_UNIT}\s*(\)?)$|^([-+(\u2212]?)\s*{_UNIT}\s*", "${1}${2}")
        .str.replace(r"^\((.*)\)$|^\u2212(.*)$|^(.*[0-9])-$", "-${1}${2}${3}")
        .rename(cells.name)
    )
    digits = bare.str.replace_all(separator, "").str.replace(",", ".", literal=True)
    return blank(digits, ~bare.str.contains(number))


def to_numbers(cells: pl.Series) -> pl.Series | None:
    """Plainly written numbers, as integers where they all are; None if any cell is not one."""
    for dtype in (pl.Int64, pl.Float64):
        if cells.head(20).cast(dtype, strict=False).null_count() == cells.head(20).null_count():
            numbers = cells.cast(dtype, strict=False)
            if numbers.null_count() == cells.null_count():
                return numbers
    return None


def plain_type(top: Sequence[str]) -> type[pl.DataType]:
    """The type of a column that starts with these cells: text unless they leave no doubt."""
    joined = "\n".join(top)
    if _PLAIN_INTEGERS.fullmatch(joined) and any(top):
        return pl.Int64
    return pl.Float64 if _PLAIN.fullmatch(joined) and _SURE_POINT.search(joined) else pl.String


def sample(cells: pl.Series, size: int = 1000) -> pl.Series:
    """Filled cells from all along the column."""
    filled = cells.drop_nulls()
    return filled.gather_every(len(filled) // size + 1)


def mostly_numbers(cells: pl.Series) -> bool:
    """Whether more than half of the filled cells are numbers, however written."""
    some = sample(cells)
    if not some.str.contains("[0-9]").any():
        return False
    some = without_gap_words(some).drop_nulls()
    words = min(plain_numbers(some, ".").null_count(), plain_numbers(some, ",").null_count())
    return 2 * words < len(some)


def words_among_numbers(cells: pl.Series) -> pl.Series:
    """Which cells are not numbers, under the decimal mark that suits most of them."""
    cells = without_gap_words(cells)
    readings = (plain_numbers(cells, "."), plain_numbers(cells, ","))
    return min(readings, key=pl.Series.null_count).is_null() & cells.is_not_null()


def mostly_dates(cells: pl.Series) -> bool:
    """Whether nine in ten filled cells are dates or times of day."""
    some = sample(cells, 50)
    dates = sum(len(cell) < 60 and bool(_DATE.fullmatch(cell)) for cell in some)
    return dates > 0 and dates >= 0.9 * len(some)
