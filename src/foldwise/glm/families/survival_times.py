"""Arranging survival times so that sums over risk sets are cheap."""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.glm.kernels.risk_sets import RiskSets, event_terms, expected_events, sum_at_risk


def _chains(first: Ints, last: Ints, stratum_of_time: Floats) -> tuple[Array, ...]:
    """Arms and slots (see `RiskSets`) for rows at risk from event time `first` to `last`.

    A row present from the start of its stratum takes one arm on that stratum's chain, which runs
    back in time. Any other run is cut at the boundary of the largest aligned block of 2^k times
    that it crosses. The left part then runs forward to the end of its block and the right part
    back to the start of its own, so one set of chains per k serves all runs.
    """
    n_times = len(stratum_of_time)
    opens = np.diff(stratum_of_time, prepend=-np.inf, append=np.inf) != 0
    rows = np.flatnonzero(first <= last)
    whole, late = rows[opens[first[rows]]], rows[~opens[first[rows]]]
    arm_rows, arm_slots = [whole], [n_times - 1 - last[whole]]
    slot_times, opens_chain = [np.arange(n_times)[::-1]], [opens[:0:-1]]
    widths = 1 << (np.frexp((first[late] ^ last[late]) | 1)[1].astype(np.int64) - 1)
    for width in np.unique(widths):
        slots = np.arange(-(-n_times // width) * width)
        mirrored = np.where(slots & width, slots ^ (width - 1), slots)
        cut = late[widths == width]
        split = cut[first[cut] < last[cut]]
        base = sum(map(len, slot_times))
        arm_rows += [cut, split]
        arm_slots += [base + mirrored[first[cut]], base + mirrored[last[split]]]
        slot_times.append(np.minimum(mirrored, n_times))
        opens_chain.append(slots % width == 0)
    indices = (np.concatenate(part).astype(np.uint32) for part in (arm_rows, arm_slots, slot_times))
    return (*indices, np.concatenate(opens_chain))


@dataclass(frozen=True)
class SurvivalTimes:
    """The distinct event times, by stratum and then by time, with who is at risk at each."""

    event: Floats
    times: Floats
    strata: Floats
    sets: RiskSets

    @classmethod
    def of(cls, y: Floats) -> "SurvivalTimes":
        """From the four lines start, stop, event and stratum."""
        start, stop, event, stratum = y
        clock = np.unique(stop)
        start_key, stop_key = (
            stratum.astype(np.int64) * (len(clock) + 1) + np.searchsorted(clock, time, "right")
            for time in (start, stop)
        )
        events = np.flatnonzero(event)
        events = events[np.argsort(stop_key[events], kind="stable")]
        keys, first_event = np.unique(stop_key[events], return_index=True)
        first, last = (np.searchsorted(keys, key, "right") for key in (start_key, stop_key))
        leading = events[first_event]
        sets = RiskSets(
            *_chains(first, last - 1, stratum[leading]),
            event_row=events.astype(np.uint32),
            first_event=np.append(first_event, len(events)),
        )
        return cls(event, stop[leading], stratum[leading], sets)

    def _scratch(self) -> tuple[Floats, Floats]:
        return np.empty(len(self.sets.slot_time)), np.empty(len(self.times) + 1)

    def at_risk(self, by_row: Floats) -> Floats:
        """Each line's total over the rows at risk, by time."""
        by_time = np.empty((len(by_row), len(self.times) + 1))
        sum_at_risk(self.sets, np.ascontiguousarray(by_row), self._scratch()[0], by_time)
        return by_time[:, :-1]

    def by_time(self, by_event: Floats) -> Floats:
        """Totals over the events at each time."""
        return np.add.reduceat(by_event, self.sets.first_event[:-1], axis=-1)

    def terms(self, risk: Floats, weights: Floats, efron: bool) -> Floats:
        terms = np.empty((4, len(risk), len(self.sets.event_row)))
        event_terms(self.sets, risk, weights, efron, *self._scratch(), terms)
        return terms

    def expected(self, risk: Floats, weights: Floats, efron: bool) -> Floats:
        expected = np.empty_like(risk)
        expected_events(self.sets, risk, weights, efron, *self._scratch(), expected)
        return expected
