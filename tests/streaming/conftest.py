import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

N_ROWS = 3000


@pytest.fixture(scope="session")
def arrays():
    """X, a response for each family, and fold labels."""
    random = np.random.default_rng(0)
    X = random.normal(size=(N_ROWS, 4)) * [1, 10, 0.1, 1] + [0, 500, 0, 0]
    eta = 0.6 * X[:, 0] - 0.04 * (X[:, 1] - 500)
    responses = {
        "gaussian": eta + random.normal(size=N_ROWS),
        "binomial": (random.logistic(size=N_ROWS) < eta - 1).astype(int),
        "poisson": random.poisson(np.exp(eta)),
        "gamma": random.gamma(2, np.exp(eta)),
        "multinomial": np.array(["low", "mid", "top"])[
            np.digitize(eta + random.logistic(size=N_ROWS), [-1, 1])
        ],
        "mgaussian": eta[:, None] * [1, -2] + random.normal(size=(N_ROWS, 2)),
    }
    return X, responses, random.integers(4, size=N_ROWS)


@pytest.fixture(scope="session")
def policies(arrays):
    """Sorted by region, with a rare level, gaps, an identifier and a run of rows with no target."""
    X, responses, folds = arrays
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"age": X[:, 0], "value": X[:, 1], "claims": responses["poisson"] * 1.0})
    frame["region"] = np.sort(random.choice(["east", "north", "west"], N_ROWS))
    frame["cover"] = np.where(np.arange(N_ROWS) < N_ROWS - 9, "basic", "full")
    frame["band"] = random.integers(3, size=N_ROWS)
    frame["years"] = random.uniform(0.5, 1.5, N_ROWS)
    frame["policy_id"] = np.arange(N_ROWS) // 3
    frame["fold"] = np.array(list("abcd"))[folds]
    frame.loc[:400, "age"] = np.nan
    frame.loc[::97, "region"] = None
    frame.loc[1000:1300, "claims"] = np.nan
    return frame


@pytest.fixture(scope="session")
def write_parts(tmp_path_factory):
    def write(frame, cuts=(0, 7, 7, 1000, 1200, 2500)):
        folder = tmp_path_factory.mktemp("parts")
        for number, (start, stop) in enumerate(zip(cuts, [*cuts[1:], None], strict=True), 8):
            frame[start:stop].to_parquet(folder / f"part.{number}.parquet")
        (folder / "_SUCCESS").touch()
        return folder

    return write


@pytest.fixture(scope="session")
def assert_same():
    def check(fit, expected):
        assert (fit.n_rows, fit.feature_names) == (expected.n_rows, expected.feature_names)
        assert_allclose(fit.lambdas, expected.lambdas, rtol=1e-6)
        assert_allclose(fit.curve.fold_scores, expected.curve.fold_scores, rtol=1e-6)
        for at in ("min", "1se"):
            assert_allclose(fit.coef(at), expected.coef(at), rtol=1e-6, atol=1e-8)
            assert_allclose(fit.intercept(at), expected.intercept(at), rtol=1e-6, atol=1e-8)

    return check
