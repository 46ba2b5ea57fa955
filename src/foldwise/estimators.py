"""`cv_glm` as scikit-learn estimators, for Pipelines, searches and pickling."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.api import SavedGLM, cv_glm
from foldwise.api.samples import role_vector
from foldwise.arrays import Array, Floats
from foldwise.glm.families import Multinomial

# NaN and infinity are left to foldwise, whose error names the row and the column.
_INPUT: dict[str, Any] = {
    "accept_sparse": ("csc", "csr"),
    "dtype": (np.float64, np.float32),
    "ensure_all_finite": False,
}


@dataclass(eq=False, repr=False, kw_only=True)
class _GLMCV(BaseEstimator):  # type: ignore[misc]
    """The options of `cv_glm`, and `at`: the choice, "min" or "1se", at which to predict."""

    l1_ratio: Any = 1.0
    lambdas: Any = None
    folds: Any = 10
    seed: int = 0
    repeats: int = 1
    metric: Any = None
    at: str = "min"
    penalty_factor: Any = None
    lower: Any = None
    upper: Any = None
    column_groups: Any = None
    max_predictors: int | None = None
    standardize: bool = True
    intercept: bool = True
    relax: bool = False
    missing: str | None = None
    tol: float | None = None
    n_jobs: int | None = None

    def _fit(self, X: Any, y: Array, **per_fit: Any) -> Self:
        options = self.get_params(deep=False) | per_fit
        at = options.pop("at")
        options.pop("grouped", None)
        names = getattr(self, "feature_names_in_", None)
        fit = cv_glm(X, y, feature_names=names, progress=False, **options)
        self.model_ = SavedGLM.of(fit)
        self.curve_, self.l1_ratio_ = self.model_.curve, fit.l1_ratio
        self.lambda_, self.gamma_, _ = fit.point(at)
        self.coef_, self.intercept_ = self.model_.coef(at).T, self.model_.intercept(at)
        return self

    def _predict(self, X: Any, **options: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_INPUT)
        return self.model_.predict(X, self.lambda_, gamma=self.gamma_, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "impute"
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class GLMRegressorCV(RegressorMixin, _GLMCV):  # type: ignore[misc]
    """A penalized regression whose penalty is chosen by cross-validation.

    It takes the options of `cv_glm`, and `at`, the choice ("min" or "1se") at which to predict.
    After `fit` it has `coef_`, `intercept_`, `lambda_`, `gamma_`, `l1_ratio_`, `curve_`, and
    `model_`, the whole path without the data.
    """

    family: Any = "gaussian"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **per_row: Any) -> Self:
        """`per_row` may give `groups`, `offset` and `exposure`."""
        X, y = validate_data(
            self, X, y, y_numeric=True, multi_output=self._is_multi, ensure_min_samples=2, **_INPUT
        )
        return self._fit(X, y, weights=sample_weight, **per_row)

    def predict(self, X: Any, *, offset: Any = None, exposure: Any = None) -> Floats:
        return np.asarray(self._predict(X, offset=offset, exposure=exposure))

    @property
    def _is_multi(self) -> bool:
        return getattr(self.family, "name", self.family) in ("mgaussian", "cox")


@dataclass(eq=False, repr=False, kw_only=True)
class GLMClassifierCV(ClassifierMixin, _GLMCV):  # type: ignore[misc]
    """Penalized logistic or multinomial regression, with the penalty chosen by cross-validation.

    Options and attributes are those of `GLMRegressorCV`, with `classes_`. `grouped` makes each
    predictor enter or leave all of three or more classes together.
    """

    grouped: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **per_row: Any) -> Self:
        """`per_row` may give `groups`."""
        X, y = validate_data(self, X, y, ensure_min_samples=2, **_INPUT)
        check_classification_targets(y)
        counted = role_vector("weights", 1 if sample_weight is None else sample_weight, len(y)) != 0
        self.classes_ = np.unique(y[counted])
        family = Multinomial(grouped=self.grouped) if len(self.classes_) > 2 else "binomial"
        self._fit(X, y, family=family, weights=sample_weight, **per_row)
        self.coef_, self.intercept_ = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        return self

    def decision_function(self, X: Any) -> Floats:
        return np.asarray(self._predict(X, scale="link"))

    def predict_proba(self, X: Any) -> Floats:
        shares: Floats = self._predict(X)
        return shares if shares.ndim == 2 else np.column_stack([1 - shares, shares])

    def predict(self, X: Any) -> Array:
        eta = self.decision_function(X)
        return np.asarray(self.classes_[eta.argmax(axis=1) if eta.ndim == 2 else 1 * (eta > 0)])
