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
from foldwise.folds.drawing import generator
from foldwise.folds.plan import Partition

Words: TypeAlias = NDArray[np.uint64]

#: Up to this many values of a column are all known from the digest.
MOST_LABELS = 2048
_ROUNDS = 4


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


def shuffled(ranks: Ints, size: int, secrets: Words) -> Ints:
    """Where a random permutation of range(size) sends `ranks`, without making all of it.

    A Feistel network permutes the numbers below a power of 4. Applying it again to any result that
    is too large restricts it to range(size) (Black and Rogaway, 2002).
    """
    half = np.uint64(((size - 1).bit_length() + 1) // 2)
    mask = (np.uint64(1) << half) - np.uint64(1)
    places, pending = ranks.astype(np.uint64), np.arange(len(ranks))
    while len(pending):
        left, right = places[pending] >> half, places[pending] & mask
        for secret in secrets:
            left, right = right, left ^ scrambled(right ^ secret) & mask
        places[pending] = moved = left << half | right
        pending = pending[moved >= size]
    return places.astype(np.intp)


def _secrets(seed: int, *shape: int) -> Words:
    return generator(seed).integers(2**64, size=shape, dtype=np.uint64)


@dataclass(frozen=True)
class Dealt:
    """Each class is shuffled and dealt like cards. `counts` is of rows, by piece and class."""

    n_folds: int
    repeats: int
    seed: int
    counts: Ints

    def __call__(self, piece: int, classes: Ints, labels: Array | None) -> Ints:
        sizes, before = self.counts.sum(axis=0), self.counts[:piece].sum(axis=0)
        secrets = _secrets(self.seed, self.repeats, len(sizes), _ROUNDS)
        folds = np.empty((self.repeats, len(classes)), np.intp)
        for code in np.flatnonzero(self.counts[piece]):
            rows = np.flatnonzero(classes == code)
            ranks = before[code] + np.arange(len(rows))
            for repeat, secret in enumerate(secrets[:, code]):
                folds[repeat, rows] = sizes[:code].sum() + shuffled(ranks, int(sizes[code]), secret)
        return folds % self.n_folds


@dataclass(frozen=True)
class Hashed:
    """For groups too many to list: the fold is a function of the seed and the group's label."""

    n_folds: int
    repeats: int
    seed: int

    def __call__(self, piece: int, classes: Ints, labels: Array | None) -> Ints:
        assert labels is not None
        words = scrambled(scrambled(keys_of(labels)) ^ _secrets(self.seed, self.repeats, 1))
        return (words % np.uint64(self.n_folds)).astype(np.intp)


class Listed:
    """Each label, of a fold or a group, has the folds that it has in a plan of the digest."""

    def __init__(self, labels: Array, plan: Partition) -> None:
        self._keys, first = np.unique(keys_of(labels), return_index=True)
        self._folds = plan.assignments[:, first]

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
