"""Which columns are fit to be predictors when the user has not named them."""

import math
import re

import polars as pl

from foldwise.errors import InputError
from foldwise.tables import cells
from foldwise.tables.table import Table
from foldwise.tables.transforms import is_missing
from foldwise.tables.wording import quoted

IDENTIFIER = "identifiers"

_BAND = r"^(?:[0-9]+ ?\+|[<>]=? ?[0-9]+|[0-9]+ ?- ?[0-9]+)$"
_NAMES_A_UNIT = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z0-9](ID|Id)$"
    r"|(?i:^(subject|subj|patient|participant|respondent|person|customer|policy|user|member)"
    r"[\W_]?(id|no|nr|num|number|code)?$)"
)
_MAY_NUMBER_ROWS = re.compile(
    r"(?i)(^|[\W_])(no|nr|key)\.?$|^(index|row|row[\W_]?(names?|num|number)|obs|case|record)$"
    r"|^([psu]id|(pat|pt|case)id|seqn)$"
)


def holds_categories(table: Table, name: str) -> bool:
    """Whether a column is text, categorical or boolean. Numbers with a stray word are an error."""
    dtype = table.dtype(name)
    if dtype.is_temporal() or dtype.is_nested():
        raise InputError(
            f"Column {quoted(name)} holds {dtype.base_type()} values. Convert it to numbers, or "
            "name it with --categorical."
        )
    if dtype == pl.String:
        check_no_stray_word(table, name)
    return not dtype.is_numeric()


def check_no_stray_word(table: Table, name: str) -> None:
    """Refuse a column of numbers with a few words in it. Codes such as 'A/5 2117' are many.

    A few counts with an open end, such as 0, 1, 2 and 3+, are categories.
    """
    text = table.column(name)
    if not cells.mostly_numbers(text):
        return
    is_word = cells.words_among_numbers(text)
    words = text.filter(is_word)
    if words.str.contains(_BAND).all() and text.n_unique() <= 12:
        return
    if len(words) and (words.n_unique() <= 5 or len(words) <= 0.1 * text.count()):
        others = f" ({len(words):,} cells are not numbers)" if len(words) > 1 else ""
        raise InputError(
            f"Column {quoted(name)} holds numbers, but {table.place(is_word.arg_max() or 0)} has "
            f"{quoted(words[0])}{others}. Correct the cell, declare that value missing with --na, "
            "or name the column with --categorical or --drop."
        )


def reason_to_leave_out(table: Table, name: str) -> str | None:
    """Why a column should not predict, as words that follow 'Left out as', or None."""
    dtype = table.dtype(name)
    if dtype.is_temporal():
        return "dates or times"
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return "neither numbers nor text"
    column = table.column(name)
    if is_empty(column):
        return "empty"
    if dtype.is_numeric():
        return IDENTIFIER if _numbers_identify(column) else None
    if dtype == pl.String:
        if cells.mostly_dates(column):
            return "dates or times"
        if not names_a_unit(name):
            check_no_stray_word(table, name)
    distinct = roughly_distinct(column)
    if distinct == 1:
        return "constant"
    many = distinct > 10 and (2 * distinct > column.count() or names_a_unit(name))
    return IDENTIFIER if many else None


def is_empty(column: pl.Series) -> bool:
    may_be_nan = column.dtype.is_float() and (column[0] is None or math.isnan(column[0]))
    return is_missing(column).all() if may_be_nan else column.count() == 0


def roughly_distinct(column: pl.Series) -> int:
    """The number of distinct values: within a percent or so for long text, at 1/40 of the cost."""
    if column.dtype == pl.String and len(column) >= 100_000:
        return int(column.to_frame().select(pl.first().approx_n_unique()).item())
    return column.n_unique()


def names_a_unit(name: str) -> bool:
    """Whether a name such as id, PatientID or POLICYNO says who or what a row is about."""
    return bool(_NAMES_A_UNIT.search(name))


def _numbers_identify(column: pl.Series) -> bool:
    """Any measurement can be all distinct, so among numbers the name has to say it too."""
    unit = names_a_unit(column.name)
    if not (unit or _MAY_NUMBER_ROWS.search(column.name)):
        return False
    values = column.filter(~is_missing(column))
    if values.dtype.is_float() and (values != values.round()).any():
        return False
    distinct = values.n_unique()
    return distinct > 10 and (unit or distinct == len(values))
