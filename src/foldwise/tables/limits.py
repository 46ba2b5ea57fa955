"""The sizes past which input is refused. docs/tables.md states them."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

MAX_LEVELS = 10_000
MAX_FORMULA_COLUMNS = 100_000
MAX_INTERACTION_ORDER = 10
MAX_NESTING = 20
MAX_DEGREE = 20
MAX_KNOTS = 100


@cache
def max_design_bytes() -> float:
    """Half of the memory of this machine or container: the table and the solver need the rest."""
    memory = float("inf")
    with suppress(AttributeError, ValueError):
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory / 2
