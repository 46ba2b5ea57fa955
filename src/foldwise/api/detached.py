"""A model without the data that it was fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np

from foldwise.api.model import GLM, Point
from foldwise.api.schema import Schema
from foldwise.api.survival import Baseline
from foldwise.api.tuning import Tuning
from foldwise.arrays import Floats
from foldwise.errors import InputError
from foldwise.glm import Path


@dataclass(eq=False, repr=False)
class SavedGLM(GLM):
    """What `load` returns. It has the penalties on its grid, and can solve no others."""

    schema: Schema
    paths: Mapping[float, Path]
    means: Floats
    sds: Floats
    l1_ratio: float
    has_column_groups: bool
    n_rows: int
    notes: Sequence[str]
    tuning: Tuning | None = None
    baselines: dict[Point, Baseline] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.gammas, self.lambdas = tuple(self.paths), self.paths[1.0].lambdas

    @classmethod
    def of(cls, model: GLM) -> "SavedGLM":
        """What can be kept of a model once its rows are gone."""
        if (tuning := model.tuning) is not None:
            curve = replace(tuning.curve, fitter_findings=tuning.curve.extra_findings)
            tuning = replace(tuning, curve=curve)
        has_baseline = model.family.name == "cox" and (tuning or len(model.lambdas) == 1)
        points = map(model.point, ("min", "1se") if has_baseline else ())
        return cls(
            model.schema,
            {gamma: model.path(gamma) for gamma in model.gammas},
            np.nan_to_num(model.column_means),
            np.nan_to_num(model.column_sds),
            model.l1_ratio,
            model.has_column_groups,
            model.n_rows,
            model.notes,
            tuning,
            {point: model.baseline(point) for point in points},
        )

    @property
    def column_means(self) -> Floats:
        return self.means

    @property
    def column_sds(self) -> Floats:
        return self.sds

    def path(self, gamma: float = 1.0) -> Path:
        return self.paths[gamma]

    def baseline(self, point: Point) -> Baseline:
        if point not in self.baselines:
            raise InputError(
                "A saved Cox model keeps its baseline hazard at 'min' and '1se', or at its only "
                f"penalty. For {point.penalty:g}, fit again with that one value as lambdas."
            )
        return self.baselines[point]

    def _solve(self, point: Point) -> NoReturn:
        nearest = float(self.lambdas[np.abs(self.lambdas - point.penalty).argmin()])
        raise InputError(
            f"The penalty {point.penalty:g} is not on this model's grid, and a saved model has no "
            f"data with which to solve it. Use 'min', '1se' or the nearest, {nearest!r}."
        )

    def _held_out(self, point: Point) -> NoReturn:
        raise InputError("A saved model keeps no rows of its own. Pass a test set.")
