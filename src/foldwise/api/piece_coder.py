"""From a piece of streamed data to the solver's rows. This runs where the piece is."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from foldwise.api.samples import Sample, as_matrix
from foldwise.api.schema import Schema, read_targets
from foldwise.arrays import Array, Ints
from foldwise.folds.packing import class_counts
from foldwise.glm import Labels, Rows, matrix
from foldwise.glm.survey import survey
from foldwise.streaming import source
from foldwise.streaming.digest import complete_rows, place_among, typed_table
from foldwise.streaming.folds import Rule
from foldwise.streaming.pieces import Piece, changed
from foldwise.tables import Table, read_role

FOLD_ROLES = ("folds", "groups")


class _Lines(NamedTuple):
    """All but the predictors, for the rows of a piece that are `kept`."""

    kept: Ints
    table: Table | None
    rows: Rows
    classes: Ints
    labels: Array | None
    place: Callable[[int], str]

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.rows.y.tobytes())


@dataclass(frozen=True)
class PieceCoder:
    """Applies a schema, learning nothing, so that every piece is coded alike.

    `named` maps roles to columns, and `responses` names the vectors of a y that is in no column.
    Rows that lack any of `required` are dropped. `checksums` are those of the census.
    """

    schema: Schema
    named: Mapping[str, str]
    responses: Sequence[str]
    required: Sequence[str]
    place: Callable[[int], str]
    rule: Rule | None = None
    checksums: Sequence[int] = ()

    def census(self, piece: Piece) -> tuple[Ints, int]:
        """The number of rows kept in each class, and a checksum of their order."""
        n_classes = len(self.schema.outcome.classes or [None])
        if (lines := self._lines(piece)) is None:
            return np.zeros(n_classes, np.intp), 0
        # Only here is it known which rows were dropped, and so where a bad value is.
        survey(lines.rows, self.schema.outcome.family, Labels(place=lines.place), False)
        return np.bincount(lines.classes, minlength=n_classes), lines.checksum

    def group_counts(self, n_groups: int, piece: Piece) -> Ints:
        """The `class_counts` of the piece, where the rule gives each row's group."""
        classes = self.schema.outcome.classes
        groups: Ints = np.zeros(0, np.intp)
        strata = groups
        if (lines := self._lines(piece)) and (codes := self._folds(piece, lines)) is not None:
            groups, strata = codes[0], lines.classes
        return class_counts(groups, strata if classes else None, (n_groups, len(classes or ())))

    def positions(self, piece: Piece) -> Ints:
        lines = self._lines(piece)
        return np.zeros(0, np.intp) if lines is None else piece.first_row + lines.kept

    def folds(self, piece: Piece) -> Ints | None:
        lines = self._lines(piece)
        return lines and self._folds(piece, lines)

    def shards(self, piece: Piece) -> Iterator[Rows]:
        """The piece in as many parts as keep each one small once its factors are coded."""
        if (lines := self._lines(piece)) is None:
            return
        folds, encoding = self._folds(piece, lines), self.schema.encoding
        for span in matrix.spans(len(lines.kept), source.BLOCK_VALUES // self.schema.n_features):
            if encoding is None or lines.table is None:
                X = matrix.normalised(as_matrix(_sliceable(piece.X)[span]))
            else:
                X = encoding.transform(lines.table.take(np.arange(span.start, span.stop)))[0]
            y, weights, offset, own = (
                None if part is None else part[..., span]
                for part in (lines.rows.y, lines.rows.weights, lines.rows.offset, folds)
            )
            yield Rows(X, y, weights, offset, piece.first_row + int(lines.kept[span.start]), own)  # type: ignore[arg-type]

    def _folds(self, piece: Piece, lines: _Lines) -> Ints | None:
        return None if self.rule is None else self.rule(piece.number, lines.classes, lines.labels)

    def _lines(self, piece: Piece) -> _Lines | None:
        outcome, table, roles = self.schema.outcome, None, {}
        kept: Ints = np.arange(piece.n_rows)
        place = partial(place_among, self.place, piece.first_row + kept)
        if self.schema.encoding is not None and piece.X is not None:
            table = typed_table(piece.X, place, self.schema.na)
            kept = complete_rows(table, self.required) if self.required else kept
            if not len(kept):
                return None
            table = table.take(kept) if len(kept) < piece.n_rows else table
            # A label keeps its spelling, even in a piece where all look like numbers.
            unparsed = replace(table, frame=piece.X, padded={})
            for role, name in self.named.items():
                roles[role] = read_role(table, role, name)  # This finds any gap.
                if role in FOLD_ROLES and piece.X[name].dtype == pl.String:
                    roles[role] = read_role(unparsed, role, name)
        roles |= {name: values[kept] for name, values in piece.vectors.items()}
        columns = [roles.pop(name) for name in self.responses]
        if not columns and table is not None and (found := read_targets(table, outcome.names)):
            columns = found[0]
        sample = Sample(np.zeros((len(kept), 1)), roles, partial(place_among, place, kept))
        observed = sample.observed(columns, outcome.names, False)
        classes = outcome.class_codes(observed) if outcome.classes else np.zeros_like(kept)
        labels = next((roles[role] for role in FOLD_ROLES if role in roles), None)
        lines = _Lines(kept, table, sample.rows(outcome, observed), classes, labels, sample.place)
        if self.checksums and lines.checksum != self.checksums[piece.number]:
            raise changed(place(0))
        return lines


def _sliceable(X: Array) -> Array:
    return X.tocsr() if hasattr(X, "tocsr") else X
