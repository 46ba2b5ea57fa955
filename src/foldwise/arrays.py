"""Names for the array types used throughout, and for a place in one."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

# A NumPy array or a SciPy sparse array. SciPy ships no type information for the latter.
Matrix: TypeAlias = Any


def array_place(row: int) -> str:
    """Where a row of an array or a data frame is, as messages word it."""
    return f"row {row} (counting from 0)"
