"""Drawing random folds of even size and even class balance."""

from numbers import Integral

import numpy as np

from foldwise.arrays import Ints
from foldwise.errors import InputError
from foldwise.folds.labels import narrowed, stable_order
from foldwise.folds.packing import class_counts, pack_groups
from foldwise.folds.plan import Partition

_BLOCK_ROWS = 2**16


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name}={value!r} is not possible. Use a whole number, {least} or more.")


def generator(seed: int, *stream: int) -> np.random.Generator:
    """The random numbers of a seed. Each `stream` is independent of the others."""
    check_count("seed", seed, 0)
    return np.random.default_rng([seed, *stream])


def draw_partition(
    n_rows: int, n_folds: int, *, seed: int, repeats: int, strata: Ints | None, groups: Ints | None
) -> Partition:
    """Shuffled folds. `strata` and `groups` are codes from 0."""
    check_count("folds", n_folds, 2)
    check_count("repeats", repeats, 1)
    units, kind = (n_rows, "row") if groups is None else (int(groups.max()) + 1, "group")
    if n_folds > units:
        remedy = f"Use at most {units} folds." if units > 1 else f"At least 2 {kind}s are needed."
        counted = f"{units} {kind}{'' if units == 1 else 's'}"
        raise InputError(f"Cannot make {n_folds} folds from {counted}. {remedy}")
    if groups is not None:
        by_group = draw_groups(class_counts(groups, strata), n_folds, seed=seed, repeats=repeats)
        return Partition(by_group[:, groups], int(n_folds))
    sizes = np.array([n_rows]) if strata is None else np.bincount(strata)
    dealt = deal(strata, np.zeros_like(sizes), sizes, sizes, n_folds, seed=seed, repeats=repeats)
    return Partition(dealt, int(n_folds))


def draw_groups(counts: Ints, n_folds: int, *, seed: int, repeats: int) -> Ints:
    """The fold of each group in each repeat, from its `class_counts`."""
    random = generator(seed)
    return np.array([pack_groups(counts, n_folds, random) for _ in range(repeats)])


def deal(
    strata: Ints | None,
    starts: Ints,
    stops: Ints,
    sizes: Ints,
    n_folds: int,
    *,
    seed: int,
    repeats: int,
) -> Ints:
    """The folds, repeats by rows, of consecutive rows: numbers `starts` to `stops` of each stratum.

    Dealing like cards leaves every fold, and every stratum's share of it, within one of even. Each
    block of a stratum is shuffled from a stream of its own, so that a part of the data can work out
    its folds from the `sizes` alone: streamed rows get the folds that they would get in memory.
    """
    runs = []
    for code, (start, stop, size) in enumerate(zip(starts, stops, sizes, strict=True)):
        for first in range(start - start % _BLOCK_ROWS, stop, _BLOCK_ROWS):
            length, random = min(_BLOCK_ROWS, size - first), generator(seed, code, first)
            deck = narrowed((sizes[:code].sum() + first + np.arange(length)) % n_folds)
            dealt = np.empty((repeats, length), deck.dtype)
            for folds in dealt:
                folds[random.permutation(length)] = deck
            runs.append(dealt[:, max(start - first, 0) : stop - first])
    by_stratum = np.concatenate(runs, axis=1)
    if strata is not None:
        by_stratum[:, stable_order(strata)] = by_stratum.copy()
    return by_stratum.astype(np.intp)


def shuffled_by_stratum(n_rows: int, strata: Ints | None, random: np.random.Generator) -> Ints:
    """The rows, one stratum after another, in random order within each."""
    order = random.permutation(n_rows)
    return order if strata is None else order[stable_order(narrowed(strata)[order])]


def leave_one_out(n_rows: int, groups: Ints | None) -> Partition:
    """One fold for each row, or for each group if there are groups."""
    units = np.arange(n_rows) if groups is None else groups
    count = int(units.max(initial=-1)) + 1
    if count < 2:
        kind = "rows" if groups is None else "groups"
        raise InputError(f"Leaving one out needs at least 2 {kind}, not {count}. Add more {kind}.")
    return Partition(units[None], count)
