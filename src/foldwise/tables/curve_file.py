"""Curves made elsewhere: summaries, per-fold scores in wide or long form, and tidymodels'."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from foldwise.arrays import Floats
from foldwise.curve import Curve
from foldwise.curve.names import axis_named
from foldwise.errors import InputError
from foldwise.files import PathLike
from foldwise.metrics import Metric
from foldwise.tables.curve_columns import (
    CurveColumns,
    companion,
    sort_columns,
    value_column,
    values_in_header,
    without_summary_rows,
)
from foldwise.tables.curve_folds import FoldTable, folds_down, folds_long, folds_wide
from foldwise.tables.curve_metric import Scores, find_scores
from foldwise.tables.frames import as_table
from foldwise.tables.reading import read_table
from foldwise.tables.table import Table


@dataclass(frozen=True)
class CurveRequest:
    """What the user says of a file, where the file itself does not."""

    metric: str | Metric | None = None
    better: str | None = None
    value: str | None = None
    score: str | None = None
    se: str | None = None
    folds: int | None = None
    simpler: str | None = None
    log: bool | None = None


class CurveFile(NamedTuple):
    """A curve, with notes on how its table was understood."""

    curve: Curve
    notes: list[str]


def read_curve(source: PathLike | Any, **options: Any) -> Curve:
    """The curve in a file or a data frame, in any layout that `foldwise read` accepts.

    `metric` names the metric, and `better` ("higher" or "lower") gives the direction of one that
    foldwise does not know. `value`, `score` and `se` name columns, `folds` turns a column of SDs
    into SEs, and `simpler` and `log` describe the axis.
    """
    is_path = isinstance(source, str) or hasattr(source, "__fspath__")
    table = read_table(source) if is_path else as_table(source)
    return curve_from_table(table, CurveRequest(**options)).curve


def curve_from_table(table: Table, request: CurveRequest) -> CurveFile:
    """Work out the table's layout, and read its curve."""
    columns = sort_columns(table)
    table = without_summary_rows(table, columns)
    if request.value is None and (header := values_in_header(table)):
        columns = replace(columns, fold_columns=list(header[1]))
        scores = find_scores(table, columns, request)
        found = folds_down(scores.table, header[1], columns.roles)
        return _from_folds(found, header[0], scores, request)
    value = table.resolve(request.value) if request.value else value_column(table, columns)
    columns = columns.without(value)
    scores = find_scores(table, columns, request)
    table, values = scores.table, _values(scores.table, value)
    name = value.removeprefix("param_")
    if scores.column is not None and "fold" in columns.roles:
        _check_one_curve(table, value, columns, ["fold", "repeat"])
        found = folds_long(table, values, scores.column, columns.roles)
        return _from_folds(found, name, scores, request)
    _check_one_curve(table, value, columns, [])
    sizes = columns.roles.get("n_predictors")
    counts = None if sizes is None or table.column(sizes).has_nulls() else table.numbers(sizes)
    if scores.column is None:
        found = folds_wide(table, values, columns.fold_columns)
        return _from_folds(found, name, scores, request, counts)
    se, source = _standard_errors(table, scores.column, columns, request)
    axis = axis_named(name, values, request.simpler, request.log)
    mean, notes = scores.natural(table.numbers(scores.column))
    curve = Curve.from_summary(values, mean, se, scores.metric, axis=axis, n_predictors=counts)
    layout = f"Read the values from {value!r} and the means from {scores.column!r}. {source}"
    return CurveFile(curve, [layout, *notes, *_axis_notes(curve)])


def _from_folds(
    found: FoldTable, name: str, scores: Scores, request: CurveRequest, counts: Floats | None = None
) -> CurveFile:
    natural, notes = scores.natural(found.scores)
    curve = Curve.from_folds(
        found.values,
        natural,
        scores.metric,
        found.sizes,
        repeats=found.repeats,
        fold_names=found.names,
        axis=axis_named(name, found.values, request.simpler, request.log),
        n_predictors=counts,
    )
    return CurveFile(curve, [found.describe(name), *notes, *_axis_notes(curve)])


def _values(table: Table, name: str) -> list[Any]:
    column = table.column(name)
    if column.has_nulls():
        raise InputError(
            f"{name!r} is empty on {table.place(column.is_null().arg_max() or 0)}. "
            "Fill it in, or remove that row."
        )
    # Words among a parameter's numbers are categories, such as "None"; among penalties, a slip.
    if column.dtype.is_integer():
        return column.to_list()
    if column.dtype.is_numeric() or axis_named(name, [1]).log:
        return list(table.numbers(name))
    return column.cast(pl.String).to_list()


def _check_one_curve(table: Table, value: str, columns: CurveColumns, within: list[str]) -> None:
    """A value that appears twice is a slip, or else a sign of a second tuned parameter."""
    key = [value, *(columns.roles[role] for role in within if role in columns.roles)]
    rows = pl.DataFrame([table.column(name) for name in key])
    repeated = rows.is_duplicated().arg_true()
    if not len(repeated):
        return
    first = repeated[0]
    second = next(row for row in repeated[1:] if repr(rows.row(row)) == repr(rows.row(first)))
    differing = [
        name
        for name in columns.others
        if not name.startswith(".") and table.column(name)[first] != table.column(name)[second]
    ]
    remedy = "Keep one row for each." if within else "Keep one row, or add a 'fold' column."
    if differing:
        remedy = f"A curve follows one parameter: keep the rows of one {differing[0]!r}."
    what = " and ".join(f"{name} {cell}" for name, cell in zip(key, rows.row(first), strict=True))
    raise InputError(f"{what} is on both {table.place(first)} and {table.place(second)}. {remedy}")


def _standard_errors(
    table: Table, score: str, columns: CurveColumns, request: CurveRequest
) -> tuple[Floats | None, str]:
    """The SEs, and a sentence on where they came from. An SD is never taken for one."""
    if request.folds is not None and request.folds < 2:
        raise InputError(f"--folds is {request.folds}, but an SE takes two folds or more.")
    se = request.se or companion(table, score, "se") or columns.roles.get("se")
    if se == "std_err" and columns.roles.get("size") == "n":
        return _tidymodels_errors(table.numbers(se), table.numbers("n"), request.folds)
    if se is not None:
        return table.numbers(se), f"The SEs are from {table.resolve(se)!r}."
    sd = companion(table, score, "sd") or columns.roles.get("sd")
    if sd is None:
        return None, "There is no column of SEs; if there should be, name it with --se."
    if request.folds is None:
        return None, f"{sd!r} is an SD, not an SE. Give --folds K to divide it by sqrt(K)."
    # scikit-learn divides its variance by K, where the others divide by K - 1.
    divisor = request.folds - (sd == "std_test_score")
    return table.numbers(sd) / np.sqrt(float(divisor)), f"The SEs are {sd!r} / sqrt({divisor})."


def _tidymodels_errors(se: Floats, n: Floats, folds: int | None) -> tuple[Floats, str]:
    """tidymodels divides by the root of all n resamples, as if repeats were independent."""
    if folds is not None:
        with np.errstate(all="ignore"):
            return se * np.sqrt(np.fmax(n / folds, 1)), f"The SEs are those of {folds} folds."
    caution = " If its resamples are repeated folds, it is too small: give --folds K."
    return se, "The SEs are from 'std_err'." + caution * bool((n > 10).any())


def _axis_notes(curve: Curve) -> list[str]:
    if curve.axis.simpler:
        return []
    return ["For a one-SE choice, say which values are simpler with --simpler larger or smaller."]
