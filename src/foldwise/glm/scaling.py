"""Each model's own standardization, as a linear map of columns that all models share.

The shared design is [z 1 g]: the columns less a fixed centre, with 0 in their gaps; a column of
ones; and an indicator of the gaps of each column that has any. A model's column is
(z + mean * g - shift) * scale, with the mean and SD of its training rows alone. So nothing leaks
from the held-out rows, imputation included, and no model needs its own copy of X.
"""

import numpy as np

from foldwise.arrays import Bools, Floats, Ints
from foldwise.glm.kernels.blocks import standardize_products
from foldwise.glm.moments import CellTotals
from foldwise.glm.problem import Problem
from foldwise.glm.rounds import EmptyTrainingSetError, Round


def _spread(mean_square: Floats, explained: Floats) -> Floats:
    """sqrt(mean_square - explained), or 0 where the difference is only rounding. Reuses memory."""
    variance = np.subtract(mean_square, explained, out=explained)
    variance[variance <= 1e-13 * mean_square] = 0
    return np.sqrt(variance, out=variance)


def _narrower(spreads: Floats, share: float) -> Bools:
    """The models in which something that still varies has under this share of model 0's spread."""
    return np.asarray(((spreads > 0) & (spreads < share * spreads[0])).any(axis=1))


class Scaling:
    """The moments of each model's training rows. `scale` is 0 for a column that it cannot use."""

    def __init__(
        self, problem: Problem, round: Round, cells: CellTotals, sums: tuple[Floats, Floats, Floats]
    ) -> None:
        self.problem, self.cells = problem, cells
        train = round.train.astype(float)
        self.count, self.weight = train @ cells.size, train @ cells.weight
        present = np.column_stack([self.weight, train @ cells.kinds]) > 0
        if not present.all():
            model, kind = np.argwhere(~present)[0]
            names = ["weight", *problem.kind_names(cells.kinds.shape[1])]
            raise EmptyTrainingSetError(round.splits[model - 1], names[kind])
        if not (np.isfinite(sums[1][0]).all() and np.isfinite(cells.response_square).all()):
            problem.refuse_predictors()
        self._scale_response(train / self.weight[:, None])
        self._scale_columns(*sums)

    def _scale_response(self, shares: Floats) -> None:
        self.response_mean, self.offset_mean = (
            shares @ self.cells.response,
            shares @ self.cells.offset,
        )
        spread = _spread(
            shares @ self.cells.response_square, self.response_mean**2 * self.problem.intercept
        )
        self._response_size = spread.copy()
        spread[spread == 0] = 1
        self.ridge_divisor, self.response_unit = self.problem.family.penalty_scales(spread)

    def _scale_columns(self, first: Floats, second: Floats, gaps: Floats) -> None:
        problem, weight = self.problem, self.weight[:, None]
        self.mean = np.divide(first, weight, order="C")
        explained = self.mean**2
        if len(problem.missing):
            seen = np.maximum(1 - gaps / weight, 1e-15)
            self.mean[:, problem.missing] /= seen
            explained[:, problem.missing] /= seen
        second /= weight
        sd = _spread(second, explained)
        self.full_sd = sd[0].copy()
        #: The models whose rows are so unlike the whole that its Hessian would mislead them.
        self.atypical = _narrower(sd, 0.6) | _narrower(self._response_size, 0.6)
        #: The models whose held-out rows lie far out on some column, as on a rare level.
        self.levered = _narrower(sd, 0.92)
        plain = problem.penalty.standardize and problem.centred
        #: The root mean square of each model's columns, unless all are 1.
        self.norm = None if plain else np.hypot(sd, self.mean - self.shift)
        usable = (sd > 0) & problem.columns.included
        self.scale = (
            np.divide(1, sd, out=sd, where=usable)
            if problem.penalty.standardize
            else usable.astype(float)
        )
        self.scale *= usable
        if self.norm is not None:
            self.norm *= self.scale
        magnitudes = np.append(second[0], self._response_size[0] ** 2)
        magnitudes = magnitudes[magnitudes > 0]
        #: Whether squares of the columns and response are well inside the range of float32.
        self.moderate = bool(((magnitudes > 1e-20) & (magnitudes < 1e20)).all())

    @property
    def shift(self) -> Floats:
        problem = self.problem
        return self.mean if problem.centred else np.tile(-problem.centre, (len(self.mean), 1))

    @property
    def fill(self) -> Floats | None:
        """What each model puts in a column's gaps; None if there are none."""
        return self.mean + self.problem.centre if len(self.problem.missing) else None

    def starting_intercepts(self) -> Floats:
        if not self.problem.intercept:
            return np.zeros_like(self.response_mean)
        link, start = self.problem.family.link, self.problem.family.link(self.response_mean)
        if self.problem.has_offset and not self.problem.family.quadratic:  # Exact for Poisson.
            with np.errstate(all="ignore"):
                start = start - np.nan_to_num(link(self.offset_mean), posinf=0, neginf=0)
        return start / self.response_unit

    def to_shared(self, coef: Floats) -> Floats:
        """Coefficients (models, slots, outputs, columns + 1) as those of the shared design."""
        missing = self.problem.missing
        shared = coef * self.response_unit[:, None, :, None]
        slopes = shared[..., :-1]
        slopes *= self.scale[:, None, None]
        shared[..., -1] -= np.vecdot(slopes, self.shift[:, None, None])
        if not len(missing):
            return shared
        return np.concatenate(
            [shared, slopes[..., missing] * self.mean[:, None, None, missing]], -1
        )

    def gradient_from_shared(self, gradient: Floats) -> Floats:
        """The transpose of `to_shared`, for a loss measured in each output's own unit."""
        missing, p = self.problem.missing, self.problem.n_columns
        own = gradient[..., : p + 1] / self.response_unit[:, None, :, None]
        if len(missing):
            gaps = gradient[..., p + 1 :] / self.response_unit[:, None, :, None]
            own[..., missing] += self.mean[:, None, None, missing] * gaps
        own[..., :p] -= self.shift[:, None, None] * own[..., p:]
        own[..., :p] *= self.scale[:, None, None]
        return own

    def hessians_from_shared(self, products: Floats, models: slice, out: Floats) -> None:
        """Write the Hessians of `models` to out[models], from those of the shared design."""
        missing, p, n_outputs = self.problem.missing, self.problem.n_columns, self.problem.n_outputs
        if len(missing):
            count, width = len(products), products.shape[1] // n_outputs
            blocks = products.reshape(count, n_outputs, width, n_outputs, width).copy()
            mean, gaps = (
                self.mean[models][:, None, None, None, missing],
                slice(p + 1, p + 1 + len(missing)),
            )
            for view in (blocks, blocks.swapaxes(2, 4)):
                view[..., missing] += mean * view[..., gaps]
            size = n_outputs * (p + 1)
            products = np.ascontiguousarray(blocks[:, :, : p + 1, :, : p + 1]).reshape(
                count, size, size
            )
        # Rounding in float32 can leave a singular matrix slightly indefinite.
        damping = 2e-6 if products.dtype == np.float32 else 0.0
        standardize_products(
            products, n_outputs, self.shift[models], self.scale[models], damping, out[models]
        )

    def limits(self, unit: Floats, columns: slice | Ints) -> tuple[Floats, Floats]:
        """Lower and upper limits on coefficients in this `unit`; both are 0 where it is 0."""
        penalty = self.problem.columns
        lower, upper = (
            np.divide(limit[columns], unit, out=np.zeros_like(unit), where=unit > 0)
            for limit in (penalty.lower, penalty.upper)
        )
        return lower, upper
