"""Drawing random folds of even size and even class balance."""

from numbers import Integral

import numpy as np

from foldwise.arrays import Ints
from foldwise.errors import InputError
from foldwise.folds.labels import narrowed, stable_order
from foldwise.folds.packing import pack_groups
from foldwise.folds.plan import Partition


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name}={value!r} is not possible. Use a whole number, {least} or more.")


def generator(seed: int) -> np.random.Generator:
    check_count("seed", seed, 0)
    return np.random.default_rng(seed)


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
    random = generator(seed)
    assignments = np.empty((repeats, n_rows), dtype=np.intp)
    # In the narrowest type, writes to random rows stay in cache.
    deck = np.tile(narrowed(np.arange(n_folds)), n_rows // n_folds + 1)[:n_rows]
    for folds in assignments:
        if groups is None:
            # Dealing like cards leaves every run of rows, and so every stratum, within one of even.
            dealt = np.empty(n_rows, dtype=deck.dtype)
            dealt[shuffled_by_stratum(n_rows, strata, random)] = deck
            folds[:] = dealt
        else:
            folds[:] = pack_groups(groups, strata, n_folds, random)[groups]
    return Partition(assignments, int(n_folds))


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
