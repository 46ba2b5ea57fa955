"""Predicted survival curves of a Cox model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.curve.checks import as_floats
from foldwise.display import Block, Displayed, Table, count, number, to_frame
from foldwise.errors import InputError

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

# For each stratum, its event times and the log of the cumulative hazard at each when eta is 0.
Baseline: TypeAlias = Sequence[tuple[Floats, Floats]]

MAX_CELLS = 200_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Survival(Displayed):
    """`probabilities[i, j]` is the chance that row i has had no event by `times[j]`."""

    times: Floats
    probabilities: Floats

    @classmethod
    def of(cls, baseline: Baseline, eta: Floats, strata: Ints, times: Any) -> "Survival":
        """S(t) = exp(-exp(log H0(t) + eta)). Adding the logs keeps a large eta from overflowing."""
        if times is None:
            times = np.unique(np.concatenate([steps for steps, _ in baseline]))
        times = np.atleast_1d(as_floats(times, "times"))
        if times.ndim != 1 or np.isnan(times).any():
            raise InputError("times must be a list of numbers, such as [365, 730].")
        if len(eta) * len(times) > MAX_CELLS:
            raise InputError(
                f"{count(len(eta), 'row')} at {count(len(times), 'time')} pass the limit of "
                f"{MAX_CELLS:,} probabilities. Give the few times that you need."
            )
        log_hazards = np.array(
            [
                np.append(-np.inf, levels)[np.searchsorted(steps, times, side="right")]
                for steps, levels in baseline
            ]
        )
        with np.errstate(over="ignore"):
            return cls(times, np.exp(-np.exp(log_hazards[strata] + eta[:, None])))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from foldwise.present.diagnostic_plots import plot_survival

        return plot_survival(self, ax)

    def blocks(self) -> list[Block]:
        n_rows, n_times = self.probabilities.shape
        shown = np.linspace(0, n_times - 1, min(n_times, 6)).round().astype(int)
        rows = [[i, *row] for i, row in enumerate(self.probabilities[:10, shown])]
        caption = f"Survival probabilities of {count(n_rows, 'row')} at {count(n_times, 'time')}"
        return [Table(["row", *(f"t = {number(t)}" for t in self.times[shown])], rows, caption)]

    def to_frame(self) -> "pl.DataFrame":
        """One row per row of the data and time."""
        row, time = np.indices(self.probabilities.shape).reshape(2, -1)
        return to_frame(
            {"row": row, "time": self.times[time], "survival": self.probabilities.ravel()}
        )
