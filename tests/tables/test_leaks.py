import numpy as np
import polars as pl
import pytest
from sklearn import datasets

from foldwise.tables import as_table, build_design, find_leaks

rng = np.random.default_rng(0)
N = 600
NOISE = {f"x{j}": rng.normal(size=N) for j in range(60)}
COUNT = rng.poisson(0.2, N)
AMOUNT = np.exp(rng.normal(size=N))
CLASS = rng.integers(3, size=N)


def findings(columns, **options):
    design = build_design(as_table(pl.DataFrame(columns)), "y", **options)
    return {finding.kind: finding.message for finding in find_leaks(design)}


@pytest.mark.parametrize(
    ("y", "leak"),
    [
        (AMOUNT, AMOUNT * 1.2 + 3),
        (AMOUNT, -np.log(AMOUNT)),
        (COUNT, np.where(COUNT > 0, "Yes", "No")),
        (COUNT, COUNT * AMOUNT),
        (COUNT > 0, np.where(COUNT > 0, AMOUNT, np.nan)),
        (np.array(["a", "b", "c"])[CLASS], CLASS),
    ],
)
def test_a_column_that_gives_away_the_target_is_named_alone(y, leak):
    found = findings({"y": y, **NOISE, "leak": leak})
    assert found["target_leak"].startswith("'leak' gives away")


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_strong_honest_predictors_raise_no_alarm(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    columns = {f"x{j}": column for j, column in enumerate(X.T)}
    assert findings({"y": y, **columns}) == {}
    if name != "diabetes":
        assert findings({"y": y, **columns}, categorical=["y"]) == {}


def test_a_target_held_apart_is_checked_too():
    design = build_design(as_table(pl.DataFrame({"leak": AMOUNT})))
    assert find_leaks(design) == []
    assert [finding.kind for finding in find_leaks(design, AMOUNT)] == ["target_leak"]


@pytest.mark.parametrize(
    ("name", "values"),
    [("patient_id", np.arange(N) // 4), ("animal", [f"cow {row // 4}" for row in range(N)])],
)
def test_a_repeated_identifier_suggests_groups_until_they_are_given(name, values):
    columns = {"y": AMOUNT, "x": NOISE["x0"], name: values}
    message = findings(columns)["repeated_identifier"]
    assert "600 rows have 150 distinct values" in message
    assert f"--groups '{name}'" in message
    assert findings(columns, roles={"groups": name}) == {}
    assert findings({"y": AMOUNT, "x": NOISE["x0"], "id": np.arange(N)}) == {}


def test_a_code_for_missing_is_pointed_out():
    assert "--na=-200" in findings({"y": AMOUNT, "x": np.where(COUNT, -200, CLASS)})["missing_code"]
    assert findings({"y": AMOUNT, "x": (NOISE["x0"] * 10).round().clip(-10)}) == {}


def test_the_largest_numbers_do_not_overflow():
    huge = np.tile([1e308, -1e308, 0], 10)
    assert "target_leak" in findings({"y": huge, "x": huge})
