"""Per-fold scores, from each of the three ways that a table can lay them out."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from foldwise.arrays import Floats
from foldwise.display import count
from foldwise.errors import InputError
from foldwise.tables.table import Table

_REPEAT = re.compile(r"(?i)rep(?:eat)?\W?_?(\d+)")
_FOLD_WORD = re.compile(r"(?i)^(fold|split)[\W_]*|_test_score$")


class FoldTable(NamedTuple):
    """Scores, folds by values, with the folds of each repeat together."""

    values: Sequence[Any]
    scores: Floats
    names: list[str]
    repeats: int
    sizes: Floats | None

    def describe(self, parameter: str) -> str:
        """What was read, as a sentence."""
        repeats = f" in {self.repeats} repeats" if self.repeats > 1 else ""
        weights = "" if self.sizes is None else ", weighted by their sizes"
        return (
            f"Read {count(len(self.values), 'value')} of {parameter!r}, "
            f"scored on {count(len(self.names), 'fold')}{repeats}{weights}."
        )


def folds_wide(table: Table, values: Sequence[Any], fold_columns: list[str]) -> FoldTable:
    """One row per value and one column per fold."""
    scores = np.array([table.numbers(name) for name in fold_columns])
    return _arranged(values, scores, [(None, name) for name in fold_columns], None)


def folds_down(table: Table, values: Mapping[str, float], roles: Mapping[str, str]) -> FoldTable:
    """One row per fold and one column per value."""
    scores = np.column_stack([table.numbers(name) for name in values])
    sizes = table.numbers(roles["size"]) if "size" in roles else None
    return _arranged(list(values.values()), scores, _fold_keys(table, roles), sizes)


def folds_long(
    table: Table, values: Sequence[Any], score: str, roles: Mapping[str, str]
) -> FoldTable:
    """One row per fold and value."""
    folds, points = _Numbering(), _Numbering()
    rows = [folds[key] for key in _fold_keys(table, roles)]
    columns = [points[value] for value in values]
    if len(folds) * len(points) > 2 * table.n_rows:
        raise InputError(
            f"There are {len(folds):,} folds and {len(points):,} values, but only "
            f"{table.n_rows:,} scores. Score the same values in every fold."
        )
    scores = np.full((len(folds), len(points)), np.nan)
    scores[rows, columns] = table.numbers(score)
    sizes = None
    if "size" in roles:
        sizes = np.zeros(len(folds))
        sizes[rows] = table.numbers(roles["size"])
    return _arranged(list(points), scores, list(folds), sizes)


class _Numbering(dict[Any, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Any) -> int:
        return self.setdefault(key, len(self))


def _fold_keys(table: Table, roles: Mapping[str, str]) -> list[tuple[Any, str]]:
    """The repeat (None if there is no such column) and the fold of each row."""
    labels: dict[str, Sequence[Any]] = {
        "repeat": [None] * table.n_rows,
        "fold": range(1, table.n_rows + 1),
    }
    for role in labels.keys() & roles.keys():
        labels[role] = cells = table.column(roles[role]).to_list()
        if None in cells:
            place = table.place(cells.index(None))
            raise InputError(f"{roles[role]!r} is empty on {place}. Fill it in.")
    return list(zip(labels["repeat"], map(str, labels["fold"]), strict=True))


def _arranged(
    values: Sequence[Any], scores: Floats, keys: list[tuple[Any, str]], sizes: Floats | None
) -> FoldTable:
    """Group the folds by repeat, which caret writes into the fold's name: Fold03.Rep2."""
    numbering, names, repeat_of = _Numbering(), [], []
    for repeat, fold in keys:
        name = _FOLD_WORD.sub("", fold) or fold
        names.append(name if repeat is None else f"{name} of repeat {repeat}")
        within = _REPEAT.search(fold)
        repeat_of.append(numbering[within[1] if repeat is None and within else repeat])
    if len(set(Counter(repeat_of).values())) > 1:
        raise InputError("The repeats have different numbers of folds. Add the missing folds.")
    repeats = len(numbering)
    if all(fold.startswith(("Bootstrap", "Resample")) for _, fold in keys):
        repeats = len(keys)  # rsample's and caret's names for splits that overlap.
    order = np.argsort(repeat_of, kind="stable")
    ordered_sizes = None if sizes is None else sizes[order]
    return FoldTable(values, scores[order], [names[i] for i in order], repeats, ordered_sizes)
