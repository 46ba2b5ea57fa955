"""Findings that warn of a score too good to be true, or of data that is not what it seems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.curve import Finding
from foldwise.tables.design import Design
from foldwise.tables.screening import IDENTIFIER, names_a_unit, roughly_distinct
from foldwise.tables.table import Table
from foldwise.tables.variables import Factor, Numeric
from foldwise.tables.wording import listed, quoted

_NEARLY_ONE = 0.99  # Of a correlation, or of 2 AUC - 1.
_SAMPLE_ROWS = 4_000
_SHORTLIST = 50
_FEW_VALUES = 20
_SMALLEST_CLASS = 10


def find_leaks(design: Design, y: Array | None = None, *, grouped: bool = False) -> list[Finding]:
    """Findings of the kinds "target_leak", "repeated_identifier" and "missing_code".

    Give `y`, and say if rows are `grouped`, where no column holds them.
    """
    messages = {
        "target_leak": _target_leak(design, design.targets if y is None else [y]),
        "repeated_identifier": None if grouped else _repeated_identifier(design),
        "missing_code": _missing_code(design),
    }
    return [Finding(kind, message) for kind, message in messages.items() if message]


def _target_leak(design: Design, targets: Sequence[Array]) -> str | None:
    columns = (column for y in targets for column in np.asarray(y).reshape(len(y), -1).T)
    names = dict.fromkeys(name for column in columns for name in _giveaways(design, column))
    if not names:
        return None
    subject = ("Each of " if len(names) > 1 else "") + listed(list(map(quoted, names)))
    return (
        f"{subject} gives away the target: alone, it tells almost without error what the target "
        "is, or whether it is zero. A column that would not be known at the time of prediction "
        "makes the score too good: leave it out with --drop."
    )


def _giveaways(design: Design, y: Array) -> Iterator[str]:
    rows = _sample(y)
    y, table = y[rows], design.table.take(rows)
    questions = _questions(y)
    if not questions:
        return
    variables = design.encoding.variables
    numbers = [one for one in variables if isinstance(one, Numeric)]
    values = [Numeric(one.name, one.expression).values(table)[:, 0] for one in numbers]
    evidence = {
        one.name: _Evidence(None, one.codes(table)) for one in variables if isinstance(one, Factor)
    }
    for index in _shortlist(values, questions):
        evidence[numbers[index].name] = _Evidence.of_numbers(values[index])
    for one in variables:
        if one.name in evidence and any(map(evidence[one.name].settles, questions)):
            yield one.name


def _sample(y: Array) -> Ints:
    """Rows from all along the table, with as many as possible of a rare outcome."""
    spread = y[:: len(y) // _SAMPLE_ROWS + 1]
    values, counts = np.unique(spread, return_counts=True)
    usual = y == values[counts.argmax()]
    sides = (np.flatnonzero(usual), np.flatnonzero(~usual))
    return np.sort(np.concatenate([side[:: len(side) // _SAMPLE_ROWS + 1] for side in sides]))


def _questions(y: Array) -> list[list[Array]]:
    """What a leak might tell, each as outcomes that it must tell together.

    For classes that is every class: one species that a measurement sets apart is no leak.
    """
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    common = counts >= _SMALLEST_CLASS
    if len(values) < 2 or len(y) < 2 * _SMALLEST_CLASS:
        return []
    if y.dtype.kind not in "iuf" or len(values) == 2:
        classes = np.flatnonzero(common)[:_FEW_VALUES]
        return [[codes == code for code in classes]] if len(classes) > 1 else []
    questions: list[list[Array]] = [[_standardized(y.astype(np.float64))]]
    amounts = len(values) > _FEW_VALUES or counts[0] > 0.4 * len(y)  # Not classes 0, 1 and 2.
    if amounts and values[0] == 0 and common[0] and len(y) - counts[0] >= _SMALLEST_CLASS:
        questions.append([codes > 0])
    return questions


def _shortlist(values: list[Floats], questions: list[list[Array]]) -> list[int]:
    """In a wide table, only the columns most correlated with an outcome are worth sorting."""
    if len(values) <= _SHORTLIST:
        return list(range(len(values)))
    outcomes = [outcome for question in questions for outcome in question]
    standard = np.array([_standardized(outcome) for outcome in outcomes])
    strength = [np.abs(standard @ _standardized(_gaps_lowest(column))).max() for column in values]
    return list(np.argsort(strength)[-_SHORTLIST:])


@dataclass(frozen=True)
class _Evidence:
    """One predictor as numbers, as categories, or as both."""

    numbers: Floats | None
    codes: Ints

    @classmethod
    def of_numbers(cls, values: Floats) -> "_Evidence":
        distinct, codes = np.unique(values, return_inverse=True)
        return cls(values, codes if len(distinct) <= _FEW_VALUES else np.isnan(values).astype(int))

    def settles(self, outcomes: list[Array]) -> bool:
        return all(map(self._tells, outcomes))

    def _tells(self, outcome: Array) -> bool:
        sizes = np.bincount(self.codes)[self.codes]
        # Each row gets the mean of the others in its level, so that rare levels prove nothing.
        totals = np.bincount(self.codes, outcome)[self.codes]
        others = np.where(sizes > 1, (totals - outcome) / np.maximum(sizes - 1, 1), outcome.mean())
        if _agreement(others, outcome) >= _NEARLY_ONE:
            return True
        if self.numbers is None:
            return False
        known = ~np.isnan(self.numbers)
        if known.mean() < 0.8:
            return False
        return abs(_agreement(self.numbers[known], outcome[known])) >= _NEARLY_ONE


def _agreement(score: Floats, outcome: Array) -> float:
    """From -1 to 1: 2 AUC - 1 for a yes or no, else the stronger of two correlations."""
    ranks = _ranks(score)
    if outcome.dtype == bool:
        if outcome.all() or not outcome.any():
            return 0.0
        return float(2 * (ranks[outcome].mean() - ranks[~outcome].mean()) / len(ranks))
    linear = _standardized(score) @ _standardized(outcome)
    monotone = _standardized(ranks) @ _standardized(_ranks(outcome))
    return float(max(linear, monotone, key=abs))


def _ranks(values: Array) -> Floats:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes])


def _gaps_lowest(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.fmin.reduce(values, initial=0.0), values)


def _standardized(values: Array) -> Floats:
    """Centred and of unit length, or all zero."""
    scaled = values / (np.abs(values).max() or 1.0)
    centred = scaled - scaled.mean()
    return np.asarray(centred / (np.linalg.norm(centred) or 1.0))


def _repeated_identifier(design: Design) -> str | None:
    if "groups" in design.roles or "folds" in design.roles:
        return None
    table = design.table
    candidates = [name for name, reason in design.left_out.items() if reason == IDENTIFIER]
    candidates += [name for name in table.frame.columns if names_a_unit(name)]
    candidates += [
        one.name
        for one in design.encoding.variables
        if isinstance(one, Factor) and one.name in table and one.width >= max(30, table.n_rows / 20)
    ]
    for name in dict.fromkeys(candidates):
        if name not in design.target_names and (message := _repeats(table, name)):
            return message
    return None


def _repeats(table: Table, name: str) -> str | None:
    column = table.column(name).drop_nulls()
    if not 10 < roughly_distinct(column) <= len(column) / 1.1:
        return None
    distinct = column.n_unique()
    return (
        f"{quoted(name)} looks like an identifier that repeats: {len(column):,} rows have "
        f"{distinct:,} distinct values. If rows that share one belong together, folds that split "
        f"them make the score too good for new cases. Keep them whole with --groups {quoted(name)}."
    )


def _missing_code(design: Design) -> str | None:
    """A code such as -200 or -999: round, repeated, and far below every other value."""
    table = design.table
    some = table.take(np.arange(0, table.n_rows, table.n_rows // _SAMPLE_ROWS + 1))
    suspects: dict[float, list[str]] = {}
    for name in (*design.target_names, *design.encoding.columns):
        if name in some and some.dtype(name).is_numeric():
            values = some.numbers(name)
            code = np.fmin.reduce(values, initial=0.0)
            if code <= -9 and code % 1 == 0 and np.count_nonzero(values == code) >= 3:
                rest = values[values > code]
                if len(np.unique(rest)) > 2 and rest.min() > code / 10:
                    suspects.setdefault(code, []).append(name)
    if not suspects:
        return None
    code, names = max(suspects.items(), key=lambda item: len(item[1]))
    return (
        f"{code:.0f} recurs far below the other values of {listed(names, 5)}, and was used as a "
        f"number. If it stands for a missing value, say so with --na={code:.0f}."
    )
