import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from foldwise import InputError
from foldwise.tables import as_table, build_design, read_target
from foldwise.tables.storage import dump_encoding, load_encoding

R = json.loads((Path(__file__).parent / "reference/model_matrix.json").read_text())
TRAIN, NEW = as_table(pl.DataFrame(R["train"])), as_table(pl.DataFrame(R["new"]))


@pytest.mark.parametrize("case", R["cases"], ids=lambda case: case["formula"])
def test_a_formula_is_coded_as_r_codes_it_before_and_after_saving(case):
    design = build_design(TRAIN, case["formula"])
    np.testing.assert_allclose(design.X, case["train"], rtol=1e-8, atol=1e-10)
    assert design.encoding.term_of_column.tolist() == case["terms"]
    assert design.intercept == case["intercept"]
    if not re.search("relevel|'", case["formula"]):
        assert [re.sub(r"[][]", "", name) for name in design.encoding.feature_names] == [
            re.sub(r"(df = 1\))1", r"\1", name) for name in case["names"]
        ]
    loaded = load_encoding(json.loads(json.dumps(dump_encoding(design.encoding))))
    np.testing.assert_allclose(loaded.transform(NEW)[0], case["new"], rtol=1e-8, atol=1e-10)


def test_awkward_names_can_be_used_and_saved():
    names = ["net income", "CO(GT)", "alk.phos", "a`b\\", "TRUE"]
    table = as_table(pl.DataFrame({name: [1.0, 2.0, 4.0] for name in ["y", *names]}))
    design = build_design(table, r"Y ~ `Net Income` + CO(GT) + log2(alk.phos) + `a\`b\\` + `TRUE`")
    assert design.encoding.feature_names == [*names[:2], "log2(alk.phos)", *names[3:]]
    assert design.X[2].tolist() == [4, 4, 2, 4, 4]
    assert load_encoding(dump_encoding(design.encoding)) == design.encoding


def test_the_left_side_can_be_transformed_or_hold_several_targets():
    design = build_design(TRAIN, "Surv(log(z), k == 10) ~ x")
    np.testing.assert_allclose(design.targets[0], np.log(R["train"]["z"]))
    assert design.targets[1].tolist() == [k == 10 for k in R["train"]["k"]]
    values, _ = read_target(NEW, design.target_names[0])
    np.testing.assert_allclose(values, np.log(R["new"]["z"]))
    assert read_target(NEW, "net income") is None
    assert build_design(TRAIN, "~ x").targets == []


def test_a_gap_stays_a_gap_through_every_transform():
    table = as_table(pl.DataFrame({"y": range(6), "x": [1, None, 3, 4, 6, 9]}))
    design = build_design(table, "y ~ I(x^0) + ns(x, 2) + bs(x) + poly(x, 2) + I((x > 2) * 1)")
    assert np.isnan(design.X[1]).all()
    assert np.isfinite(np.delete(design.X, 1, axis=0)).all()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x +", "ends too soon"),
        ("y ~ x z", "unexpected 'z'"),
        ("y ~ x ~ z", "exactly one ~"),
        ("y ~ tide", "Did you mean 'tied'"),
        ("y ~ x + y", "is the target"),
        ("y ~ 1", "No column is left"),
        ("y ~ x + I(2)", "names no column"),
        ("y ~ x > 2", r"inside I\(\)"),
        ("y ~ log(tied)", r"log\(tied\) is not a finite number on row \d.*tied is 0"),
        ("y ~ I(log(-z) > 1)", "not a finite number"),
        ("y ~ log(a)", "'a' should hold numbers, but row 0 .* has 'north'"),
        ("y ~ x + offset(log(z))", "--exposure"),
        ("y ~ poly(k, 3)", "number of distinct values"),
        ("y ~ poly(x, 21)", "from 1 to 20"),
        ("y ~ ns(x, knots = c(1000))", "inside the range"),
        ("y ~ bs(x, df = 1e9)", "from 3 to 103"),
        ("y ~ bs(x, intercept = TRUE)", r"Write bs\(x, df, knots, degree\)"),
        ("y ~ relevel(a, ref = 'West ')", "Did you mean 'west'"),
        ("y ~ eval(x)", "cannot compute"),
        ("y ~ log(x, 2)", "1 unnamed argument"),
        ("y ~ " + "(" * 5000 + "x" + ")" * 5000, "nests more than 20"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_gets_its_cause(formula, message):
    with pytest.raises(InputError, match=message):
        build_design(TRAIN, formula)


def test_a_long_sum_is_not_a_deep_one():
    table = as_table(pl.DataFrame(np.eye(2, 1500)))
    formula = "column_0 ~ " + " + ".join(table.frame.columns[1:])
    assert build_design(table, formula).X.shape == (2, 1499)


@pytest.mark.parametrize("right", [".^9", "*".join(f"column_{j}" for j in range(1, 50))])
def test_a_formula_that_expands_too_far_is_refused(right):
    with pytest.raises(InputError, match=r"the limit is 10.*fewer interactions"):
        build_design(as_table(pl.DataFrame(np.eye(3, 50))), f"column_0 ~ {right}")
