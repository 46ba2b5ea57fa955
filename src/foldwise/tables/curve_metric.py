"""Which scores of a curve file to read, and which way is better. The direction is never guessed."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from foldwise.arrays import Floats
from foldwise.curve.names import metric_named, plain_key
from foldwise.curve.record import scored_elsewhere
from foldwise.display import listing
from foldwise.errors import InputError, unknown_name
from foldwise.metrics import METRICS, Metric
from foldwise.tables.curve_columns import CurveColumns, names_of
from foldwise.tables.table import Table

if TYPE_CHECKING:
    from foldwise.tables.curve_file import CurveRequest


class Scores(NamedTuple):
    """The rows of one metric, and the column of their scores: None if each fold has a column."""

    table: Table
    column: str | None
    metric: Metric
    may_be_negated: bool

    def natural(self, scores: Floats) -> tuple[Floats, list[str]]:
        """The scores in the metric's own sign, and a note if that took a change."""
        if self.metric.higher_is_better or (scores > 0).any() or not (scores < 0).any():
            return scores, []
        if self.may_be_negated:
            return -scores, [
                "The scores were negated, as scikit-learn does; their sign is restored."
            ]
        if self.metric.is_built_in:
            raise InputError(
                f"The scores are negative, which a {self.metric.label} cannot be. "
                f"If they were negated, give --metric neg_{self.metric.name}."
            )
        return scores, []


def find_scores(table: Table, columns: CurveColumns, request: "CurveRequest") -> Scores:
    """Settle the metric from what the file says and what the user says, which must agree."""
    asked = request.metric.name if isinstance(request.metric, Metric) else request.metric
    negated = asked is not None and asked.startswith("neg_")
    asked = asked.removeprefix("neg_") if asked else None
    column = _score_column(table, columns, request.score, asked)
    stated = columns.score_columns[column].name if column in columns.score_columns else None
    if "metric" in columns.roles and stated is None:
        table, stated = _rows_of_metric(table, columns.roles["metric"], asked)
    metric = request.metric if isinstance(request.metric, Metric) else None
    metric = metric or _metric(asked or stated, request.better, bool(asked))
    own = metric_named(stated) if stated else None
    if own and (own.higher_is_better != metric.higher_is_better or _differ(own, metric)):
        raise InputError(
            f"The file says that its scores are {own.label} "
            f"({'higher' if own.higher_is_better else 'lower'} is better). "
            "Leave out --metric and --better, or name another column with --score."
        )
    from_sklearn = any(name.endswith("_test_score") for name in table.frame.columns)
    return Scores(table, column, metric, negated or from_sklearn)


def _differ(a: Metric, b: Metric) -> bool:
    return a.is_built_in and b.is_built_in and a is not b


def _identity(name: str) -> str:
    metric = metric_named(name)
    return plain_key(name if metric is None else metric.name)


def _score_column(
    table: Table, columns: CurveColumns, score: str | None, asked: str | None
) -> str | None:
    if score is not None:
        return table.resolve(score)
    if columns.fold_columns:
        return None
    named = columns.score_columns
    matching = [name for name in named if asked and _identity(named[name].name) == _identity(asked)]
    mean = [columns.roles["mean"]] if "mean" in columns.roles else []
    numeric = [name for name in columns.others if table.dtype(name).is_numeric()]
    found = matching or mean or list(named) or numeric
    if len(found) != 1:
        raise InputError(
            f"Cannot tell which of the columns {names_of(table)} holds the scores. Name it with "
            "--score, or if there is a column for each fold, call them fold1, fold2 and so on."
        )
    return found[0]


def _rows_of_metric(table: Table, column: str, asked: str | None) -> tuple[Table, str | None]:
    """The rows that the metric's column assigns to the one asked for, and its name there."""
    cells = table.column(column).cast(pl.String)
    present = cells.drop_nulls().unique(maintain_order=True).to_list()
    if len(present) <= 1:
        return table, present[0] if present else None
    matching = [name for name in present if asked and _identity(name) == _identity(asked)]
    if not matching:
        raise InputError(
            f"Column {column!r} holds several metrics: {listing(present, 8)}. "
            "Choose one of them with --metric."
        )
    return table.take(np.flatnonzero(cells.is_in(matching).fill_null(False))), matching[0]


def _metric(name: str | None, better: str | None, asked: bool) -> Metric:
    if better not in ("higher", "lower", None):
        raise InputError(f"--better takes higher or lower, not {better!r}.")
    known = metric_named(name) if name else None
    if known and better and known.higher_is_better != (better == "higher"):
        raise InputError(f"For {known.label}, {better} is not better. Leave out --better.")
    if known:
        return known
    if better:
        return scored_elsewhere(name or "score", higher_is_better=better == "higher")
    other = "For any other metric, add --better higher or --better lower."
    if asked:
        raise InputError(f"{unknown_name('metric', name, METRICS)} {other}")
    raise InputError(
        "The file does not say whether higher or lower scores are better. "
        f"Give --metric, such as mse, deviance or auc. {other}"
    )
