import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import foldwise as fw


@pytest.fixture
def frequency(policies):
    frame = policies[["age", "area", "years", "claims"]]
    return fw.cv_glm(frame, "claims", family="poisson", exposure="years", lambdas=[0.05, 0.01])


def test_columns_are_matched_by_name(frequency, policies):
    coef, (age, area, years) = frequency.coef(), policies[["age", "area", "years"]].to_numpy().T
    X = np.column_stack([age, area[:, None] == ["north", "south", "west"]]).astype(float)
    expected = years.astype(float) * np.exp(frequency.intercept() + X @ coef)
    assert_allclose(frequency.predict(policies[policies.columns[::-1]]), expected)
    with pytest.raises(fw.InputError, match="age"):
        frequency.predict(policies.drop(columns="age"))
    with pytest.raises(fw.InputError, match="Pass a frame with age and area"):
        frequency.predict(X, exposure=1)


def test_an_unseen_level_has_no_effect_and_a_gap_takes_the_mean(frequency, policies):
    new = policies[:1].assign(area="moon", age=np.nan, years=1.0)
    eta = frequency.intercept() + policies["age"].mean() * frequency.coef()[0]
    with pytest.warns(fw.FoldwiseWarning, match=r"moon|training mean"):
        assert_allclose(frequency.predict(new), [np.exp(eta)])


def test_the_exposure_is_needed(frequency, policies):
    bare = policies.drop(columns="years")
    with pytest.raises(fw.InputError, match=r"fitted with exposure.*'years'"):
        frequency.predict(bare)
    rate = frequency.predict(bare, exposure=1)
    assert_allclose(rate * policies["years"], frequency.predict(policies))
    with pytest.raises(fw.InputError, match="exposure is -1 at row 0"):
        frequency.predict(bare, exposure=-1)


def test_an_offset_is_needed_if_and_only_if_the_fit_had_one(arrays):
    X, y = arrays
    shift = np.linspace(0, 3, len(y))
    fit, plain = fw.cv_glm(X, y + shift, offset=shift), fw.cv_glm(X, y)
    assert_allclose(fit.predict(X, offset=shift), plain.predict(X) + shift, atol=1e-6)
    with pytest.raises(fw.InputError, match="fitted with offset"):
        fit.predict(X)
    with pytest.raises(fw.InputError, match="no offset"):
        plain.predict(X, offset=shift)


def test_one_row_and_one_predictor(arrays):
    X, y = arrays
    fit, narrow = fw.cv_glm(X, y), fw.cv_glm(X[:, 0], y, folds=2)
    assert_allclose(fit.predict(X[3]), fit.predict(X)[3:4])
    assert_allclose(narrow.predict(X[:, 0]), narrow.intercept() + X[:, 0] * narrow.coef())
    with pytest.raises(fw.InputError, match="4 columns"):
        fit.predict(X[:, :4])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_named(arrays, form, value):
    X, y = arrays
    fit, new = fw.cv_glm(X, y), X.copy()
    new[7, 2] = value
    with pytest.raises(fw.InputError, match=r"row 7 .*column x2"):
        fit.predict(form(new))


def test_missing_codes_apply_to_new_rows(policies):
    frame = policies[["age", "cost"]]
    fit = fw.cv_glm(frame, "cost", na=[-999])
    with pytest.warns(fw.FoldwiseWarning, match="training mean"):
        assert_allclose(fit.predict(frame[:1].assign(age=-999.0)), [frame["cost"].mean()])
