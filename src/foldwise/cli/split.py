"""`foldwise split`: fold labels beside the data, for use in any other program."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from foldwise.cli import options, schemes
from foldwise.cli.options import column, option
from foldwise.cli.output import check_files, draw, print_blocks, print_json
from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.folds import FoldPlan
    from foldwise.tables import Table
    from foldwise.validation.balance import Balance

Target = Annotated[str | None, column("--target", "Share out its classes or deciles evenly.")]
Name = Annotated[str, option("--name", "NAME", "The name of the new column.")]
_MOST_COLUMNS = 1000


def split(
    file: options.DataFile,
    *,
    target: Target = None,
    scheme: schemes.Scheme,
    name: Name = "fold",
    reading: options.Reading,
    output: options.Output = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Write each row's fold beside the data as CSV, and show how balanced the folds are."""
    import polars as pl

    from foldwise.display import to_text
    from foldwise.tables import write_csv
    from foldwise.tables.column_types import type_columns
    from foldwise.tables.reading import read_cells

    check_files([file], [output], [plot])
    written, conventions = read_cells(file, **reading.keywords())
    table = type_columns(written, conventions)
    balance = _draw(table, target, scheme)
    labels = _labels(balance.plan, name)
    if taken := [each for each in labels if each in table]:
        raise InputError(f"There is already a column {taken[0]!r}. Choose another with --name.")
    draw(plot, balance.plot)
    if output is not None or not json:
        first = [] if written.row_labels is None else [written.row_labels]
        columns = {each.name: each for each in (*first, *written.frame)} | labels
        write_csv(pl.DataFrame(columns), output, conventions.delimiter or ",")
    if json:
        listed = {} if output else {"labels": {key: each.to_list() for key, each in labels.items()}}
        print_json(balance.to_dict() | listed)
    elif output is not None:
        print_blocks(balance.blocks())
    else:
        print(to_text(balance.blocks()), file=sys.stderr)


def _draw(table: "Table", target: str | None, scheme: schemes.Scheme) -> "Balance":
    import numpy as np

    from foldwise.folds import plan_folds
    from foldwise.folds.labels import strata_of
    from foldwise.tables import read_role, read_target
    from foldwise.validation.balance import Balance

    y, strata, known = None, None, np.zeros(table.n_rows, dtype=bool)
    if target is not None and (found := read_target(table, table.resolve(target))):
        y, rows = found
        if not len(rows):
            raise InputError(f"Column {target!r} has no values. Choose another target.")
        known[rows] = True
        strata = np.zeros(table.n_rows, dtype=np.intp)  # Rows with no target are a stratum too.
        strata[rows] = strata_of(y, len(y)) + (not known.all())
    roles = {role: read_role(table, role, name) for role, name in scheme.roles.items()}
    arguments = scheme.arguments(roles, stratify=strata is not None)
    plan = plan_folds(n_rows=table.n_rows, strata=strata, y=strata, **arguments)
    return Balance.of(plan, y, known, roles.get("groups"))


def _labels(plan: "FoldPlan", name: str) -> dict[str, Any]:
    """A column of fold numbers per repeat; or, without folds, of train and test per split."""
    import numpy as np
    import polars as pl

    if plan.fold_ids is not None:
        columns = [pl.Series(folds) for folds in plan.fold_ids.reshape(-1, plan.n_rows)]
    elif plan.n_splits > _MOST_COLUMNS:
        raise InputError(
            f"This scheme needs a column for each of its {plan.n_splits:,} splits, and the limit "
            f"is {_MOST_COLUMNS:,}. Use fewer splits, or --scheme kfold."
        )
    else:
        unused = pl.repeat(None, plan.n_rows, dtype=pl.String, eager=True)
        columns = [
            unused.clone().scatter(np.sort(train), "train").scatter(np.sort(test), "test")
            for train, test in plan.splits()
        ]
    if len(columns) == 1:
        return {name: columns[0]}
    return {f"{name}_{number}": each for number, each in enumerate(columns, 1)}
