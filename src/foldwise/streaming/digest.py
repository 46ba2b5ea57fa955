"""A few rows that stand for all, from which levels, classes and fold labels are learnt.

The digest holds a sample drawn by position, the first row with each value of each column, and the
first with its least and its greatest. The digest of two digests is that of all their rows, so the
result does not depend on how the rows were cut.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from foldwise.arrays import Array, Bools, Ints
from foldwise.errors import InputError
from foldwise.streaming.folds import MOST_LABELS, scrambled
from foldwise.streaming.pieces import Piece, Pieces
from foldwise.tables import Table, cells
from foldwise.tables.column_types import Conventions, type_columns
from foldwise.tables.transforms import is_missing

SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Digest:
    """`positions` are those of its rows among all. The frame's text is not yet parsed."""

    positions: Ints
    frame: pl.DataFrame
    vectors: Mapping[str, Array]

    def take(self, rows: Ints) -> "Digest":
        vectors = {name: values[rows] for name, values in self.vectors.items()}
        frame = self.frame[rows] if self.frame.width else self.frame
        return Digest(self.positions[rows], frame, vectors)


def place_among(place: Callable[[int], str], positions: Ints | range, row: int) -> str:
    return place(int(positions[row]))


def typed_table(frame: pl.DataFrame, place: Callable[[int], str], na: Sequence[str]) -> Table:
    return type_columns(Table(frame, locate=place), Conventions(na=na, typed=True))


def complete_rows(table: Table, required: Sequence[str]) -> Ints:
    gaps = [is_missing(table.column(name)).to_numpy() for name in required]
    return np.flatnonzero(~np.any(gaps, axis=0))


def digest_of(
    pieces: Pieces, columns: Sequence[str], required: Sequence[str], na: Sequence[str]
) -> Digest:
    """One pass, for the digest of `columns` and the vectors on rows that have all of `required`."""
    stride = -(-pieces.n_rows // SAMPLE_ROWS)
    work = partial(_of_piece, pieces.source.place, columns, required, na, stride)
    read = list(dict.fromkeys([*columns, *required]))
    digest: Digest = pieces.merged(work, partial(_merge, stride), read)
    return digest


def _of_piece(
    place: Callable[[int], str],
    columns: Sequence[str],
    required: Sequence[str],
    na: Sequence[str],
    stride: int,
    piece: Piece,
) -> Digest:
    positions = piece.first_row + np.arange(piece.n_rows)
    digest = Digest(positions, piece.X[columns] if columns else pl.DataFrame(), piece.vectors)
    if required:
        table = typed_table(piece.X[required], partial(place_among, place, positions), na)
        digest = digest.take(complete_rows(table, required))
    for name, values in digest.vectors.items():
        for row in digest.positions[_gaps(values)][:1]:
            raise InputError(f"{name} is missing at {place(row)}. Fill it in, or drop that row.")
    return _thinned(digest, stride)


def _gaps(values: Array) -> Bools:
    if values.dtype.kind == "O":  # None, or one of NaN, NaT and NA, none of which equals itself.
        return np.array([each is None or (each == each) is not True for each in values], bool)
    return np.asarray(values != values).any(axis=tuple(range(1, values.ndim)))  # type: ignore[return-value]


def _thinned(digest: Digest, stride: int) -> Digest:
    keep = scrambled(digest.positions.astype(np.uint64)) % np.uint64(stride) == 0
    vectors = (
        pl.Series(values.astype(str) if values.dtype.kind in "OMm" else values)
        for values in digest.vectors.values()
        if values.ndim == 1
    )
    for column in (*digest.frame, *vectors):
        if not column.dtype.is_nested():
            keep[column.is_first_distinct().arg_true().head(MOST_LABELS + 1).to_numpy()] = True
        if column.dtype.is_numeric():
            for extreme in (column.min(), column.max()):
                if extreme is not None:
                    keep[(column == extreme).arg_true().head(1).to_numpy()] = True
    return digest.take(np.flatnonzero(keep))


def _merge(stride: int, a: Digest, b: Digest) -> Digest:
    if not (len(a.positions) and len(b.positions)):
        return a if len(a.positions) else b
    frame = pl.DataFrame([_stacked(*pair) for pair in zip(a.frame, b.frame, strict=True)])
    vectors = {name: np.concatenate([a.vectors[name], b.vectors[name]]) for name in a.vectors}
    return _thinned(Digest(np.concatenate([a.positions, b.positions]), frame, vectors), stride)


def _stacked(top: pl.Series, bottom: pl.Series) -> pl.Series:
    """One column of two pieces, which may store it in different types."""
    if top.dtype == bottom.dtype:
        parts = [top, bottom]
    elif not (top.count() and bottom.count()):
        dtype = top.dtype if top.count() else bottom.dtype
        parts = [
            part if part.count() else pl.Series(part.name, [], dtype).clear(len(part))
            for part in (top, bottom)
        ]
    elif top.dtype.is_numeric() and bottom.dtype.is_numeric():
        parts = [top.cast(pl.Float64), bottom.cast(pl.Float64)]
    else:
        parts = [cells.as_text(top), cells.as_text(bottom)]
    return pl.concat(parts)
