"""The models that `validate` and `compare` know by name.

Whatever a model learns from the rows (means for gaps, scales, its penalty) is a step of the model,
and so is learnt afresh inside each training fold.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import dummy, ensemble, linear_model
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.arrays import Floats
from foldwise.errors import unknown_name
from foldwise.validation.models import Candidate
from foldwise.validation.sample import Sample

NAMES = ("null", "linear", "lasso", "ridge", "elastic-net", "forest", "boosting")
_ALIASES = {
    "ols": "linear",
    "least-squares": "linear",
    "glm": "linear",
    "logistic": "linear",
    "elasticnet": "elastic-net",
    "enet": "elastic-net",
    "random-forest": "forest",
    "gradient-boosting": "boosting",
}
_L1_RATIOS = {"lasso": 1.0, "ridge": 0.0, "elastic-net": 0.5}


def model_name(typed: str) -> str:
    name = "-".join(typed.casefold().replace("_", " ").split())
    if (name := _ALIASES.get(name, name)) not in NAMES:
        raise unknown_name("model", typed, NAMES)
    return name


def build_model(name: str, family: str, *, has_gaps: bool, inner_folds: Any, seed: int) -> Any:
    """`family` is "gaussian", "poisson", "binomial" or "multinomial"."""
    classify = family in ("binomial", "multinomial")
    loss = "poisson" if family == "poisson" else "squared_error"
    imputer = [SimpleImputer(keep_empty_features=True)] if has_gaps else []
    if name == "null":
        return dummy.DummyClassifier() if classify else dummy.DummyRegressor()
    if name == "linear":
        return make_pipeline(*imputer, StandardScaler(), _unpenalized(family))
    if name == "forest":
        if classify:
            return ensemble.RandomForestClassifier(min_samples_leaf=5)
        return ensemble.RandomForestRegressor(
            criterion=loss, min_samples_leaf=5, max_features=1 / 3
        )
    if name == "boosting":
        if classify:
            return ensemble.HistGradientBoostingClassifier()
        return ensemble.HistGradientBoostingRegressor(loss=loss)

    from foldwise.estimators import GLMClassifierCV, GLMRegressorCV

    tuning = {"l1_ratio": _L1_RATIOS[name], "folds": inner_folds, "seed": seed, "missing": "impute"}
    return GLMClassifierCV(**tuning) if classify else GLMRegressorCV(family=family, **tuning)


def _unpenalized(family: str) -> Any:
    if family == "gaussian":
        return linear_model.LinearRegression()
    if family == "poisson":
        return linear_model.PoissonRegressor(alpha=0, max_iter=2000, tol=1e-8)
    logistic = linear_model.LogisticRegression(max_iter=2000, tol=1e-6)
    # scikit-learn 1.10 replaces C by alpha.
    return logistic.set_params(
        **{"alpha": 0} if "alpha" in logistic.get_params() else {"C": np.inf}
    )


@dataclass
class PerExposure:
    """A model of rates as a model of counts. The exposure is the last column of X.

    A count with an exposure has the same likelihood as its rate, weighted by the exposure.
    """

    rates: Any
    seed: int

    def fit(self, X: Floats, y: Floats, sample_weight: Any = None, groups: Any = None) -> Self:
        exposure = X[:, -1]
        weights = exposure if sample_weight is None else exposure * sample_weight
        sample = Sample(X[:, :-1], y / exposure, weights, groups)
        self.rates = Candidate.of(self.rates, sample, self.seed).fit(sample, np.arange(len(y)))
        return self

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.rates.predict(X[:, :-1]) * X[:, -1])
