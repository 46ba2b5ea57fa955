"""Sums over the risk sets of a Cox model, in linear time and without subtraction.

A row is at risk over a run of event times. Every run is one or two "arms", each reaching from a
slot to the end of its chain of slots, so a running total along each chain gives every sum. Taking
late entries off a running total instead would cancel when risks differ by many orders.
"""

from typing import NamedTuple

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm.kernels.operators import clear
from foldwise.jit import callee, kernel


class RiskSets(NamedTuple):
    """The events of time t are event_row[first_event[t]:first_event[t + 1]]. Indices are unsigned."""

    arm_row: Ints
    arm_slot: Ints
    slot_time: Ints
    opens_chain: Bools
    event_row: Ints
    first_event: Ints


@callee
def _sum_at_risk(sets: RiskSets, by_row: Floats, slots: Floats, by_time: Floats) -> None:
    clear(slots)
    clear(by_time)
    for arm in range(len(sets.arm_row)):
        slots[sets.arm_slot[arm]] += by_row[sets.arm_row[arm]]
    running = 0.0
    for slot in range(len(slots)):
        running = slots[slot] + (0.0 if sets.opens_chain[slot] else running)
        by_time[sets.slot_time[slot]] += running


@callee
def _sum_while_at_risk(sets: RiskSets, by_time: Floats, slots: Floats, by_row: Floats) -> None:
    """The transpose of `_sum_at_risk`, added to `by_row`."""
    running = 0.0
    for slot in range(len(slots) - 1, -1, -1):
        slots[slot] = running + by_time[sets.slot_time[slot]]
        running = 0.0 if sets.opens_chain[slot] else slots[slot]
    for arm in range(len(sets.arm_row)):
        by_row[sets.arm_row[arm]] += slots[sets.arm_slot[arm]]


@callee
def _ties(events: Ints, risk: Floats, weights: Floats) -> tuple[int, float, float]:
    """The number, weight and risk of the events at one time. Rows of no weight are absent."""
    count, weight, tied_risk = 0, 0.0, 0.0
    for row in events:
        count += weights[row] > 0
        weight += weights[row]
        tied_risk += risk[row]
    return count, weight, tied_risk


@kernel
def sum_at_risk(sets: RiskSets, by_row: Floats, slots: Floats, by_time: Floats) -> None:
    """For each line of `by_row`, its total over every risk set."""
    for line in range(len(by_row)):
        _sum_at_risk(sets, by_row[line], slots, by_time[line])


@kernel
def event_terms(
    sets: RiskSets,
    risk: Floats,
    weights: Floats,
    efron: bool,
    slots: Floats,
    by_time: Floats,
    terms: Floats,
) -> None:
    """One term of the partial likelihood per event, as terms[:, line] = (S - f S_D, W/m, f, W).

    S is the risk at that time; m, W and S_D are the number, weight and risk of its events; and f
    is Efron's 0, 1/m, 2/m, ... or Breslow's 0. Absent events get (1, 0, 0, 1).
    """
    for line in range(len(risk)):
        _sum_at_risk(sets, risk[line], slots, by_time)
        left, share, fraction, tied = terms[0, line], terms[1, line], terms[2, line], terms[3, line]
        for time in range(len(sets.first_event) - 1):
            first, last = sets.first_event[time], sets.first_event[time + 1]
            count, weight, tied_risk = _ties(sets.event_row[first:last], risk[line], weights[line])
            step = 1 / count if efron and count else 0.0
            for rank in range(last - first):
                present, event = rank < count, first + rank
                fraction[event] = rank * step if present else 0.0
                left[event] = by_time[time] - rank * step * tied_risk if present else 1.0
                share[event] = weight / count if present else 0.0
                tied[event] = weight if present else 1.0


@kernel
def expected_events(
    sets: RiskSets,
    risk: Floats,
    weights: Floats,
    efron: bool,
    slots: Floats,
    by_time: Floats,
    expected: Floats,
) -> None:
    """Each row's risk times the hazard accumulated while it was at risk."""
    for line in range(len(risk)):
        _sum_at_risk(sets, risk[line], slots, by_time)
        exposure = expected[line]
        clear(exposure)
        for time in range(len(sets.first_event) - 1):
            events = sets.event_row[sets.first_event[time] : sets.first_event[time + 1]]
            count, weight, tied_risk = _ties(events, risk[line], weights[line])
            step = 1 / count if efron and count else 0.0
            hazard = spared = 0.0
            for rank in range(count):
                increment = weight / (count * (by_time[time] - rank * step * tied_risk))
                hazard, spared = hazard + increment, spared + rank * step * increment
            by_time[time] = hazard
            for row in events:
                exposure[row] = -spared
        by_time[len(sets.first_event) - 1] = 0.0
        _sum_while_at_risk(sets, by_time, slots, exposure)
        for row in range(len(exposure)):
            exposure[row] *= risk[line, row]
