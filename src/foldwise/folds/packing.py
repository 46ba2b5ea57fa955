"""Packing whole groups into folds, so that sizes and class counts are as even as groups allow.

A group's profile is its count of each class and its size, each divided by the root of that
column's total. The aim is the smallest sum of the folds' squared loads, which is a chi-squared
distance from even. That is NP-hard: large groups are placed first, and then exchanges mend it.
"""

import numpy as np

from foldwise.arrays import Floats, Ints

_MAX_EXCHANGES = 100
_EXCHANGE_CHOICES = 32


def pack_groups(counts: Ints, n_folds: int, random: np.random.Generator) -> Ints:
    """The fold of each group, from its `class_counts`."""
    order = random.permutation(len(counts))
    order = order[np.lexsort(counts[order].T)]
    ranked = counts[order]
    firsts = np.flatnonzero(np.r_[True, (ranked[1:] != ranked[:-1]).any(axis=1)])
    alike = np.split(order, firsts[1:])
    profiles = ranked[firsts] / np.sqrt(np.maximum(counts.sum(axis=0), 1))

    # Without the jitter, groups of distinct sizes would be packed alike for every seed.
    priority = ranked[firsts, -1] * random.uniform(0.5, 1, len(firsts))
    held = _place(profiles, [len(each) for each in alike], np.argsort(-priority), n_folds)
    for _ in range(_MAX_EXCHANGES):
        if not _exchange(profiles, held):
            break
    folds = np.empty(len(counts), dtype=np.intp)
    for members, shares in zip(alike, held, strict=True):
        folds[members] = np.repeat(np.arange(n_folds), shares)
    return folds


def class_counts(groups: Ints, strata: Ints | None, shape: tuple[int, int] | None = None) -> Ints:
    """Groups by classes, with the group's size as the last column."""
    if strata is None:
        return np.bincount(groups, minlength=shape[0] if shape else 0)[:, None]
    n_groups, n_classes = shape or (int(groups.max()) + 1, int(strata.max()) + 1)
    cells = np.bincount(groups * n_classes + strata, minlength=n_groups * n_classes)
    counts = cells.reshape(n_groups, n_classes)
    return np.column_stack([counts, counts.sum(axis=1)])


def _place(profiles: Floats, supply: list[int], order: Ints, n_folds: int) -> Ints:
    """How many groups of each profile each fold gets, if each goes where it adds least."""
    held = np.zeros((len(profiles), n_folds), dtype=np.intp)
    loads = np.zeros((n_folds, profiles.shape[1]))
    for kind in order:
        left = supply[kind]
        while left:
            fold = (loads @ profiles[kind]).argmin()
            # One at a time, the lightest fold would get at least an even share of what is left.
            batch = max(1, left // n_folds)
            held[kind, fold] += batch
            loads[fold] += batch * profiles[kind]
            left -= batch
    return held


def _exchange(profiles: Floats, held: Ints) -> bool:
    """Make one move or swap that evens out a fold, the most uneven first. False if none does."""
    loads = held.T @ profiles
    excess = loads - loads.mean(axis=0)
    padded = np.vstack([profiles, np.zeros(profiles.shape[1])])  # Swapping with nothing is a move.
    for a in np.argsort(-(excess**2).sum(axis=1))[:5]:
        for b in np.argsort(excess @ excess[a])[:5]:
            given, taken = _on_offer(held[:, a]), _on_offer(held[:, b])
            moved = padded[given, None] - padded[taken]
            gain = (moved * (loads[a] - loads[b] - moved)).sum(axis=2)
            i, j = np.unravel_index(gain.argmax(), gain.shape)
            if gain[i, j] > 1e-12:
                for kind, source, target in ((given[i], a, b), (taken[j], b, a)):
                    if kind >= 0:
                        held[kind, source] -= 1
                        held[kind, target] += 1
                return True
    return False


def _on_offer(held: Ints) -> Ints:
    """A spread of the profiles that a fold holds, and -1 for nothing."""
    kinds = np.flatnonzero(held)
    return np.append(kinds[:: 1 + len(kinds) // _EXCHANGE_CHOICES], -1)
