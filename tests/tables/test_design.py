import numpy as np
import polars as pl
import pytest

import foldwise as fw
from foldwise import InputError
from foldwise.tables import as_table, build_design, find_leaks, limits

FRAME = pl.DataFrame(
    {
        "y": [1.0, None, 3.0, 4.0, 5.0],
        "age": [30, 40, None, 50, 60],
        "area": ["b", "only here", "A", "C", None],
        "sex": ["M", "F", "F", "M", "M"],
        "years": [1.0, None, 0.5, 1.0, 2.0],
    }
)


def test_columns_rows_and_notes():
    design = build_design(as_table(FRAME), "Y", roles={"exposure": "Years"})
    names = ["age", "area[A]", "area[b]", "area[C]", "area[(missing)]", "sex[M]"]
    assert design.encoding.feature_names == names
    assert design.encoding.term_of_column.tolist() == [0, 1, 1, 1, 1, 2]
    expected = [
        [30, 0, 1, 0, 0, 1],
        [np.nan, 1, 0, 0, 0, 0],
        [50, 0, 0, 1, 0, 1],
        [60, 0, 0, 0, 1, 1],
    ]
    np.testing.assert_array_equal(design.X, expected)
    assert design.rows.tolist() == [0, 2, 3, 4]
    assert design.roles["exposure"].tolist() == [1, 0.5, 1, 2]
    assert design.place(1) == "row 2 (counting from 0)"
    assert design.notes == [
        "Dropped 1 row with no target.",
        "Used 4 rows and 3 predictors, coded as 6 columns: age, area (4 levels), sex (2 levels).",
        "Missing numbers take the training mean: age (1).",
        "Missing categories form a level of their own: area (1).",
    ]


def test_incomplete_rows_can_be_dropped_instead():
    design = build_design(as_table(FRAME), "y", missing="drop", drop=["area"])
    assert design.rows.tolist() == [0, 3, 4]
    assert "Dropped 1 row with a missing value." in design.notes


def test_numeric_codes_can_be_categories():
    table = as_table(pl.DataFrame({"y": [1, 2, 1], "zone": [10.0, 2.0, 33.0]}))
    design = build_design(table, "y", categorical=["zone", "y"])
    assert design.encoding.feature_names == ["zone[2]", "zone[10]", "zone[33]"]
    assert design.targets[0].tolist() == ["1", "2", "1"]


def test_identifiers_and_dates_are_left_out_unless_asked_for():
    rows = np.arange(40)
    columns = {
        "y": rows % 7,
        "paid": rows * 3,
        "region_id": rows % 3,
        "PatientID": rows // 2,
        "name": [f"person {row}" for row in rows],
        "ticket": [f"A/5 {row}" if row % 4 == 0 else str(row) for row in rows],
        "start": [f"{row % 3 + 1}/8/1997" for row in rows],
        "seen": [f"{row % 3 + 1} Mar 2020 10:30" for row in rows],
        "country": ["NZ"] * 40,
    }
    table = as_table(pl.DataFrame(columns))
    design = build_design(table, "y")
    assert design.encoding.feature_names == ["paid", "region_id"]
    assert design.notes[1:] == [
        "Left out as identifiers: PatientID, name, ticket.",
        "Left out as dates or times: start, seen.",
        "Left out as constant: country.",
    ]
    assert "start" in build_design(table, "y", categorical=["start"]).encoding.columns
    assert "PatientID" in build_design(table, "y ~ . + PatientID").encoding.columns


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME, {"drop": ["aeg"]}, "Did you mean 'age'"),
        (FRAME, {"roles": {"weights": "age"}}, "gives the weights, but has no value on row 2"),
        (FRAME, {"roles": {"weights": "sex"}}, "'sex' should hold numbers"),
        (FRAME.select("y"), {}, "No column is left"),
        (FRAME.with_columns(y=None), {}, "no rows after dropping those with no target"),
        (FRAME.with_columns(age=np.inf), {}, "'age' is infinite on row 0"),
        (FRAME.with_columns(y=pl.Series(["1", "2", "x", "4", "5"])), {}, "row 2 .* has 'x'"),
    ],
)
def test_bad_choices_get_their_cause(frame, options, message):
    with pytest.raises(InputError, match=message):
        build_design(as_table(frame), "y", **options)


def test_sizes_past_the_limits_are_refused(monkeypatch):
    rows = np.arange(30_003)
    table = as_table(pl.DataFrame({"y": rows, "a": rows // 3, "b": rows % 400, "c": rows % 401}))
    with pytest.raises(InputError, match=r"'a' has 10,001 levels.*10,000.*--drop"):
        build_design(table, "y", categorical=["a"])
    with pytest.raises(InputError, match=r"expands to 160,400 columns.*100,000"):
        build_design(table, "y ~ factor(b):factor(c)")
    monkeypatch.setattr(limits, "max_design_bytes", lambda: 1e8)
    with pytest.raises(InputError, match=r"30,003 rows and 802 columns needs 0.2 GB.*'c'"):
        build_design(table, "y", categorical=["b", "c"])


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_changing_held_out_rows_leaves_their_folds_model_alone(l1_ratio):
    rng = np.random.default_rng(0)
    x, area, sex = rng.normal(size=90), rng.choice(list("ABC"), 90), rng.choice(list("FM"), 90)
    y = x + (area == "B") + (sex == "M") + rng.normal(size=90)
    x[::7] = np.nan
    frame = pl.DataFrame({"y": y, "x": x, "area": area, "sex": sex})
    others = {"y": [9.0, -9.0], "x": [1e3, None], "area": ["new", None], "sex": [None, "F"]}
    folds = np.arange(90) // 30
    before, after = (
        fw.cv_glm(one, "y", folds=folds, lambdas=[0.1, 0.05], l1_ratio=l1_ratio, tol=1e-10)
        for one in (frame, pl.concat([pl.DataFrame(others), frame[2:]]))
    )
    np.testing.assert_allclose(after.out_of_fold(0.05)[2:30], before.out_of_fold(0.05)[2:30], 1e-6)
    assert not np.allclose(after.out_of_fold(0.05)[30:], before.out_of_fold(0.05)[30:])


def test_long_text_columns_are_screened_like_short_ones():
    rows = pl.int_range(100_000, eager=True)
    text = {"name": rows, "kind": rows % 2, "site": rows * 0}
    frame = pl.DataFrame({name: "n" + codes.cast(pl.String) for name, codes in text.items()})
    design = build_design(as_table(frame))
    assert design.left_out == {"name": "identifiers", "site": "constant"}
    assert find_leaks(design) == []


def test_levels_that_differ_only_in_case_are_kept_apart_with_a_note():
    design = build_design(as_table(pl.DataFrame({"use": ["Home", "HOME", "work", "Home"]})))
    assert design.X.shape[1] == 3
    assert "nearly alike: use ('Home', 'HOME')" in design.notes[-1]
