"""What a family supplies, and what the solvers derive from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np

from foldwise.arrays import Bools, Floats

REGRESSION_METRICS = ("deviance", "mse", "rmse", "mae", "r2")


def weighted(values: Floats, weights: Floats) -> Floats:
    """values * weights, in place. A row of no weight gives 0 even where its value overflowed."""
    values *= weights
    if values.size and np.isnan(values.max()):
        np.copyto(values, 0.0, where=weights == 0)
    return values


def log_or_zero(y: Floats) -> Floats:
    """log(y), with 0 at y = 0, for use in y log(y)."""
    logs: Floats = np.log(y + (y == 0))
    return logs


class Family(ABC):
    """A loss: half the deviance, as a function of the linear predictor eta.

    A new family gives `name` and the five abstract methods. They work elementwise and broadcast:
    eta is (..., outputs, rows), y is (outputs, rows). They return new arrays, in float32 if given
    float32.
    """

    name = "custom"
    link_name = "custom"
    #: What exp(coefficient) is called, where the link gives it a meaning.
    effect_name: str | None = None
    default_metric = "deviance"
    metrics: tuple[str, ...] = REGRESSION_METRICS
    #: What `accepts` asks for, to complete "this family needs ...".
    needs = "a finite response"

    #: The loss is squared error, so its Hessian is fixed and y may be shifted.
    quadratic = False
    #: The loss is a sum over rows, so the rows may be taken a block at a time.
    separable = True
    has_intercept = True
    #: A column's coefficients enter and leave all outputs together.
    grouped = False
    #: Adding one number to every output changes nothing.
    overparameterised = False

    @abstractmethod
    def mean(self, eta: Floats) -> Floats:
        """The inverse link."""

    @abstractmethod
    def link(self, mean: Floats) -> Floats:
        """The link, used for the starting intercept."""

    @abstractmethod
    def deviance(self, y: Floats, eta: Floats) -> Floats:
        """The unit deviance."""

    @abstractmethod
    def gradient(self, y: Floats, eta: Floats) -> Floats:
        """The derivative of half the unit deviance with respect to eta."""

    @abstractmethod
    def curvature(self, y: Floats, eta: Floats) -> Floats:
        """The second derivative, or a positive stand-in such as its expectation."""

    def accepts(self, y: Floats) -> Bools:
        """Which values of the response are in range."""
        return np.isfinite(y)

    def kinds(self, y: Floats) -> Floats:
        """One line for each kind of outcome that a fit must see, positive where a row has it."""
        return y[:0]

    def kind_names(self, classes: Sequence[str] | None, count: int) -> list[str]:
        """Plural names for the lines of `kinds`."""
        return [f"rows of class {name!r}" for name in classes or map(str, range(count))]

    def n_outputs(self, y: Floats) -> int:
        return len(y)

    def penalty_scales(self, spread: Floats) -> tuple[Floats, Floats]:
        """From each model's SDs of y: the divisor of its ridge term, and each output's unit."""
        return np.ones(len(spread)), np.ones_like(spread)

    def identify(self, intercepts: Floats, coefs: Floats, lasso: Bools, free: Bools) -> None:
        """Choose, in place, among parameters that fit alike. Most families have no such choice."""
        return

    def prepare(self, y: Floats, dtype: type) -> Any:
        """The response in the form that the weighted methods below take."""
        return y.astype(dtype, copy=False)

    def residuals(self, y: Any, eta: Floats, weights: Floats) -> Floats:
        """The gradient in eta of the weighted loss."""
        return weighted(self.gradient(y, eta), weights)

    def row_hessians(self, y: Any, eta: Floats, weights: Floats) -> tuple[Floats, Floats | None]:
        """(d, v) such that across its outputs each row has the Hessian diag(d) - v v'."""
        return weighted(self.curvature(y, eta), weights), None

    def hessian(self, y: Any, eta: Floats, weights: Floats, design: Floats) -> Floats:
        """The Hessian at one linear predictor, in the coefficients by output and then by column."""
        diagonal, coupling = self.row_hessians(y, eta, weights)
        n_outputs, width = eta.shape[-2], design.shape[1]
        hessian = np.zeros((n_outputs * width, n_outputs * width), design.dtype)
        for k, roots in enumerate(np.sqrt(diagonal.reshape(n_outputs, -1), dtype=design.dtype)):
            rooted, own = design * roots[:, None], slice(k * width, (k + 1) * width)
            np.matmul(rooted.T, rooted, out=hessian[own, own])
        if coupling is not None:
            coupling = coupling.reshape(n_outputs, -1).T[:, :, None]
            coupled = np.multiply(coupling, design[:, None], order="C").reshape(len(design), -1)
            hessian -= coupled.T @ coupled
        return hessian

    def total_deviance(self, y: Any, eta: Floats, weights: Floats) -> Floats:
        total: Floats = weighted(self.deviance(y, eta), weights).sum(axis=(-2, -1), dtype=float)
        return total

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, **(asdict(self) if is_dataclass(self) else {})}
