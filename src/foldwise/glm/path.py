"""The full-data fit at every penalty."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.arrays import Floats, Ints

MAX_VALUES = 2**28


@dataclass(frozen=True)
class Path:
    """Coefficients in original units. `values` is (penalties, outputs, columns ever used).

    `deviance` is the mean training deviance; a relaxed blend has none.
    """

    lambdas: Floats
    intercepts: Floats
    n_columns: int
    columns: Ints
    values: Floats
    deviance: Floats | None = None
    null_deviance: float | None = None

    def coef(self, index: int) -> Floats:
        """(columns, outputs) at one penalty."""
        coef = np.zeros((self.n_columns, self.intercepts.shape[1]))
        coef[self.columns] = self.values[index].T
        return coef

    @cached_property
    def n_predictors(self) -> Ints:
        return np.asarray(self.values.any(axis=1).sum(axis=1))

    def to_dict(self) -> dict[str, Any]:
        """For each penalty, the columns in use and their coefficients by output."""
        used = [values.any(axis=0) for values in self.values]
        return {
            "lambdas": self.lambdas.tolist(),
            "intercepts": self.intercepts.tolist(),
            "n_columns": self.n_columns,
            "columns": [self.columns[each].tolist() for each in used],
            "coefficients": [
                v[:, each].tolist() for v, each in zip(self.values, used, strict=True)
            ],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Path":
        """The inverse of `to_dict`. Raises ValueError, TypeError or KeyError on anything else."""
        lambdas, intercepts = (
            np.array(saved["lambdas"], float),
            np.array(saved["intercepts"], float),
        )
        n_columns, used = (
            int(saved["n_columns"]),
            [np.array(each, int) for each in saved["columns"]],
        )
        columns = np.unique(np.concatenate(used))
        if (
            lambdas.ndim != 1
            or intercepts.ndim != 2
            or not len(lambdas) == len(intercepts) == len(used)
        ):
            raise ValueError("the parts of a path differ in length")
        if len(columns) and not 0 <= columns[0] <= columns[-1] < n_columns:
            raise ValueError("a path names a column that the model lacks")
        if intercepts.size * len(columns) > MAX_VALUES:
            raise ValueError("a path is larger than any that can be fitted")
        values = np.zeros((*intercepts.shape, len(columns)))
        for line, own, coefficients in zip(values, used, saved["coefficients"], strict=True):
            line[:, np.searchsorted(columns, own)] = np.array(coefficients, float).reshape(
                len(line), len(own)
            )
        if not all(np.isfinite(part).all() for part in (lambdas, intercepts, values)):
            raise ValueError("a path holds a value that is not a number")
        return cls(lambdas, intercepts, n_columns, columns, values)
