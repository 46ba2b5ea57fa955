import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import foldwise as fw

REDRAWN = {
    f"check_sample_weight_equivalence_on_{kind}_data": "Repeating rows redraws the folds."
    for kind in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [fw.GLMRegressorCV, fw.GLMClassifierCV])
def test_scikit_learns_checks(estimator):
    check_estimator(estimator(), expected_failed_checks=REDRAWN)


def test_the_regressor_is_cv_glm():
    X, y = load_diabetes(return_X_y=True)
    weights, options = np.linspace(1, 2, len(y)), {"l1_ratio": [0.5, 1], "seed": 4}
    model = fw.GLMRegressorCV(at="1se", **options).fit(X, y, weights)
    fit = fw.cv_glm(X, y, weights=weights, **options)
    assert_allclose(model.predict(X), fit.predict(X, "1se"))
    assert_allclose(model.predict(X), X @ model.coef_ + model.intercept_)


def test_the_classifier_works_in_a_pipeline_and_pickles_without_its_rows():
    X, y = load_wine(return_X_y=True, as_frame=True)
    options = {"lambdas": [0.1, 0.02], "penalty_factor": {"alcohol": np.inf}}
    steps = StandardScaler().set_output(transform="pandas"), fw.GLMClassifierCV(**options)
    pipeline = pickle.loads(pickle.dumps(clone(make_pipeline(*steps)).fit(X, y)))
    expected = fw.cv_glm(X, y, family="multinomial", **options).predict(X)
    assert_allclose(pipeline.predict_proba(X), expected, atol=1e-3)
    assert len(pickle.dumps(pipeline[-1])) < X.to_numpy().nbytes / 2


def test_a_gap_is_named_unless_it_is_to_be_imputed():
    X, y = load_diabetes(return_X_y=True)
    X[7, 3] = np.nan
    with pytest.raises(fw.InputError, match=r"row 7 .* column 3"):
        fw.GLMRegressorCV().fit(X, y)
    model = fw.GLMRegressorCV(missing="impute").fit(X, y)
    assert_allclose(model.predict(X), fw.cv_glm(X, y, missing="impute").predict(X))
