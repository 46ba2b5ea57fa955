"""Fitted coefficients, as the solvers hand them over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Models:
    """A round's models at several penalties, in original units.

    `coefs` is (models, penalties, outputs, columns), for the listed `columns` only; all others are
    zero. `deviance` is the mean training deviance of model 0. A solver that has the folds' linear
    predictors at hand, on the rows that score them, passes them on as `held_out`.
    """

    columns: Ints
    coefs: Floats
    intercepts: Floats
    deviance: Floats
    converged: Bools
    held_out: tuple[Floats, ...] | None = None

    def __len__(self) -> int:
        return len(self.deviance)

    @property
    def nbytes(self) -> int:
        return self.coefs.nbytes + sum(eta.nbytes for eta in self.held_out or ())

    def on(self, columns: Ints) -> Floats:
        """The coefficients of a sorted superset of the columns."""
        if len(columns) == len(self.columns):
            return self.coefs
        coefs = np.zeros((*self.coefs.shape[:-1], len(columns)))
        coefs[..., np.searchsorted(columns, self.columns)] = self.coefs
        return coefs

    def at(self, steps: slice | Ints | Bools) -> "Models":
        """Only some of the penalties."""
        held_out = self.held_out and tuple(eta[steps] for eta in self.held_out)
        parts = self.coefs[:, steps], self.intercepts[:, steps], self.deviance[steps]
        return Models(self.columns, *parts, self.converged[steps], held_out)

    def full_fit(self) -> "Models":
        """Model 0 alone, on the columns that it uses."""
        used = self.coefs[0].any(axis=(0, 1))
        coefs, intercepts = self.coefs[:1, ..., used], self.intercepts[:1].copy()
        return Models(self.columns[used], coefs, intercepts, self.deviance, self.converged)

    def blend(self, refit: "Models | None", gamma: float) -> "Models":
        """The relaxed fit: gamma of these, and the rest of their unpenalised refit."""
        if refit is None or gamma == 1:
            return self

        def mix(own: Floats, other: Floats) -> Floats:
            return own + (1 - gamma) * (other - own) if gamma else other

        columns = np.union1d(self.columns, refit.columns)
        return replace(
            self,
            columns=columns,
            coefs=mix(self.on(columns), refit.on(columns)),
            intercepts=mix(self.intercepts, refit.intercepts),
            held_out=self.held_out and tuple(map(mix, self.held_out, refit.held_out or ())),
        )


def join(parts: Sequence[Models]) -> Models:
    """The models at one run of penalties after another."""
    if len(parts) == 1:
        return parts[0]
    columns = np.unique(np.concatenate([part.columns for part in parts]))
    by_split = zip(*(part.held_out or () for part in parts), strict=True)
    return Models(
        columns,
        np.concatenate([part.on(columns) for part in parts], axis=1),
        np.concatenate([part.intercepts for part in parts], axis=1),
        np.concatenate([part.deviance for part in parts]),
        np.concatenate([part.converged for part in parts]),
        tuple(map(np.concatenate, by_split)) or None,
    )
