"""Pieces as the solver's shards."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from itertools import chain
from typing import Any

from foldwise.glm.rows import Prepared, Shard, Shards, Summary, add
from foldwise.streaming.pieces import Piece, Pieces


class Streamed(Shards[Shard]):
    """The shards that `cut` makes of each piece. None is kept: every pass makes them afresh."""

    def __init__(
        self, pieces: Pieces, cut: Callable[[Piece], Iterable[Shard]], columns: Sequence[str] | None
    ) -> None:
        self._pieces, self._cut, self._columns = pieces, cut, columns

    def map(self, prepare: Callable[[Shard], Prepared]) -> "Streamed[Prepared]":
        return Streamed(self._pieces, partial(_mapped, self._cut, prepare), self._columns)

    def collect(self, summarise: Callable[[Shard], Summary]) -> Iterable[Summary]:
        work = partial(_listed, self._cut, summarise)
        return chain.from_iterable(self._pieces.each(work, self._columns))

    def total(self, summarise: Callable[[Shard], Summary]) -> Summary:
        work = partial(_summed, self._cut, summarise)
        total: Summary = self._pieces.merged(work, _plus, self._columns)
        return total


def _mapped(cut: Any, function: Any, piece: Piece) -> Iterable[Any]:
    return map(function, cut(piece))


def _listed(cut: Any, summarise: Any, piece: Piece) -> list[Any]:
    return list(_mapped(cut, summarise, piece))


def _summed(cut: Any, summarise: Any, piece: Piece) -> Any:
    return reduce(_plus, _mapped(cut, summarise, piece), None)


def _plus(a: Any, b: Any) -> Any:
    """None is the summary of a piece whose rows were all dropped."""
    return b if a is None else a if b is None else add(a, b)
