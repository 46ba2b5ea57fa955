"""Folds that each piece works out for itself, and that do not depend on how the rows are cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldwise.arrays import Array, Ints
from foldwise.errors import InputError
from foldwise.folds import FoldPlan
from foldwise.folds.drawing import deal, generator
from foldwise.folds.plan import Partition

Words: TypeAlias = NDArray[np.uint64]

#: Up to this many values of a column are all known from the digest.
MOST_LABELS = 2048


def scrambled(words: Words) -> Words:
    """SplitMix64's mixing function (Steele, Lea and Flood, 2014): a bijection that looks random."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ words >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> np.uint64(31)


def keys_of(labels: Array) -> Words:
    """A number for each label, the same in every process and piece. 3 and 3.0 share theirs."""
    if labels.dtype.kind in "biu":
        return labels.astype(np.uint64)
    if labels.dtype.kind == "f":
        numbers = labels.astype(float)
        is_whole = (numbers == np.round(numbers)) & (np.abs(numbers) < 2.0**63)
        whole = np.where(is_whole, numbers, 0).astype(np.int64).view(np.uint64)
        return np.where(is_whole, whole, numbers.view(np.uint64))
    keys = np.zeros(len(labels), np.uint64)
    for letters in np.ascontiguousarray(labels, str)[:, None].view(np.uint32).T:
        keys = np.where(letters > 0, scrambled(keys ^ letters), keys)  # Zeros only pad the text.
    return keys


@dataclass(frozen=True)
class Dealt:
    """The folds that the rows would have in memory. `counts` is of rows, by piece and class."""

    n_folds: int
    repeats: int
    seed: int
    counts: Ints

    def __call__(self, piece: int, classes: Ints, labels: Array | None) -> Ints:
        starts, sizes = self.counts[:piece].sum(axis=0), self.counts.sum(axis=0)
        stops = starts + self.counts[piece]
        return deal(
            classes, starts, stops, sizes, self.n_folds, seed=self.seed, repeats=self.repeats
        )


@dataclass(frozen=True)
class Hashed:
    """For groups too many to list: the fold is a function of the seed and the group's label."""

    n_folds: int
    repeats: int
    seed: int

    def __call__(self, piece: int, classes: Ints, labels: Array | None) -> Ints:
        assert labels is not None
        secrets = generator(self.seed).integers(2**64, size=(self.repeats, 1), dtype=np.uint64)
        words = scrambled(scrambled(keys_of(labels)) ^ secrets)
        return (words % np.uint64(self.n_folds)).astype(np.intp)


class Listed:
    """Each label, of a fold or a group, has the `folds` of a row of the digest with it."""

    def __init__(self, labels: Array, folds: Ints) -> None:
        self._keys, first = np.unique(keys_of(labels), return_index=True)
        self._folds = folds[:, first]

    def __call__(self, piece: int, classes: Ints, labels: Array | None) -> Ints:
        assert labels is not None
        keys = keys_of(labels)
        found = np.searchsorted(self._keys, keys) % len(self._keys)
        for label in labels[self._keys[found] != keys][:1]:
            raise InputError(
                f"The fold or group label {label} is stored in different types in different "
                "parts of the data. Give the column one type."
            )
        return self._folds[:, found]


Rule: TypeAlias = Dealt | Hashed | Listed


class StreamedPlan(FoldPlan):
    """The folds of `model`, a plan of the digest, extended to all the rows."""

    def __init__(self, model: Partition, n_rows: int, gather: Callable[[], Ints]) -> None:
        self._model, self._gather = model, gather
        self.n_rows, self.n_splits, self.repeats = n_rows, model.n_splits, model.repeats

    def split(self, index: int) -> NoReturn:
        raise InputError("The rows were streamed, so no split is listed. Use fold_ids.")

    @property
    def test_train_ratio(self) -> float:
        return self._model.test_train_ratio

    @property
    def description(self) -> str:
        return self._model.description

    @cached_property
    def names(self) -> Sequence[str]:
        return self._model.names

    @property
    def fold_ids(self) -> Array:
        """These take a pass over the labels, and memory for every row."""
        return Partition(self._gather(), self._model.n_folds, self._model.labels).fold_ids
