"""Which columns of a streamed table must be seen before its encoding can be learnt."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from foldwise.tables import Table
from foldwise.tables.formula import expand, split_formula
from foldwise.tables.screening import reason_to_leave_out
from foldwise.tables.syntax import Column, Node, columns_in


class Needs(NamedTuple):
    """The columns of the target, and all those whose values shape the encoding."""

    targets: list[str]
    seen: list[str]


def stand_in(names: Iterable[str], n_rows: int = 20) -> Table:
    """A table with these names, each column of which merely numbers the rows."""
    return Table(pl.DataFrame(dict.fromkeys(names, np.arange(1.0, n_rows + 1))))


def needs_of(
    is_numeric: Mapping[str, bool],
    target: str | Sequence[str],
    named: Iterable[str],
    dropped: Iterable[str],
) -> Needs:
    """`named` columns have a role or hold codes. A plain numeric predictor need not be seen."""
    table = stand_in(is_numeric)
    free = is_numeric.keys() - set(map(table.resolve, dropped))
    others = [name for name in is_numeric if name in free]
    variables: list[Node] = [Column(name) for name in others]
    if isinstance(target, str) and "~" in target and target not in table:
        left, right = split_formula(target, table)
        targets = [name for node in left for name in columns_in(node)]
        variables = expand(right, lambda: others).variables
    else:
        targets = list(map(table.resolve, [target] if isinstance(target, str) else target))

    def is_plain(node: Node) -> bool:
        # A stand-in column is left out if its name is that of an identifier.
        is_number = isinstance(node, Column) and is_numeric[node.name]
        return is_number and not reason_to_leave_out(table, *columns_in(node))

    shaping = [name for node in variables if not is_plain(node) for name in columns_in(node)]
    seen = dict.fromkeys([*targets, *map(table.resolve, named), *shaping])
    return Needs(list(dict.fromkeys(targets)), list(seen))
