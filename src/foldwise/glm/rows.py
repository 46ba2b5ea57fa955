"""The data of a fit, and the one way in which the tall solvers reach it: map, then sum."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, TypeVar

from foldwise.arrays import Floats, Ints, Matrix

Shard = TypeVar("Shard")
Prepared = TypeVar("Prepared")
Summary = TypeVar("Summary")


@dataclass(frozen=True)
class Rows:
    """Some or all of the rows. Except in X, rows lie along the last axis.

    `y` has a line for each response or class; for Cox, start, stop, event and stratum. A shard of
    streamed data also knows where it starts, and its rows' fold numbers in each repeat.
    """

    X: Matrix
    y: Floats
    weights: Floats | None = None
    offset: Floats | None = None
    first_row: int = 0
    folds: Ints | None = None

    def __len__(self) -> int:
        return int(self.X.shape[0])


def add(a: Any, b: Any) -> Any:
    """The sum of two summaries: arrays, or tuples of them."""
    if not isinstance(a, tuple):
        return a + b
    return getattr(type(a), "_make", tuple)(map(add, a, b))


class Shards(ABC, Generic[Shard]):
    """Blocks of rows, which may live in files or on other machines.

    The functions given to them must pickle small: they travel to the rows, and only their
    summaries come back.
    """

    #: Whether a pass is cheap, and may be spread over this process's threads.
    in_memory = False

    @abstractmethod
    def map(self, prepare: Callable[[Shard], Prepared]) -> "Shards[Prepared]":
        """The same rows in another form, which is kept or remade at each pass as memory allows."""

    @abstractmethod
    def collect(self, summarise: Callable[[Shard], Summary]) -> Iterable[Summary]:
        """One pass: the summary of each shard that has rows, in order."""

    def total(self, summarise: Callable[[Shard], Summary]) -> Summary:
        return reduce(add, self.collect(summarise))


class InMemory(Shards[Shard]):
    """All the rows as one shard."""

    in_memory = True

    def __init__(self, shard: Shard) -> None:
        self.shard = shard

    def map(self, prepare: Callable[[Shard], Prepared]) -> "InMemory[Prepared]":
        return InMemory(prepare(self.shard))

    def collect(self, summarise: Callable[[Shard], Summary]) -> Iterable[Summary]:
        return [summarise(self.shard)]
