import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 5)) * [1, 2, 0.5, 3, 1] + [0, 5, 0, -2, 1]
    return X, X[:, 0] - 0.5 * X[:, 1] + rng.normal(size=120)


@pytest.fixture
def policies():
    """One table with a response for every family."""
    rng, n = np.random.default_rng(1), 300
    age, noise = rng.normal(size=(2, n))
    area = rng.choice(["north", "south", "west"], n)
    eta = 0.8 * age + 0.7 * (area == "south")
    years, trials = rng.uniform(0.2, 2, n), rng.integers(1, 9, n)
    lifetime = rng.exponential(np.exp(-eta))
    return pd.DataFrame(
        {
            "age": age,
            "noise": noise,
            "area": area,
            "cost": eta + rng.normal(size=n),
            "lapsed": np.where(eta + rng.logistic(size=n) > 0, "yes", "no"),
            "band": np.array(["low", "mid", "top"])[np.digitize(eta + rng.normal(size=n), [0, 1])],
            "years": years,
            "claims": rng.poisson(years * np.exp(eta)),
            "trials": trials,
            "wins": rng.binomial(trials, 1 / (1 + np.exp(-eta))),
            "time": np.minimum(lifetime, 1.5).round(1) + 0.1,
            "status": np.where(lifetime < 1.5, 2, rng.integers(0, 2, n)),
        }
    )
