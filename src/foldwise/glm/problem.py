"""Everything that defines a fit, checked once."""

import math
from functools import partial, reduce
from numbers import Real
from typing import NoReturn

import numpy as np

from foldwise.errors import InputError
from foldwise.glm import matrix
from foldwise.glm.families import Family
from foldwise.glm.penalty import ColumnPenalty, Penalty
from foldwise.glm.rows import InMemory, Rows, Shards
from foldwise.glm.survey import Labels, Survey, refuse_predictors, survey


def _checked_tol(tol: float | None) -> float | None:
    if tol is not None and not (isinstance(tol, Real) and 0 < tol < 1):
        raise InputError(f"tol is {tol!r}, but must be between 0 and 1, such as 1e-8.")
    return tol and max(float(tol), 1e-12)  # Double precision cannot confirm much less.


class Problem:
    """The rows, the family and the penalty. With `impute`, NaN in X means a missing value."""

    def __init__(
        self,
        rows: Rows | Shards[Rows],
        family: Family,
        penalty: Penalty | None = None,
        intercept: bool = True,
        tol: float | None = None,
        impute: bool = False,
        labels: Labels | None = None,
    ) -> None:
        if isinstance(rows, Rows):
            if 0 in rows.X.shape:
                raise InputError(f"X has the shape {rows.X.shape}. Give it rows and columns.")
            rows = InMemory(Rows(matrix.normalised(rows.X), rows.y, rows.weights, rows.offset))
        self.shards = rows
        self.family = family
        self.penalty = penalty or Penalty()
        self.intercept = intercept and family.has_intercept
        self.impute = impute
        self.labels = labels or Labels()

        look = partial(survey, family=family, labels=self.labels, impute=impute)
        seen = reduce(Survey.merge, self.shards.collect(look))
        self._check_response(seen)
        self.n_rows, self.n_columns = seen.n_rows, len(seen.centre)
        self.has_offset = seen.has_offset
        self.n_outputs = family.n_outputs(seen.lowest)
        self._tol = _checked_tol(tol)
        self.columns = ColumnPenalty(self.penalty, self.n_columns, self.labels.column)
        self.missing = np.flatnonzero(seen.missing)
        #: Subtracted from X, and from y, so that a large mean costs no precision.
        self.centre = np.where(np.isfinite(seen.centre), seen.centre, 0.0)
        shift_response = family.quadratic and self.intercept
        self.response_centre = seen.response_centre if shift_response else np.zeros(self.n_outputs)
        #: Whether a shift of a column leaves the fit unchanged.
        self.centred = self.intercept or not family.has_intercept

    @property
    def rows(self) -> Rows:
        if not isinstance(self.shards, InMemory):
            raise InputError(
                "This needs all the rows in memory, but they were streamed. "
                "Fit a sample that fits in memory to get it."
            )
        rows: Rows = self.shards.shard
        return rows

    def tol(self, n_coefficients: int = 0) -> float:
        """The error allowed in a linear predictor, as a share of the residual SD.

        By default it is 1e-4. A fold's model serves only to be scored, and once it has many
        coefficients it is allowed 4e-5 in each, up to 5e-4 in all. Neither may exceed a fiftieth of
        a standard error, which shrinks as 1/sqrt(n).
        """
        shared_out = min(max(4e-5 * math.sqrt(n_coefficients), 1e-4), 5e-4)
        return self._tol or min(shared_out, 0.02 / math.sqrt(self.n_rows))

    def refuse_predictors(self) -> NoReturn:
        """Explain why the sums over X were not finite."""
        list(
            self.shards.collect(partial(refuse_predictors, labels=self.labels, impute=self.impute))
        )
        raise InputError("The data are too large to square and add. Divide them by a constant.")

    def kind_names(self, count: int) -> list[str]:
        return self.family.kind_names(self.labels.classes, count)

    def _check_response(self, seen: Survey) -> None:
        if seen.n_rows < 2:
            raise InputError(
                f"A fit needs at least 2 rows with a weight above zero, but has {seen.n_rows}."
            )
        fewest = 2 if len(seen.kind_counts) > 1 else 1
        for name, count in zip(
            self.kind_names(len(seen.kind_counts)), seen.kind_counts, strict=False
        ):
            if count < fewest:
                remedy = (
                    "Merge it with another class, or remove it."
                    if fewest > 1
                    else "Check the target."
                )
                raise InputError(
                    f"The number of {name} is {count}, but a fit needs at least {fewest}. {remedy}"
                )
        if (seen.lowest == seen.highest).all():
            counted = self.family.link_name == "log" and seen.lowest[0] > 0
            if not (counted and seen.has_offset):
                raise InputError(
                    "The response is constant, so there is nothing to predict. "
                    "Check that the target is the right column."
                )
