"""The first look at the rows: are they usable, and what are their typical values?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldwise.arrays import Bools, Floats, Ints, array_place
from foldwise.errors import InputError
from foldwise.glm import matrix
from foldwise.glm.families import Family
from foldwise.glm.rows import Rows

# Nine places from 0 to 1 that pick out no period in the order of the rows.
_GOLDEN_STEPS = np.arange(1, 10) * 0.6180339887 % 1


@dataclass(frozen=True)
class Labels:
    """What error messages call the columns, the classes and the rows."""

    columns: Sequence[str] | None = None
    classes: Sequence[str] | None = None
    place: Callable[[int], str] = array_place

    def column(self, j: int) -> str:
        return f"column {j}" if self.columns is None else f"column {self.columns[j]!r}"


class Survey(NamedTuple):
    """Facts about the rows that have weight. The centres are NaN where nothing was seen."""

    n_rows: int
    kind_counts: Ints
    lowest: Floats
    highest: Floats
    missing: Bools
    centre: Floats
    response_centre: Floats
    has_offset: bool

    def merge(self, other: "Survey") -> "Survey":
        return Survey(
            self.n_rows + other.n_rows,
            self.kind_counts + other.kind_counts,
            np.minimum(self.lowest, other.lowest),
            np.maximum(self.highest, other.highest),
            self.missing | other.missing,
            np.where(np.isnan(self.centre), other.centre, self.centre),
            np.where(np.isnan(self.response_centre), other.response_centre, self.response_centre),
            self.has_offset,
        )


def _check_lines(rows: Rows, family: Family, labels: Labels) -> None:
    checks = [
        (
            rows.y,
            family.accepts(rows.y) & (rows.y < np.inf),
            "response",
            f"the {family.name} family needs {family.needs}",
        )
    ]
    if rows.weights is not None:
        usable = (rows.weights >= 0) & (rows.weights < np.inf)
        checks.append(
            (rows.weights[None], usable[None], "weight", "weights must be finite and not negative")
        )
    if rows.offset is not None:
        checks.append((rows.offset, np.isfinite(rows.offset), "offset", "offsets must be finite"))
    for values, usable, name, rule in checks:
        if not usable.all():
            row, line = np.argwhere(~usable.T)[0]
            value, place = values[line, row], labels.place(rows.first_row + row)
            if np.isnan(value):
                raise InputError(
                    f"The {name} is missing (NaN) in {place}. Fill it in, or remove that row."
                )
            other = ", or choose another family" if values is rows.y else ""
            raise InputError(
                f"The {name} is {value:g} in {place}, but {rule}. "
                f"Correct or remove that row{other}."
            )


def refuse_predictors(rows: Rows, labels: Labels, impute: bool) -> None:
    """Raise for the first value of X that is not a usable number.

    Such a value shows up in the sums that every solver takes, so this search runs only then.
    """
    X = rows.X.tocsr() if matrix.is_sparse(rows.X) else rows.X
    for span in matrix.spans(len(rows), 2**22 // X.shape[1]):
        values = X[span].tocoo().data if matrix.is_sparse(X) else X[span].ravel()
        unusable = np.abs(values) > np.float64(1e150)
        if matrix.is_sparse(X) or not impute:
            unusable |= np.isnan(values)
        for entry in np.flatnonzero(unusable)[:1]:
            if matrix.is_sparse(X):
                row, column = (axis[entry] for axis in X[span].tocoo().coords)
            else:
                row, column = divmod(entry, X.shape[1])
            value = values[entry]
            remedy = "Correct or remove that row."
            if np.isnan(value) and not matrix.is_sparse(X):
                remedy = "Fill it in, or give missing='impute' to have it imputed in each fold."
            raise InputError(
                f"The value in {labels.place(rows.first_row + span.start + row)}, "
                f"{labels.column(column)} is {'NaN' if np.isnan(value) else f'{value:g}'}, "
                f"which cannot be fitted. {remedy}"
            )


def _nine_of(candidates: Ints) -> Ints:
    return candidates.take((_GOLDEN_STEPS * len(candidates)).astype(int))


def survey(rows: Rows, family: Family, labels: Labels, impute: bool) -> Survey:
    _check_lines(rows, family, labels)
    X = rows.X
    used = np.arange(len(rows)) if rows.weights is None else np.flatnonzero(rows.weights)
    y = rows.y if len(used) == len(rows) else rows.y[:, used]
    missing = np.zeros(X.shape[1], dtype=bool)
    if impute and not matrix.is_sparse(X):
        with np.errstate(all="ignore"):
            missing = np.isnan(np.ones(len(X), X.dtype) @ X)
    centre, response_centre = np.full(X.shape[1], np.nan), np.full(len(y), np.nan)
    if len(used):
        sample = _nine_of(used)
        centre = matrix.typical(matrix.dense(X[sample]))
        for j in np.flatnonzero(missing):
            for candidates in (used[:: len(used) // 4096 + 1], used):
                seen = candidates[~np.isnan(X[candidates, j])]
                if len(seen) >= len(sample):
                    break
            centre[j] = matrix.typical(X[_nine_of(seen), j])[0] if len(seen) else np.nan
        working = rows.y[:, sample] - (0 if rows.offset is None else rows.offset[:, sample])
        response_centre = matrix.typical(working.T)
    kind_counts = (family.kinds(y) > 0).sum(axis=1)
    extremes = y.min(axis=1, initial=np.inf), y.max(axis=1, initial=-np.inf)
    return Survey(
        len(used), kind_counts, *extremes, missing, centre, response_centre, rows.offset is not None
    )
