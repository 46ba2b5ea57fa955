"""Sums over the risk sets of a Cox model, in linear time and without subtraction.

A row is at risk over a run of event times. Every run is one or two "arms", each reaching from a
slot to the end of its chain of slots, so a running total along each chain gives every sum. Taking
late entries off a running total instead would cancel when risks differ by many orders.
"""

import math
from typing import NamedTuple

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm.kernels.operators import clear
from foldwise.jit import callee, kernel


class RiskSets(NamedTuple):
    """The events of time t are event_row[first_event[t]:first_event[t + 1]]."""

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
def lower_to_top(eta: Floats, weights: Floats, deepest: float, top: Floats, out: Floats) -> None:
    """Each line's largest eta among rows of some weight, and eta less that, `deepest` to 0."""
    for line in range(len(out)):
        values, present, largest = eta[line], weights[line], -1e300
        for row in range(len(values)):
            value = values[row] if present[row] > 0 else -1e300
            largest = value if value > largest else largest
        top[line] = largest
        for row in range(len(values)):
            drop = values[row] - largest
            out[line, row] = drop if deepest < drop < 0 else deepest if drop < 0 else 0.0


@kernel
def sum_at_risk(sets: RiskSets, by_row: Floats, slots: Floats, by_time: Floats) -> None:
    """For each line of `by_row`, its total over every risk set."""
    for line in range(len(by_row)):
        _sum_at_risk(sets, by_row[line], slots, by_time[line])


@kernel
def log_risk_terms(
    sets: RiskSets, risk: Floats, weights: Floats, efron: bool, slots: Floats, terms: Floats
) -> None:
    """By line and time, terms = (S, W, (W/m) log of the product of (1 - f S_D/S) / (1 - f)).

    S is the risk at that time; m, W and S_D are the number, weight and risk of its events; and f
    runs over Efron's 0, 1/m, 2/m, ... For Breslow's f = 0 the last term vanishes.
    """
    for line in range(len(risk)):
        at_risk, tied, correction = terms[0, line], terms[1, line], terms[2, line]
        _sum_at_risk(sets, risk[line], slots, at_risk)
        for time in range(len(sets.first_event) - 1):
            events = sets.event_row[sets.first_event[time] : sets.first_event[time + 1]]
            count, tied[time], tied_risk = _ties(events, risk[line], weights[line])
            if efron and count > 1:
                share, above, below, logs = tied_risk / at_risk[time], 1.0, 1.0, 0.0
                for rank in range(1, count):
                    above, below = above * (count - rank * share), below * (count - rank)
                    if above > 1e200:
                        above, below, logs = 1.0, 1.0, logs + math.log(above / below)
                correction[time] = tied[time] / count * (logs + math.log(above / below))


@kernel
def expected_events(
    sets: RiskSets,
    risk: Floats,
    weights: Floats,
    efron: bool,
    slots: Floats,
    hazards: Floats,
    expected: Floats,
) -> None:
    """The baseline hazard at each time, and each row's risk times the hazard that it lived through.

    Under Efron's method a tied event is at risk for only the share 1 - f of each increment.
    """
    for line in range(len(risk)):
        by_time, exposure = hazards[line], expected[line]
        _sum_at_risk(sets, risk[line], slots, by_time)
        clear(exposure)
        for time in range(len(sets.first_event) - 1):
            events = sets.event_row[sets.first_event[time] : sets.first_event[time + 1]]
            count, weight, tied_risk = _ties(events, risk[line], weights[line])
            hazard = weight / by_time[time] if count else 0.0
            if efron and count > 1:
                hazard = spared = 0.0
                for rank in range(count):
                    increment = weight / (count * by_time[time] - rank * tied_risk)
                    hazard, spared = hazard + increment, spared + rank * increment
                for row in events:
                    exposure[row] = -spared / count
            by_time[time] = hazard
        by_time[len(sets.first_event) - 1] = 0.0
        _sum_while_at_risk(sets, by_time, slots, exposure)
        for row in range(len(exposure)):
            exposure[row] *= risk[line, row]
