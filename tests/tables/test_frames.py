import subprocess
import sys
import tracemalloc
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from foldwise import InputError
from foldwise.tables import as_table, build_design


def test_every_pandas_dtype():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3], dtype="Int64"),
            1.5: pd.array([0.5, 1.5, None], dtype="Float32"),
            ("a", "b"): np.array([1, 2, 3], dtype=">f8"),
            "flag": pd.array([True, None, False], dtype="boolean"),
            "size": pd.Categorical(["small", "large", "small"], ["tiny", "small", "large"]),
            "code": pd.Categorical([10, 2, 10]),
            "text": pd.array(["b", "a", "b"], dtype="string[pyarrow]"),
            "objects": [Decimal("1.5"), None, 2],
            "arrow": pd.array([4, None, 6], dtype="int32[pyarrow]"),
            "when": pd.to_datetime(["2020-01-01", None, "2021-01-01"], utc=True),
            "wait": pd.to_timedelta([1, 2, None], unit="D"),
            "nothing": [None] * 3,
        },
        index=[7, 7, 2],
    )
    before = frame.copy()
    design = build_design(as_table(frame))
    expected = {
        "0": [1, np.nan, 3],
        "1.5": [0.5, 1.5, np.nan],
        "('a', 'b')": [1, 2, 3],
        "flag[TRUE]": [1, 0, 0],
        "flag[(missing)]": [0, 1, 0],
        "size[large]": [0, 1, 0],
        "code[10]": [1, 0, 1],
        "text[b]": [1, 0, 1],
        "objects": [1.5, np.nan, 2],
        "arrow": [4, np.nan, 6],
    }
    assert design.encoding.feature_names == list(expected)
    np.testing.assert_array_equal(design.X.T, list(expected.values()))
    assert list(design.left_out) == ["when", "wait", "nothing"]
    pd.testing.assert_frame_equal(frame, before)


def test_pandas_works_without_pyarrow_and_polars_without_either():
    script = """
import sys
class NoArrow:
    def find_spec(self, name, *_):
        if name == "pyarrow":
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, NoArrow())
import polars as pl
from foldwise.tables import as_table, build_design
data = {"y": [1, 2, 3], "a": ["u", None, "v"], "n": [1, None, 2]}
assert build_design(as_table(pl.DataFrame(data)), "y ~ a * n").X.shape == (3, 5)
assert "pandas" not in sys.modules
import pandas as pd
frame = pd.DataFrame(data)
for one in (frame, frame.convert_dtypes(), frame.astype({"a": "category"})):
    assert build_design(as_table(one), "y ~ a * n").X.shape == (3, 5)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_digits_stored_as_text_are_codes_but_a_stray_word_is_still_an_error():
    frame = pd.DataFrame({"zone": ["1", "2", "3", "1"], "power": ["130", "?", "95", "88"]})
    names = build_design(as_table(frame)).encoding.feature_names
    assert names == ["zone[1]", "zone[2]", "zone[3]", "power"]
    with pytest.raises(InputError, match=r"row 1 \(counting from 0\) has 'high'"):
        build_design(as_table(frame.replace("?", "high")))


@pytest.mark.parametrize("library", [pd, pl])
def test_numbers_are_copied_once_even_when_rows_are_dropped(library):
    columns = np.random.default_rng(0).normal(size=(20, 50_000))
    columns[0, ::100] = np.nan
    frame = library.DataFrame({f"x{j}": column for j, column in enumerate(columns)})
    tracemalloc.start()
    table = as_table(frame)
    design = build_design(table, "x0")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(table.frame["x5"].to_numpy(), frame["x5"].to_numpy())
    assert peak < 1.3 * design.X.nbytes
    assert design.X.flags.c_contiguous
    np.testing.assert_array_equal(design.X, columns[1:, ~np.isnan(columns[0])].T)


def test_names_that_collide_as_text_are_refused():
    with pytest.raises(InputError, match="2 columns are named '1'"):
        as_table(pd.DataFrame({1: [1], "1": [2]}))


def test_names_are_never_patterns():
    frame = pl.DataFrame({"*": [1, 2, 3], "^a.*$": ["u", "NA", "v"], "": [0.5, 1, 2]}, strict=False)
    names = build_design(as_table(frame), "*").encoding.feature_names
    assert names == ["^a.*$[v]", "^a.*$[(missing)]", ""]


def test_columns_of_other_things_are_left_out_or_refused():
    days = pd.array([date(2020, 1, 1), None], dtype="date32[pyarrow]")
    design = build_design(as_table(pd.DataFrame({"x": [1, 2], "day": days})))
    assert design.left_out == {"day": "dates or times"}
    table = as_table(pl.DataFrame({"x": [1, 2], "tags": [[1], [2]]}))
    assert build_design(table).left_out == {"tags": "neither numbers nor text"}
    assert build_design(table, "x ~ factor(tags)").X.tolist() == [[0], [1]]
    with pytest.raises(InputError, match="holds List values"):
        build_design(table, "x ~ tags")
