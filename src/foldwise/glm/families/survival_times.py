"""Arranging survival times so that sums over risk sets are cheap."""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.glm.kernels import risk_sets
from foldwise.glm.kernels.risk_sets import RiskSets, Ties
from foldwise.glm.matrix import INDEX

# exp(eta) is taken relative to the largest; it stays a normal double down to about -700.
_DEEPEST = -600.0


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
    indices = (np.concatenate(part).astype(INDEX) for part in (arm_rows, arm_slots, slot_times))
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
        keys, first_event, event_time = np.unique(stop_key[events], True, True)
        first, last = (np.searchsorted(keys, key, "right") for key in (start_key, stop_key))
        leading = events[first_event]
        arm_row, arm_slot, slot_time, opens_chain = _chains(first, last - 1, stratum[leading])
        by_event = events.astype(INDEX), event_time.astype(INDEX)
        sets = RiskSets(arm_row, arm_slot, slot_time, opens_chain, *by_event)
        return cls(event, stop[leading], stratum[leading], sets)

    def _room(self) -> tuple[Floats, Floats, Ties]:
        at_risk, *by_time = np.empty((4, len(self.times) + 1))
        ties = Ties._make([*by_time, np.empty(len(self.sets.event_row))])
        return np.empty(len(self.sets.slot_time)), at_risk, ties

    def at_risk(self, by_row: Floats) -> Floats:
        """Each line's total over the rows at risk, by time."""
        by_time = np.empty((len(by_row), len(self.times) + 1))
        risk_sets.sum_at_risk(self.sets, by_row, self._room()[0], by_time)
        return by_time[:, :-1]

    def risk(self, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """For lines of eta and of weights: weights * exp(eta - top), and each line's top."""
        risk, top = np.empty(eta.shape), np.empty(len(eta))
        risk_sets.lower_to_top(eta, weights, _DEEPEST, top, risk)
        np.exp(risk, out=risk)
        risk *= weights
        return risk, top[:, None]

    def expected(
        self, risk: Floats, weights: Floats, efron: bool, less_observed: bool = False
    ) -> tuple[Floats, Floats]:
        """Each row's expected events, and the hazard at each time for a unit of `risk`."""
        expected, hazards = np.empty_like(risk), np.empty((len(risk), len(self.times) + 1))
        risk_sets.expected_events(
            self.sets, risk, weights, efron, less_observed, self._room(), hazards, expected
        )
        return expected, hazards[:, :-1]

    def log_risk(self, eta: Floats, weights: Floats, efron: bool) -> Floats:
        """Each line's sum over events of log(risk at the time / that of a saturated model).

        A risk set far below the largest eta has underflowed. It cannot hold any of the top rows,
        so it is summed again without them, for as many rounds as the spread of eta needs.
        """
        total, lost = np.zeros(len(eta)), np.ones((len(eta), len(self.sets.event_row)), bool)
        while True:
            risk, top = self.risk(eta, weights)
            shares, logs = terms = np.empty((2, *lost.shape))
            risk_sets.log_risk_terms(self.sets, risk, weights, efron, self._room(), terms)
            found = lost & ~(np.log(logs, out=logs) < 0.8 * _DEEPEST)
            if not found.all():
                terms[:, ~found] = 0
            logs += top
            total += np.vecdot(shares, logs)
            lost &= ~found
            if not lost.any():
                return total
            weights = np.where(eta >= top + _DEEPEST / 2, 0.0, weights)
