"""What the kernel remembers of each model, carried from one working set to the next."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.glm.kernels.subproblem import FACTOR_SIZE, new_memory
from foldwise.glm.matrix import INDEX


class KeptFactors:
    """Cholesky factors are `lasting` under squared error, whose Hessian never changes.

    `keys` are those of the coefficients in each model's factor.
    """

    def __init__(self, n_models: int, lasting: bool, sparse: bool) -> None:
        self._lasting, self._memory = lasting, new_memory(n_models, sparse=sparse)
        self._factors: Floats = np.empty((n_models, 0, 0))
        self.keys: list[Ints] = [np.zeros(0, np.int64)] * n_models

    @contextmanager
    def on(self, keys: Ints, edges: Ints, largest: int) -> Iterator[tuple[Floats, Ints, Floats]]:
        """The factors, orders and memories, while each model solves for its run of `keys`."""
        factors, (n_models, room, _) = self._factors, self._factors.shape
        needed = min(int(np.diff(edges).max()) + 8, largest)
        hopeless = np.diff(edges).min() > 4 * largest
        if room < needed and not hopeless:
            factors = np.empty((n_models, *(min(2 * needed, largest),) * 2))
            factors[:, :room, :room] = self._factors
        orders = np.empty(factors.shape[:2], INDEX)
        for order, own, edge in zip(orders, self.keys, edges, strict=False):
            order[: len(own)] = np.searchsorted(keys, own) - edge
        yield factors, orders, self._memory
        if self._lasting:
            parts = zip(edges, orders, self._memory[:, FACTOR_SIZE].astype(int), strict=False)
            self._factors = factors
            self.keys = [keys[edge + order[:size]] for edge, order, size in parts]
