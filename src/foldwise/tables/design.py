"""From a table and the user's choices to the arrays that a model is fitted to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from foldwise.arrays import Array, Floats, Ints
from foldwise.display import count
from foldwise.errors import InputError, unknown_name
from foldwise.tables import cells, design_notes
from foldwise.tables.encoding import Encoding
from foldwise.tables.formula import Terms, expand, split_formula
from foldwise.tables.frames import check_distinct
from foldwise.tables.learning import code_terms, learn_variable
from foldwise.tables.screening import check_no_stray_word, is_empty, reason_to_leave_out
from foldwise.tables.syntax import Column, Node, columns_in, label, parse
from foldwise.tables.table import Table
from foldwise.tables.transforms import check_expression, evaluate, evaluate_column, is_missing
from foldwise.tables.variables import factorize
from foldwise.tables.wording import listed, quoted

_NUMERIC_ROLES = ("weights", "offset", "exposure", "trials")


@dataclass(frozen=True, eq=False)
class Design:
    """What a model needs from a table, for the rows that were kept.

    `X` is NaN where a number is missing. `intercept` is False if a formula removed it.
    `left_out` gives the reason for each column that was screened out.
    """

    X: Floats
    targets: list[Array]
    target_names: list[str]
    roles: dict[str, Array]
    encoding: Encoding
    intercept: bool
    notes: list[str]
    left_out: dict[str, str]
    table: Table = field(repr=False)

    @property
    def rows(self) -> Ints:
        """The positions of the kept rows in the table's frame."""
        return self.table.positions

    def place(self, row: int) -> str:
        """Where a kept row is in the file or frame."""
        return self.table.place(row)


def build_design(
    table: Table,
    target: str | Sequence[str] | None = None,
    *,
    roles: Mapping[str, str] | None = None,
    drop: Iterable[str] = (),
    categorical: Iterable[str] = (),
    missing: str = "impute",
) -> Design:
    """Encode a table for a target: a column, several, a formula, or None if y is held elsewhere.

    `roles` maps "weights", "groups" and the like to columns, which then do not predict.
    """
    if missing not in ("impute", "drop"):
        raise unknown_name("treatment of missing values called", missing, ["impute", "drop"])
    roles = {role: table.resolve(name) for role, name in (roles or {}).items()}
    dropped, factors = _resolve_all(table, drop), set(_resolve_all(table, categorical))
    targets, right = _targets(table, target)
    target_columns = [name for node in targets for name in columns_in(node)]
    notes = list(table.notes)
    table = _complete_rows(table, target_columns, "with no target", notes)

    left_out: dict[str, str] = {}
    reserved = {*target_columns, *roles.values(), *dropped}

    def others() -> list[str]:
        free = [name for name in table.frame.columns if name not in reserved]
        for name in free:
            if name not in factors and (reason := reason_to_leave_out(table, name)):
                left_out[name] = reason
        return [name for name in free if name not in left_out]

    terms = None if right is None else expand(right, others)
    nodes: list[Node] = terms.variables if terms else [Column(name) for name in others()]
    sources = dict.fromkeys(name for node in nodes for name in columns_in(node))
    left_out = {name: reason for name, reason in left_out.items() if name not in sources}
    _check_predictors(sources, target_columns, dropped, left_out)
    if missing == "drop":
        table = _complete_rows(table, [*sources, *roles.values()], "with a missing value", notes)

    encoding = _learn(table, nodes, terms, factors)
    X, gap_notes = encoding.transform(table)
    check_distinct(encoding.feature_names)
    notes += [
        design_notes.what_was_used(encoding, table.n_rows),
        *design_notes.what_was_left_out(left_out, dropped),
        *gap_notes,
    ]
    notes += [
        *design_notes.missing_levels(encoding, table),
        *design_notes.levels_spelt_alike(encoding),
    ]
    return Design(
        X,
        [_target_values(table, node, label(node) in factors) for node in targets],
        [label(node) for node in targets],
        {role: read_role(table, role, name) for role, name in roles.items()},
        encoding,
        terms.intercept if terms else True,
        notes,
        left_out,
        table,
    )


def read_target(table: Table, name: str) -> tuple[Array, Ints] | None:
    """One of `Design.target_names` in new data: its values, and the rows that have one.

    None if the table lacks the columns for it.
    """
    try:
        node = Column(name) if name in table else check_expression(parse(name))
    except InputError:
        return None
    if not all(source in table for source in columns_in(node)):
        return None
    rows = np.flatnonzero(~is_missing(evaluate_column(node, table)).to_numpy())
    return _target_values(table.take(rows), node, categorical=False), rows


def read_role(table: Table, role: str, name: str) -> Array:
    """The column that gives the weights, the groups or the like. It may have no gaps."""
    column = table.labels(name)
    if (gaps := is_missing(column)).any():
        raise InputError(
            f"Column {quoted(column.name)} gives the {role}, but has no value on "
            f"{table.place(gaps.arg_max() or 0)}. Fill it in, or remove such rows."
        )
    return evaluate(Column(name), table) if role in _NUMERIC_ROLES else _as_array(column)


def _resolve_all(table: Table, names: Iterable[str]) -> list[str]:
    return [table.resolve(name) for name in ([names] if isinstance(names, str) else names)]


def _targets(table: Table, target: str | Sequence[str] | None) -> tuple[list[Node], Node | None]:
    if isinstance(target, str) and "~" in target and target not in table:
        targets, right = split_formula(target, table)
        return [check_expression(node) for node in targets], right
    names = [] if target is None else target if isinstance(target, Iterable) else [target]
    return [Column(name) for name in _resolve_all(table, names)], None


def _complete_rows(table: Table, names: Sequence[str], why: str, notes: list[str]) -> Table:
    gaps = np.zeros(table.n_rows, dtype=bool)
    for name in names:
        gaps |= is_missing(table.column(name)).to_numpy()
    if gaps.all():
        cause = f" after dropping those {why}. Check {listed(names)}" if table.n_rows else ""
        raise InputError(f"The table has no rows{cause}.")
    if not gaps.any():
        return table
    notes.append(f"Dropped {count(int(gaps.sum()), 'row')} {why}.")
    return table.take(np.flatnonzero(~gaps))


def _check_predictors(
    sources: Mapping[str, None], targets: list[str], dropped: list[str], left_out: dict[str, str]
) -> None:
    if not sources:
        reasons = design_notes.what_was_left_out(left_out, dropped) or [
            "Add at least one besides the target."
        ]
        raise InputError(f"No column is left to predict from. {' '.join(reasons)}")
    for names, what in ((targets, "the target"), (dropped, "dropped")):
        for name in names:
            if name in sources:
                raise InputError(
                    f"Column {quoted(name)} is {what}, and is also a predictor in the formula. "
                    "Remove it from one of them."
                )


def _learn(table: Table, nodes: list[Node], terms: Terms | None, factors: set[str]) -> Encoding:
    variables = [learn_variable(node, table, factors) for node in nodes]
    encoding = code_terms(terms, variables) if terms else Encoding.of_main_effects(variables)
    for name in encoding.columns if terms else ():
        if is_empty(table.column(name)):
            raise InputError(f"Column {quoted(name)} is empty. Remove it from the formula.")
    return encoding


def _target_values(table: Table, node: Node, categorical: bool) -> Array:
    column = evaluate_column(node, table)
    if column.dtype.is_temporal() or column.dtype.is_nested():
        raise InputError(
            f"The target {quoted(column.name)} holds {column.dtype.base_type()} values. "
            "Convert it to numbers or labels."
        )
    if column.dtype == pl.String and not categorical:
        check_no_stray_word(table, column.name)
    if column.dtype.is_numeric() and not categorical:
        evaluate(node, table)
    return _as_array(cells.as_text(column) if categorical else column)


def _as_array(column: pl.Series) -> Array:
    if column.dtype.is_decimal():
        column = column.cast(pl.Float64)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.to_numpy()
    labels, positions = factorize(column)
    return np.array(labels, dtype=str)[positions]
