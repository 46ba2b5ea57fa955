"""From the user's data to what a fit needs: rows, their schema, and a way to draw folds.

Nothing here fits anything. Another kind of input needs only to produce a `Dataset`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.api.outcome import Observed, label_text, learn_outcome
from foldwise.api.samples import (
    Sample,
    as_matrix,
    holds_labels,
    is_table,
    response_columns,
    role_vector,
)
from foldwise.api.schema import ROLES, Schema
from foldwise.arrays import Array, Ints, array_place
from foldwise.curve import Finding
from foldwise.errors import InputError
from foldwise.files import PathLike
from foldwise.folds import FoldPlan, plan_folds
from foldwise.folds.planning import for_kept_rows, means_leave_one_out
from foldwise.glm import Labels, Rows
from foldwise.glm.families import Family
from foldwise.validation.approximate import ApproximatePlan

if TYPE_CHECKING:
    from foldwise.tables import Design, Table

APPROXIMATE = "approximate-loo"


@dataclass(frozen=True)
class DataOptions:
    """How to read the data. `roles` holds a column name or values for "weights", "groups", ..."""

    roles: Mapping[str, Any]
    family: str | Family | None = None
    event_value: Any = None
    drop: Iterable[str] = ()
    categorical: Iterable[str] = ()
    missing: str | None = None
    na: Sequence[str | float] = ()
    feature_names: Sequence[str] | None = None
    place: Callable[[int], str] = array_place

    def __post_init__(self) -> None:
        """A lone name or code stands for a list of one, and a role of None is not given."""
        for name in ("drop", "categorical", "na"):
            given = getattr(self, name)
            listed = [given] if np.isscalar(given) else () if given is None else given
            object.__setattr__(self, name, tuple(map(str, listed)))
        roles = {role: given for role, given in self.roles.items() if given is not None}
        object.__setattr__(self, "roles", roles)


@dataclass(frozen=True)
class Dataset:
    """The rows in the solver's form. `design` is there if they came from a table.

    `files` are those from which the rows are still being read.
    """

    rows: Rows
    schema: Schema
    sample: Sample
    observed: Observed
    design: "Design | None" = None
    files: Sequence[PathLike] = ()

    @property
    def n_rows(self) -> int:
        return int(self.sample.X.shape[0])

    @property
    def positions(self) -> Ints:
        """Where each row that is used stands among those that were given."""
        return np.arange(self.n_rows) if self.design is None else self.design.rows

    @property
    def labels(self) -> Labels:
        """The user's names for things, for the solver's messages."""
        schema, classes = self.schema, self.schema.outcome.classes
        return Labels(
            columns=schema.feature_names if schema.encoding or schema.given_names else None,
            classes=schema.outcome.outputs or (classes and list(map(label_text, classes))) or None,
            place=self.sample.place,
        )

    def plan(self, folds: Any, *, seed: int, repeats: int) -> FoldPlan:
        """The folds, balanced by class or event. Positions in `folds` refer to the rows given."""
        if isinstance(folds, str) and folds.casefold() == APPROXIMATE:
            return self._approximate_plan(repeats)
        outcome, columns = self.schema.outcome, self.observed.columns
        strata, y = None, columns[0]
        if outcome.classes is not None:
            strata = y = self.observed.labels[1]
        elif outcome.family.name == "cox":
            strata = y = self.rows.y[2].astype(np.intp)
        if "folds" in self.sample.roles:
            folds = self.sample.roles["folds"]
        elif self.design is not None and self.design.table.frame.height != self.n_rows:
            folds = for_kept_rows(folds, self.positions, self.design.table.frame.height)
        groups = self.sample.roles.get("groups")
        return plan_folds(
            folds,
            self.n_rows,
            seed=seed,
            repeats=repeats,
            groups=groups,
            strata=strata,
            X=self.sample.X,
            y=y,
        )

    def findings(self) -> list[Finding]:
        """Signs of a leak in the table."""
        if self.design is None:
            return []
        from foldwise.tables import find_leaks

        y = None if self.design.targets else self.observed.columns[0]
        return find_leaks(self.design, y, grouped="groups" in self.sample.roles)

    def _approximate_plan(self, repeats: int) -> FoldPlan:
        if repeats != 1 or "groups" in self.sample.roles:
            raise InputError(
                f"{APPROXIMATE} holds out each row once, so it takes no groups and no repeats. "
                "Give a number of folds."
            )
        return ApproximatePlan(self.n_rows)


def fold_column(X: Any, folds: Any) -> str | None:
    """The column that `folds` names or is, if any."""
    if not isinstance(folds, str):
        return _own_column(X, folds)
    is_scheme = means_leave_one_out(folds) or folds.casefold() == APPROXIMATE
    return folds if (is_table(X) or isinstance(X, str)) and not is_scheme else None


def read_dataset(X: Any, y: Any, options: DataOptions) -> Dataset:
    """Read arrays, a sparse matrix or a table."""
    if y is None:
        raise InputError("There is no response. Give y: its values, a column name or a formula.")
    roles, design = options.roles, None
    if is_table(X):
        roles = {role: _own_column(X, given) or given for role, given in roles.items()}
        sample, observed, design = _from_table(X, y, roles, options)
    else:
        sample, observed = _from_arrays(X, y, roles, options)
    outcome = learn_outcome(observed, options.family, options.event_value)
    schema = Schema(
        outcome,
        sample.X.shape[1],
        {role: _column_name(roles[role]) for role in ROLES if role in roles},
        None if design is None else design.encoding,
        _checked_names(options.feature_names, sample.X.shape[1]),
        imputes=design is not None or options.missing == "impute",
        na=tuple(map(str, options.na)),
    )
    return Dataset(sample.rows(outcome, observed), schema, sample, observed, design)


def _from_arrays(
    X: Any, y: Any, roles: Mapping[str, Any], options: DataOptions
) -> tuple[Sample, Observed]:
    if isinstance(y, str) or [*options.drop, *options.categorical, *options.na]:
        raise InputError(
            f"Columns can be named only in a pandas or polars frame, not in a {type(X).__name__}. "
            "Pass a frame, or pass arrays for both X and y."
        )
    if options.missing not in (None, "impute"):
        raise InputError(f"missing={options.missing!r} does not apply to an array. Use 'impute'.")
    matrix = as_matrix(X)
    n_rows = matrix.shape[0]
    if 0 in matrix.shape:
        raise InputError(f"X has shape {matrix.shape}. Give some rows and at least one predictor.")
    vectors = {role: role_vector(role, each, n_rows) for role, each in roles.items()}
    sample = Sample(matrix, vectors, options.place)
    return sample, sample.observed(*response_columns(y, n_rows))


def _from_table(
    X: Any, y: Any, roles: Mapping[str, Any], options: DataOptions
) -> tuple[Sample, Observed, "Design"]:
    from foldwise.tables import as_table, build_design

    if options.feature_names is not None:
        raise InputError("A frame names its own columns. Leave out feature_names.")
    table = as_table(X, na=options.na)
    target = _named_target(y, X, table)
    design = build_design(
        table,
        target,
        roles={role: given for role, given in roles.items() if isinstance(given, str)},
        drop=options.drop,
        categorical=options.categorical,
        missing=options.missing or "impute",
    )
    by_value = {
        role: role_vector(role, given, table.n_rows)[design.rows]
        for role, given in roles.items()
        if not isinstance(given, str)
    }
    sample = Sample(design.X, design.roles | by_value, design.table.place, design.notes)
    if target is None:
        columns, names, labels = response_columns(y, table.n_rows)
        columns = [column[design.rows] for column in columns]
    elif not design.targets:
        raise InputError("The formula has no left side. Write it as 'target ~ a + b'.")
    else:
        columns, names = list(map(_numbered, design.targets)), design.target_names
        labels = holds_labels(design.targets[0])
    return sample, sample.observed(columns, names, labels), design


def _own_column(frame: Any, given: Any) -> str | None:
    """The name of the column that `given` is. As in `y=frame["y"]`, it must not also predict."""
    name = getattr(given, "name", None)
    if name is None or not hasattr(frame, "equals") or name not in list(frame.columns):
        return None
    return str(name) if type(frame[name]) is type(given) and frame[name].equals(given) else None


def _named_target(y: Any, X: Any, table: "Table") -> str | list[str] | None:
    """The name, names or formula that `y` is; None if it holds values from outside the table."""
    if isinstance(y, str | int):
        return str(y)
    if isinstance(y, list | tuple) and y and all(isinstance(name, str) for name in y):
        is_names = len(y) != table.n_rows or all(name in table for name in y)
        return list(y) if is_names else None
    parts = [y[name] for name in y.columns] if is_table(y) else y if type(y) is tuple else [y]
    names = [name for part in parts if (name := _own_column(X, part))]
    return names if len(names) == len(parts) > 0 else None


def _numbered(labels: Array) -> Array:
    """Classes that a table holds as the text of whole numbers, so that 9 sorts before 10."""
    if labels.dtype.kind == "U":
        with suppress(ValueError, OverflowError):
            numbers = labels.astype(np.int64)
            if (numbers.astype(str) == labels).all():
                return numbers
    return labels


def _column_name(given: Any) -> str | None:
    return given if isinstance(given, str) else None


def _checked_names(names: Sequence[str] | None, n_features: int) -> list[str] | None:
    if names is None:
        return None
    texts = [str(name) for name in names]
    if not len(texts) == len(set(texts)) == n_features:
        raise InputError(
            f"X has {n_features:,} columns, but feature_names has {len(set(texts)):,} distinct "
            "names. Give each column its own."
        )
    return texts
