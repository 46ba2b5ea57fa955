"""A `Dataset` whose rows are streamed.

Two light passes come before the solver's, and read no plain numeric predictor. The first takes a
digest, which is read like any table in memory. The second counts the rows of each piece.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Number
from typing import Any, NamedTuple, cast

import numpy as np

from foldwise.api.dataset import APPROXIMATE, DataOptions, Dataset, read_dataset
from foldwise.api.piece_coder import FOLD_ROLES, PieceCoder
from foldwise.api.samples import response_columns
from foldwise.arrays import Array, Ints
from foldwise.curve import Finding
from foldwise.display import count
from foldwise.errors import InputError
from foldwise.folds import FoldPlan
from foldwise.folds.drawing import draw_groups
from foldwise.folds.labels import encode
from foldwise.folds.plan import Partition
from foldwise.glm import Rows
from foldwise.parallel import worker_count
from foldwise.streaming import folds as rules
from foldwise.streaming.columns import needs_of, stand_in
from foldwise.streaming.detection import is_dask, is_dask_frame
from foldwise.streaming.digest import Digest, digest_of, place_among, typed_table
from foldwise.streaming.pieces import Pieces, open_source
from foldwise.streaming.shards import Streamed
from foldwise.tables import Table, read_role


@dataclass(frozen=True, kw_only=True)
class StreamedDataset(Dataset):
    """Its `rows` are shards. `sample`, `observed` and `design` are those of the digest."""

    n_kept: int
    drawn: FoldPlan | None
    find_positions: Callable[[], Ints]

    @property
    def n_rows(self) -> int:
        return self.n_kept

    @property
    def positions(self) -> Ints:
        return self.find_positions()

    def plan(self, folds: Any, *, seed: int, repeats: int) -> FoldPlan:
        assert self.drawn is not None
        return self.drawn

    def findings(self) -> list[Finding]:
        return []


class _Response(NamedTuple):
    """y as the names or formula of a table, or else as vectors with their `names`."""

    target: str | Sequence[str]
    vectors: Mapping[str, Any]
    names: Sequence[str] = ()
    is_categorical: bool = False


class _Study(NamedTuple):
    """The digest, read as a data set. A row must have all of `required` to be kept."""

    data: Dataset
    digest: Digest
    required: list[str]


def stream_dataset(
    X: Any, y: Any, options: DataOptions, n_jobs: int | None, folding: tuple[Any, int, int] | None
) -> StreamedDataset:
    roles = dict(options.roles)
    if folding is not None:
        roles = _with_fold_labels(roles, folding[0])
    roles = {role: _by_name(X, given) for role, given in roles.items()}
    source = open_source(X)
    response = _response(_by_name(X, y), sum(source.lengths))
    vectors = {role: given for role, given in roles.items() if not isinstance(given, str)}
    pieces = Pieces(source, {**response.vectors, **vectors}, worker_count(n_jobs))
    named = {role: given for role, given in roles.items() if role not in vectors}
    if source.is_numeric is not None:
        resolve = stand_in(source.is_numeric).resolve
        named = {role: resolve(name) for role, name in named.items()}
    study = _study(pieces, response, replace(options, roles=named))
    schema, light = study.data.schema, list(dict.fromkeys([*study.required, *named.values()]))

    coder = PieceCoder(schema, named, list(response.vectors), study.required, source.place)
    counts, checksums = zip(*pieces.each(coder.census, light), strict=True)
    n_kept, plan = int(np.sum(counts)), None
    coder = replace(coder, checksums=checksums)
    if folding is not None:
        tally = partial(_group_counts, pieces, coder, light)
        model, rule = _rule(study, named, np.array(counts), tally, *folding)
        coder = replace(coder, rule=rule)
        plan = rules.StreamedPlan(model, n_kept, partial(_gathered, pieces, coder.folds, light))
    columns = list(dict.fromkeys([*light, *schema.encoding.columns])) if schema.encoding else None
    notes = _notes(study.data, n_kept, pieces.n_rows, options.missing)
    if isinstance(coder.rule, rules.Hashed):
        notes.append(
            "The groups were too many to list, so the folds are not those drawn in memory."
        )
    return StreamedDataset(
        cast(Rows, Streamed(pieces, coder.shards, columns)),
        schema,
        replace(study.data.sample, place=source.place, notes=notes),
        study.data.observed,
        study.data.design,
        files=source.files,
        n_kept=n_kept,
        drawn=plan,
        find_positions=partial(_gathered, pieces, coder.positions, light),
    )


def _by_name(X: Any, given: Any) -> Any:
    """The name of the column of a Dask frame that `given` is, or else `given`."""
    if is_dask_frame(X) and is_dask(given) and given.ndim == 1:
        from dask.base import tokenize

        if given.name in list(X.columns) and tokenize(given) == tokenize(X[given.name]):
            return str(given.name)
    return given


def _with_fold_labels(roles: dict[str, Any], folds: Any) -> dict[str, Any]:
    is_listed = isinstance(folds, list | tuple) and len(folds) and np.isscalar(folds[0])
    if is_listed or len(getattr(folds, "shape", ())) == 1:
        roles = {"folds": folds} | roles
    if all(role in roles for role in FOLD_ROLES):
        raise InputError(
            "On streamed rows, fold labels cannot be checked against groups. Give one of the two."
        )
    by_group = isinstance(folds, str) and folds.casefold() != APPROXIMATE and "groups" in roles
    if not ("folds" in roles or by_group or isinstance(folds, Number)):
        raise InputError(
            "Streamed rows take folds as a count, as one label per row, or as 'loo' with groups. "
            "Give one of those, or load the data into memory."
        )
    return roles


def _response(y: Any, n_rows: int) -> _Response:
    is_names = isinstance(y, list | tuple) and len(y) != n_rows and all(type(n) is str for n in y)
    if isinstance(y, str | int) or is_names:
        return _Response(y if is_names else str(y), {})
    declared = type(getattr(y, "dtype", None)).__name__.startswith(("Categorical", "Enum"))
    if is_dask_frame(y):
        columns, names = [y[name] for name in y.columns], list(map(str, y.columns))
    elif is_dask(y) and y.ndim == 1:
        columns, names = [y], ["y" if hasattr(y, "chunks") else str(y.name or "y")]
    elif is_dask(y) or (isinstance(y, tuple) and any(map(is_dask, y))):
        columns = [y[:, j] for j in range(y.shape[1])] if is_dask(y) else list(y)
        names = ["y"] if len(columns) == 1 else [f"y{j}" for j in range(len(columns))]
    else:
        columns, names, _ = response_columns(y, n_rows)
    keys = ["y"] if len(columns) == 1 else [f"column {j} of y" for j in range(len(columns))]
    return _Response((), dict(zip(keys, columns, strict=True)), names, declared)


def _study(pieces: Pieces, response: _Response, options: DataOptions) -> _Study:
    is_numeric = pieces.source.is_numeric
    if is_numeric is None:
        digest = digest_of(pieces, [], [], ())
        return _Study(_read_digest(digest, pieces, response, options), digest, [])
    drop, na = list(options.drop), list(map(str, options.na))
    namesakes = [name for name in response.names if name in is_numeric]
    named = [*options.roles.values(), *options.categorical, *namesakes]
    required, seen = needs_of(is_numeric, response.target, named, drop)
    digest = digest_of(pieces, seen, required, na)
    # A response that was read from the table beforehand must not also predict.
    for name, key in zip(response.names, response.vectors, strict=True):
        if name in namesakes and np.array_equal(digest.frame[name], digest.vectors[key]):
            drop.append(name)
    options = replace(options, drop=drop)
    data = _read_digest(digest, pieces, response, options)
    if options.missing == "drop" and data.schema.encoding:
        needed = [*required, *options.roles.values(), *data.schema.encoding.columns]
        required = list(dict.fromkeys(needed))
        digest = digest_of(pieces, seen, required, na)
        data = _read_digest(digest, pieces, response, options)
    return _Study(data, digest, required)


def _read_digest(
    digest: Digest, pieces: Pieces, response: _Response, options: DataOptions
) -> Dataset:
    source, n_rows = pieces.source, len(digest.positions)
    if not n_rows:
        raise InputError("No rows are left once those with gaps are dropped. Check the target.")
    place = partial(place_among, source.place, digest.positions)
    X: Array | Table = np.broadcast_to(0.0, (n_rows, *source.row_shape))
    if source.is_numeric is not None:
        frame = stand_in(source.is_numeric, n_rows).frame.with_columns(digest.frame)
        X = typed_table(frame, place, list(map(str, options.na)))
    vectors = dict(digest.vectors)
    columns = tuple(vectors.pop(key) for key in response.vectors)
    y = response.target or (columns[0] if len(columns) == 1 else columns)
    family = options.family
    if response.is_categorical and family is None:
        family = "multinomial" if len(set(columns[0])) > 2 else "binomial"
    roles = {**options.roles, **vectors}
    data = read_dataset(X, y, replace(options, roles=roles, family=family, place=place))
    outcome = replace(data.schema.outcome, names=tuple(response.names or data.schema.outcome.names))
    return replace(data, schema=replace(data.schema, outcome=outcome))


def _rule(
    study: _Study,
    named: Mapping[str, str],
    counts: Ints,
    tally: Callable[[Array, Ints], Ints],
    folds: Any,
    seed: int,
    repeats: int,
) -> tuple[Partition, rules.Rule]:
    """The plan of the digest, which checks the options, and the rule that extends it."""
    data, digest = study.data, study.digest
    role = next((role for role in FOLD_ROLES if role in data.sample.roles), "")
    labels = digest.vectors.get(role)
    if role in named:
        labels = read_role(Table(digest.frame), role, named[role])
        data = replace(data, sample=replace(data.sample, roles={role: labels}))
    is_listed = labels is not None and len(np.unique(rules.keys_of(labels))) <= rules.MOST_LABELS
    if not (is_listed or (role != "folds" and isinstance(folds, Number))):
        raise InputError(
            f"There are more than {rules.MOST_LABELS:,} folds, which is too many for streamed "
            "rows. Give a count, such as 10."
        )
    model = data.plan(folds, seed=seed, repeats=repeats)
    assert isinstance(model, Partition)
    if labels is None:
        return model, rules.Dealt(model.n_folds, repeats, seed, counts)
    if not is_listed:
        return model, rules.Hashed(model.n_folds, repeats, seed)
    if role == "folds" or not isinstance(folds, Number):
        return model, rules.Listed(labels, model.assignments)
    groups = encode(labels, "groups")[1]
    by_group = draw_groups(tally(labels, groups), model.n_folds, seed=seed, repeats=repeats)
    return model, rules.Listed(labels, by_group[:, groups])


def _group_counts(
    pieces: Pieces, coder: PieceCoder, columns: Sequence[str], labels: Array, groups: Ints
) -> Ints:
    """One pass, for the size and the classes of each group among all the rows."""
    coder = replace(coder, rule=rules.Listed(labels, groups[None]))
    counts: Ints = pieces.merged(partial(coder.group_counts, groups.max() + 1), np.add, columns)
    return counts


def _gathered(pieces: Pieces, work: Any, columns: Sequence[str]) -> Ints:
    parts = [part for part in pieces.each(work, columns) if part is not None]
    return np.concatenate(parts, axis=-1)


def _notes(digest: Dataset, n_kept: int, n_rows: int, missing: str | None) -> list[str]:
    """The digest's own notes count only its rows, so those with counts are written anew."""
    notes = []
    if n_kept < n_rows:
        why = "a missing value" if missing == "drop" else "no target"
        notes.append(f"Dropped {count(n_rows - n_kept, 'row')} with {why}.")
    notes.append(
        f"Streamed {count(n_kept, 'row')}, coded as {count(digest.schema.n_features, 'column')}, "
        "without the checks for leaks that need them in memory."
    )
    notes += [note for note in digest.sample.notes if note.startswith(("Left out", "Read as"))]
    if digest.schema.imputes and missing != "drop":
        notes.append("Any missing numbers take the training mean.")
    return notes
