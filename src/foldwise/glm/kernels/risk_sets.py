"""Sums over the risk sets of a Cox model, in linear time and without subtraction.

A row is at risk over a run of event times. Every run is one or two "arms", each reaching from a
slot to the end of its chain of slots, so a running total along each chain gives every sum. Taking
late entries off a running total instead would cancel when risks differ by many orders.
"""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm.kernels.operators import clear
from foldwise.jit import callee, kernel


class RiskSets(NamedTuple):
    """Events are in order of time. The kernels take one line of weights, or one to each line."""

    arm_row: Ints
    arm_slot: Ints
    slot_time: Ints
    opens_chain: Bools
    event_row: Ints
    event_time: Ints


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


class Ties(NamedTuple):
    """By time: the number, weight and risk of its events. By event: how many came before it."""

    number: Floats
    weight: Floats
    risk: Floats
    rank: Floats


@callee
def _tally(sets: RiskSets, risk: Floats, weights: Floats, ties: Ties) -> None:
    """Rows of no weight are absent."""
    clear(ties.number)
    clear(ties.weight)
    clear(ties.risk)
    for event in range(len(sets.event_row)):
        row, time = sets.event_row[event], sets.event_time[event]
        ties.rank[event] = ties.number[time]
        ties.number[time] += weights[row] > 0
        ties.weight[time] += weights[row]
        ties.risk[time] += risk[row]


@kernel
def lower_to_top(eta: Floats, weights: Floats, deepest: float, top: Floats, out: Floats) -> None:
    """Each line's largest eta among rows of some weight, and eta less that, `deepest` to 0."""
    for line in range(len(out)):
        values, present, largest = eta[line], weights[line % len(weights)], -1e300
        for row in range(len(values)):
            if values[row] > largest and present[row] > 0:
                largest = values[row]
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
    sets: RiskSets,
    risk: Floats,
    weights: Floats,
    efron: bool,
    room: tuple[Floats, Floats, Ties],
    terms: Floats,
) -> None:
    """By line and event, terms = (W/m, (S - f S_D) / (W - f W)); (0, 1) for an absent event.

    S is the risk at that time; m, W and S_D are the number, weight and risk of its events; and f
    runs over Efron's 0, 1/m, 2/m, ... Breslow's f is 0.
    """
    slots, at_risk, ties = room
    for line in range(len(risk)):
        present = weights[line % len(weights)]
        _sum_at_risk(sets, risk[line], slots, at_risk)
        _tally(sets, risk[line], present, ties)
        for event in range(len(sets.event_row)):
            time, rank = sets.event_time[event], efron * ties.rank[event]
            count, weight = ties.number[time], ties.weight[time]
            ratio = (count * at_risk[time] - rank * ties.risk[time]) / (weight * (count - rank))
            counted = present[sets.event_row[event]] > 0
            terms[0, line, event] = weight / count if counted else 0.0
            terms[1, line, event] = ratio if counted else 1.0


@kernel
def expected_events(
    sets: RiskSets,
    risk: Floats,
    weights: Floats,
    efron: bool,
    less_observed: bool,
    room: tuple[Floats, Floats, Ties],
    hazards: Floats,
    expected: Floats,
) -> None:
    """The baseline hazard at each time, and each row's risk times the hazard that it lived through.

    Under Efron's method a tied event is at risk for only the share 1 - f of each increment.
    """
    slots, at_risk, ties = room
    spared = np.empty(len(at_risk))
    for line in range(len(risk)):
        present, hazard, exposure = weights[line % len(weights)], hazards[line], expected[line]
        _sum_at_risk(sets, risk[line], slots, at_risk)
        _tally(sets, risk[line], present, ties)
        clear(hazard)
        clear(spared)
        for event in range(len(sets.event_row)):
            time, rank = sets.event_time[event], efron * ties.rank[event]
            increment = ties.weight[time] / (
                ties.number[time] * at_risk[time] - rank * ties.risk[time]
            )
            increment = increment if present[sets.event_row[event]] > 0 else 0.0
            hazard[time] += increment
            spared[time] += rank * increment
        for time in range(len(spared)):
            spared[time] /= ties.number[time] + 1e-300
        clear(exposure)
        _sum_while_at_risk(sets, hazard, slots, exposure)
        for row in range(len(exposure)):
            exposure[row] *= risk[line, row]
        for event in range(len(sets.event_row)):
            row = sets.event_row[event]
            exposure[row] -= (
                spared[sets.event_time[event]] * risk[line, row] + less_observed * present[row]
            )
