"""The fixed set of row-by-row transforms: all that a formula or a saved model can compute."""

from collections.abc import Callable

import numpy as np
import polars as pl

from foldwise.arrays import Array, Floats
from foldwise.display import count
from foldwise.errors import InputError
from foldwise.tables import cells
from foldwise.tables.syntax import COMPARISONS, Call, Chain, Column, Constant, Node, columns_in
from foldwise.tables.table import Table
from foldwise.tables.wording import quoted

_FUNCTIONS: dict[str, np.ufunc] = {
    "": np.positive,
    "+": np.positive,
    "-": np.negative,
    "I": np.positive,
    "abs": np.absolute,
    "cos": np.cos,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "pmax": np.maximum,
    "pmin": np.minimum,
    "sin": np.sin,
    "sqrt": np.sqrt,
}
_OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def check_expression(node: Node) -> Node:
    """The expression, if it uses nothing outside the fixed set."""
    if isinstance(node, Call):
        if node.function not in _FUNCTIONS:
            known = ", ".join(name for name in _FUNCTIONS if name.isalnum())
            raise InputError(
                f"A formula cannot compute {quoted(node)}. It knows {known}, and around a whole "
                "variable factor, relevel, scale, poly, bs and ns. Add other values to the table "
                "as a column; put a column's name in backticks if it has brackets."
            )
        if node.options or len(node.arguments) != _FUNCTIONS[node.function].nin:
            wanted = count(_FUNCTIONS[node.function].nin, "unnamed argument")
            raise InputError(f"Cannot compute {quoted(node)}. Give {node.function} {wanted}.")
        for argument in node.arguments:
            check_expression(argument)
    elif isinstance(node, Chain) and not _text_comparison(node):
        check_expression(node.first)
        for operator, operand in node.rest:
            if operator not in _OPERATORS:
                raise InputError(f"In {quoted(node)}, {operator!r} is not arithmetic. Remove it.")
            check_expression(operand)
    elif isinstance(node, Constant) and not isinstance(node.value, float):
        raise InputError(f"{node} is not a number. To name a column, put it in backticks.")
    return node


def is_comparison(node: Node) -> bool:
    """Whether the expression gives true or false."""
    if isinstance(node, Call) and node.function in ("", "I"):
        return is_comparison(node.arguments[0])
    return isinstance(node, Chain) and node.rest[0][0] in COMPARISONS


def evaluate(node: Node, table: Table) -> Floats:
    """A checked expression on each row: NaN where an input is missing, otherwise finite."""
    if isinstance(node, Column):
        values = table.numbers(node.name)
        invalid = np.isinf(values)
    else:
        gaps = np.zeros(table.n_rows, dtype=bool)
        for name in set(columns_in(node)):
            gaps |= is_missing(table.column(name)).to_numpy()
        with np.errstate(all="ignore"):
            values = np.where(gaps, np.nan, _compute(node, table))
        invalid = ~(np.isfinite(values) | gaps)
    if invalid.any():
        row = int(invalid.argmax())
        inputs = ", ".join(f"{name} is {table.column(name)[row]}" for name in columns_in(node))
        if isinstance(node, Column):
            raise InputError(
                f"Column {quoted(node.name)} is infinite on {table.place(row)}. "
                "Correct the value, or empty the cell to have it treated as missing."
            )
        raise InputError(
            f"{node} is not a finite number on {table.place(row)}, where {inputs}. "
            "Correct the value or change the transform; log1p allows zeros."
        )
    return values


def evaluate_column(node: Node, table: Table) -> pl.Series:
    """A checked expression in its own type: a column as it is, a comparison as booleans."""
    if isinstance(node, Column):
        return table.column(node.name)
    values = pl.Series(str(node), evaluate(node, table), nan_to_null=True)
    return values.cast(pl.Boolean) if is_comparison(node) else values


def evaluate_labels(node: Node, table: Table) -> pl.Series:
    """A checked expression for use as categories."""
    return table.labels(node.name) if isinstance(node, Column) else evaluate_column(node, table)


def is_missing(column: pl.Series) -> pl.Series:
    """Null and NaN are both gaps."""
    return column.is_nan().fill_null(True) if column.dtype.is_float() else column.is_null()


def _text_comparison(node: Chain) -> tuple[str, str, str] | None:
    match node:
        case Chain(Column(name), (("==" | "!=" as operator, Constant(str(text))),)):
            return name, operator, text
    return None


def _compute(node: Node, table: Table) -> Array:
    if isinstance(node, Column):
        return table.numbers(node.name)
    if isinstance(node, Constant):
        return np.array(node.value)
    if isinstance(node, Call):
        arguments = [_compute(argument, table) for argument in node.arguments]
        return np.asarray(_FUNCTIONS[node.function](*arguments))
    if comparison := _text_comparison(node):
        name, operator, text = comparison
        equal = cells.as_text(table.labels(name)).eq_missing(text).to_numpy()
        return np.asarray(equal == (operator == "=="), dtype=np.float64)
    values = _compute(node.first, table)
    for operator, operand in node.rest:
        other = _compute(operand, table)
        undefined = np.isnan(values) | np.isnan(other)  # A comparison would hide it.
        values = np.where(undefined, np.nan, _OPERATORS[operator](values, other))
    return values
