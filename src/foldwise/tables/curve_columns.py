"""Which column of a curve file holds what."""

import re
from dataclasses import dataclass

import numpy as np

from foldwise.curve.names import metric_named, names_a_parameter, plain_key
from foldwise.display import listing
from foldwise.errors import InputError
from foldwise.metrics import Metric
from foldwise.tables.table import Table

# Patterns for names as `plain_key` leaves them, after glmnet, tidymodels, caret and scikit-learn.
_ROLES = {
    "se": r"cvsd|cvse|sem?|stderr(or)?|standarderror",
    "sd": r"sd|std|stdev|stddev|standarddeviation|foldsd|stdtestscore",
    "mean": r"cvm|cve|(cv)?mean|average|meantestscore|(mean|cv|test)?score|estimate",
    "metric": r"metric|measure|name|typemeasure",
    "fold": r"folds?|foldid|foldnumber|split|resample|id2",
    "repeat": r"repeat|rep|repetition",
    "size": r"n|size|foldsize|ntest|nrows|weight",
    "n_predictors": r"nzero|nonzero|n?predictors",
}
_FOLD_COLUMN = re.compile(
    r"(rep(eat)?\d+)?(fold|split|resample|cv|[fkvx])?\d+(rep(eat)?\d+|testscore)?"
)
_VALUE_COLUMN = re.compile(r"(\D{0,40}?)[ _=]*(-?\d*[.,]?\d+([eE][-+]?\d+)?)")
_SUMMARY_WORDS = re.compile(r"(?i)^((cv|mean|avg|test|validation)[\W_]+)+|[\W_]+(mean|avg)$")


@dataclass(frozen=True)
class CurveColumns:
    """The table's columns by role. Several `fold_columns` make it wide; a "fold" makes it long."""

    roles: dict[str, str]
    fold_columns: list[str]
    score_columns: dict[str, Metric]  # Those whose name says which way is better.
    others: list[str]

    def without(self, name: str) -> "CurveColumns":
        """The same columns, less one that is known to be something else."""
        return CurveColumns(
            {role: column for role, column in self.roles.items() if column != name},
            [column for column in self.fold_columns if column != name],
            {column: metric for column, metric in self.score_columns.items() if column != name},
            [column for column in self.others if column != name],
        )


def sort_columns(table: Table) -> CurveColumns:
    """Give each column the role that its name shows."""
    roles: dict[str, str] = {}
    fold_columns, others = [], []
    for name in table.frame.columns:
        key = plain_key(name)
        role = next((role for role, known in _ROLES.items() if re.fullmatch(known, key)), None)
        if role is not None and role not in roles:
            roles[role] = name
        elif _FOLD_COLUMN.fullmatch(key):
            fold_columns.append(name)
        else:
            others.append(name)
    if roles.get("metric") == "name" and table.column("name").n_unique() > 1:
        del roles["metric"]  # The names of the rows, where glmnet's names the metric.
    if len(fold_columns) == 1:  # Such as F1, which is a metric.
        others.append(fold_columns.pop())
    named = {name: _metric_of_column(name) for name in others}
    spreads = {
        companion(table, name, kind) for name in named if named[name] for kind in ("se", "sd")
    }
    score_columns = {name: found for name, found in named.items() if found and name not in spreads}
    others = [name for name in others if name not in score_columns and name not in spreads]
    if "id" in others and "fold" in roles and plain_key(roles["fold"]) == "id2":
        roles["repeat"] = "id"  # rsample's names for the repeat and the fold.
    elif "id" in others and plain_key(roles.get("mean", "")) == "estimate":
        roles.setdefault("fold", "id")
    return CurveColumns(roles, fold_columns, score_columns, others)


def _metric_of_column(name: str) -> Metric | None:
    whole = metric_named(name)
    return whole if whole and whole.is_built_in else metric_named(_SUMMARY_WORDS.sub("", name))


def without_summary_rows(table: Table, columns: CurveColumns) -> Table:
    """The table without the rows, such as "Mean" and "SD", that a spreadsheet adds to its folds."""
    if "fold" not in columns.roles:
        return table
    summary = re.compile("|".join([*(_ROLES[role] for role in ("mean", "se", "sd")), "variance"]))
    labels = table.column(columns.roles["fold"]).to_list()
    summaries = {label for label in set(labels) if summary.fullmatch(plain_key(str(label)))}
    return table.take(np.flatnonzero([label not in summaries for label in labels]))


def values_in_header(table: Table) -> tuple[str, dict[str, float]] | None:
    """The parameter and each column's value of it, if the columns are named "0.4" or "C=10"."""
    names = table.frame.columns
    if any(map(names_a_parameter, names)):
        return None
    found = [match for name in names if (match := _VALUE_COLUMN.fullmatch(name))]
    prefixes = {match[1].removeprefix("X") or "lambda" for match in found}
    rest = [plain_key(name) for name in names if not _VALUE_COLUMN.fullmatch(name)]
    about_folds = "|".join(_ROLES[role] for role in ("fold", "repeat", "size"))
    if len(prefixes) != 1 or not all(re.fullmatch(f"id|{about_folds}", key) for key in rest):
        return None
    values = {match[0]: float(match[2].replace(",", ".")) for match in found}
    parameter = prefixes.pop()
    return (parameter, values) if names_a_parameter(parameter) else None


def value_column(table: Table, columns: CurveColumns) -> str:
    """The tuned parameter: the one column that varies and has a parameter's name, or no role."""
    unused = [name for name in columns.others if name not in columns.roles.values()]
    varying = [name for name in unused if table.column(name).n_unique() > 1]
    for pool in (varying, unused):
        named = [n for n in pool if n.startswith("param_") or names_a_parameter(n)]
        # Beside a lambda, "df" is glmnet's count of predictors and "value" is a score.
        for found in (
            [name for name in named if plain_key(name) in ("lambda", "penalty")],
            named,
            [name for name in pool if table.dtype(name).is_numeric()],
            pool,
        ):
            if len(found) == 1:
                return found[0]
    raise InputError(
        f"Cannot tell which of the columns {names_of(table)} holds the tuned values. "
        "Name it with --value, or call it lambda."
    )


def companion(table: Table, score: str, kind: str) -> str | None:
    """The column that gives the "se" or the "sd" of a named score, as RMSESD does for RMSE."""
    keys = {plain_key(score), plain_key(_SUMMARY_WORDS.sub("", score))}
    patterns = [f"({_ROLES[kind]}){key}|{key}({_ROLES[kind]})" for key in keys]
    pattern = re.compile("|".join(patterns))
    return next((n for n in table.frame.columns if pattern.fullmatch(plain_key(n))), None)


def names_of(table: Table) -> str:
    """The table's columns, for a message."""
    return listing([repr(name[:40]) for name in table.frame.columns], 8)
