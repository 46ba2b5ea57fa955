"""The notes that say what a design used, left out and made of its gaps."""

from collections import defaultdict

from foldwise.display import count
from foldwise.tables.cells import folded
from foldwise.tables.encoding import Encoding
from foldwise.tables.table import Table
from foldwise.tables.transforms import evaluate_column, is_missing
from foldwise.tables.variables import Factor
from foldwise.tables.wording import listed, quoted


def what_was_used(encoding: Encoding, n_rows: int) -> str:
    names = [
        f"{one.name} ({count(one.width, 'level')})" if isinstance(one, Factor) else one.name
        for one in encoding.variables
    ]
    return (
        f"Used {count(n_rows, 'row')} and {count(len(names), 'predictor')}, coded as "
        f"{count(sum(encoding.widths), 'column')}: {listed(names, 30)}."
    )


def what_was_left_out(left_out: dict[str, str], dropped: list[str]) -> list[str]:
    by_reason = defaultdict(list, {"asked": dropped} if dropped else {})
    for name, reason in left_out.items():
        by_reason[reason].append(name)
    return [f"Left out as {reason}: {listed(names, 30)}." for reason, names in by_reason.items()]


def missing_levels(encoding: Encoding, table: Table) -> list[str]:
    names = [
        f"{one.name} ({is_missing(evaluate_column(one.expression, table)).sum():,})"
        for one in encoding.variables
        if isinstance(one, Factor) and None in one.levels
    ]
    return [f"Missing categories form a level of their own: {listed(names, 30)}."] if names else []


def levels_spelt_alike(encoding: Encoding) -> list[str]:
    """They may be a slip, or as distinct as the genotypes AA and Aa, so they are not merged."""
    found = []
    for one in encoding.variables:
        spellings = defaultdict(list)
        for level in filter(None, one.levels if isinstance(one, Factor) else ()):
            spellings[folded(level).rstrip(".")].append(quoted(level))
        found += [f"{one.name} ({listed(each)})" for each in spellings.values() if len(each) > 1]
    return [f"Kept apart, though spelt nearly alike: {listed(found, 5)}."] if found else []
