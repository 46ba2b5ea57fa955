"""The solutions of a batch of models at successive penalties, on the coefficients that matter."""

from typing import NamedTuple

import numpy as np

from foldwise.arrays import Bools, Floats, Ints


class Trail(NamedTuple):
    """`coefs` is (penalties, keys), and `intercepts` is (penalties, models, outputs).

    A key is a flat position in (models, outputs, columns in the order of a sweep), and they ascend.
    """

    lambdas: Floats
    keys: Ints
    coefs: Floats
    intercepts: Floats

    def on(self, keys: Ints) -> Floats:
        """The coefficients of a sorted superset of the keys."""
        coefs = np.zeros((len(self.lambdas), len(keys)))
        coefs[:, np.searchsorted(keys, self.keys)] = self.coefs
        return coefs

    def continued(self, keys: Ints, lambdas: Floats) -> "Trail":
        """On more keys, with room for more solutions."""
        coefs = np.zeros((len(self.lambdas) + len(lambdas), len(keys)))
        intercepts = np.zeros((len(coefs), *self.intercepts.shape[1:]))
        coefs[: len(self.lambdas)], intercepts[: len(self.lambdas)] = self.on(keys), self.intercepts
        return Trail(np.append(self.lambdas, lambdas), keys, coefs, intercepts)

    def last(self, count: int) -> "Trail":
        """The last few solutions, without the coefficients that are zero in all of them."""
        coefs = self.coefs[-count:]
        used = np.flatnonzero(coefs.any(axis=0))
        intercepts = self.intercepts[-count:]
        return Trail(self.lambdas[-count:], self.keys[used], coefs.take(used, axis=1), intercepts)


class Attempt(NamedTuple):
    """A window's solutions, after the two that started them, and what follows from each.

    `residuals` is (penalties, models, outputs, rows) and `converged` is (penalties, models).
    `held_out` is each model's eta on the rows that score it. `deviance` is the full fit's, and
    empty in the other batches.
    """

    trail: Trail
    residuals: Floats
    converged: Bools
    held_out: list[Floats]
    deviance: Floats

    def keeping(self, earlier: "Attempt", kept: Bools, model_of_key: Ints) -> "Attempt":
        """This attempt, but with the `earlier` results of the `kept` models."""
        trail = self.trail
        np.copyto(trail.coefs, earlier.trail.on(trail.keys), where=kept[model_of_key])
        trail.intercepts[:, kept] = earlier.trail.intercepts[:, kept]
        self.residuals[:, kept] = earlier.residuals[:, kept]
        self.converged[:, kept] = earlier.converged[:, kept]
        for model in np.flatnonzero(kept):
            self.held_out[model] = earlier.held_out[model]
        return self._replace(deviance=earlier.deviance) if kept[0] else self
