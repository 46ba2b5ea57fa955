"""Formula estimates of how far a least-squares R-squared shrinks, for prespecified predictors."""

import math


def wherry(r2: float, n: int, p: int) -> float:
    """The population's R-squared (Wherry 1931, in Ezekiel's form), floored at zero."""
    return max(0.0, 1 - (1 - r2) * (n - 1) / (n - p - 1)) if n > p + 1 else math.nan


def browne(r2: float, n: int, p: int) -> float:
    """The squared validity of the sample's equation on new cases (Browne 1975)."""
    if n <= p + 3 or p == 0:
        return math.nan
    squared = wherry(r2, n, p)
    fourth = max(0.0, squared**2 - 2 * p * (1 - squared) ** 2 / ((n - 1) * (n - p + 1)))
    return ((n - p - 3) * fourth + squared) / ((n - 2 * p - 2) * squared + p)
