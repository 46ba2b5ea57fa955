"""The C-index in O(n log n): walk back through time, with the risk set in a Fenwick tree."""

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.jit import kernel

# The order of work at one time t. A row is at risk for start < t <= stop, and events at the same
# time are not compared with each other, so they join only after all of them have been scored.
LEAVE, JOIN_CENSORED, SCORE, JOIN_EVENT = range(4)


def schedule(truth: Floats) -> tuple[Ints, Ints]:
    """The rows and actions of the walk, which are the same for every candidate."""
    start, stop, event, stratum = truth
    events, censored = np.flatnonzero(event), np.flatnonzero(event == 0)
    # Leaving at minus infinity empties the tree for the next stratum. The last has no need to.
    leaving = np.flatnonzero(np.isfinite(start) | (stratum < stratum.max()))
    by_action = (leaving, censored, events, events)
    rows = np.concatenate(by_action)
    actions = np.repeat(np.arange(4), [len(each) for each in by_action])
    times = np.where(actions == LEAVE, start[rows], stop[rows])
    order = np.lexsort((-times, stratum[rows]))  # Stable, so actions keep their order.
    return rows[order], actions[order]


@kernel
def concordant_share(
    risk: Floats, order: Ints, weights: Floats, rows: Ints, actions: Ints
) -> float:
    """The C-index of one candidate. `order` sorts its `risk`."""
    rank = np.empty(len(risk), np.int64)
    levels = 0
    for i in range(len(risk)):
        if i == 0 or risk[order[i]] != risk[order[i - 1]]:
            levels += 1
        rank[order[i]] = levels
    tree, at_level = np.zeros(levels + 1), np.zeros(levels + 1)
    members, at_risk, concordant, pairs = 0, 0.0, 0.0, 0.0
    for step in range(len(rows)):
        node, weight = rank[rows[step]], weights[rows[step]]
        if actions[step] != SCORE:
            sign = -1 if actions[step] == LEAVE else 1
            members += sign
            at_risk += sign * weight
            at_level[node] += sign * weight
            while node <= levels:
                tree[node] += sign * weight
                node += node & -node
        elif members > 0:
            lower = at_level[node] / 2
            node -= 1
            while node > 0:
                lower += tree[node]
                node -= node & -node
            concordant += weight * lower
            pairs += weight * at_risk
    return concordant / pairs if pairs > 0 else np.nan
