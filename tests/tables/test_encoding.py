import numpy as np
import polars as pl
import pytest

from foldwise import InputError
from foldwise.tables import Encoding, as_table, build_design, read_table
from foldwise.tables.syntax import Column
from foldwise.tables.variables import Factor, learn_levels, sort_levels


def encoding_of(**columns):
    return build_design(as_table(pl.DataFrame(columns))).encoding


def transform(encoding, **columns):
    return encoding.transform(as_table(pl.DataFrame(columns)))


def test_columns_match_by_name_and_unseen_levels_have_no_effect():
    encoding = encoding_of(age=[1, 2, 3], area=["A", "B", "C"])
    X, notes = transform(encoding, extra=[0] * 4, AREA=["C", "Z", "A", "Z"], age=[4, 5, None, 7])
    expected = [[4, 0, 0, 1], [5, 0, 0, 0], [np.nan, 1, 0, 0], [7, 0, 0, 0]]
    np.testing.assert_array_equal(X, expected)
    assert notes == [
        "Missing numbers take the training mean: age (1).",
        "area: 2 rows with a level not seen in training, scored with no effect: 'Z'.",
    ]


@pytest.mark.parametrize(
    ("levels", "cell", "level"),
    [
        (["01", "1", "A1"], "01", "01"),
        (["01", "02", "A1"], "2", "02"),
        (["1", "2", "3"], "2.0", "2"),
        (["F", "M", "T"], "T", "T"),
        (["No", "Unsure", "Yes"], "YES", "Yes"),
        (["No", "Unsure", "Yes"], "true", "Yes"),
        (["aa", "Aa", "AA"], "Aa", "Aa"),
        (["Bern", "Köln", "Ulm"], "Ko\N{COMBINING DIAERESIS}ln", "Köln"),
        (["a", "b", "c", None], "", "(missing)"),
    ],
)
def test_a_level_is_found_however_the_new_file_types_it(tmp_path, levels, cell, level):
    encoding = encoding_of(x=pl.Series(levels, dtype=pl.Categorical))
    (tmp_path / "new.csv").write_text(f"other,x\n1,{cell}\n", encoding="utf-8")
    X, notes = encoding.transform(read_table(tmp_path / "new.csv"))
    assert [encoding.feature_names[j] for j in np.flatnonzero(X)] == [f"x[{level}]"]
    assert notes == []


def test_numbers_may_come_as_text_or_be_all_missing():
    encoding = encoding_of(x=[1.5, 2.5])
    assert transform(encoding, x=["7", "08"])[0].tolist() == [[7], [8]]
    assert np.isnan(transform(encoding, x=[None, None])[0]).all()
    assert transform(encoding, x=[])[0].shape == (0, 1)
    with pytest.raises(InputError, match=r"row 1 .* has 'seven'"):
        transform(encoding, x=["7", "seven"])


def test_what_cannot_be_matched_is_an_error():
    with pytest.raises(InputError, match="lacks: 'a', 'b'"):
        transform(encoding_of(a=[1, 2], b=[1, 2]), c=[1])
    with pytest.raises(InputError, match="needs both 't' and 'T'"):
        transform(encoding_of(t=[1, 2], T=[1, 2]), T=[1])
    with pytest.raises(InputError, match="several levels"):
        transform(encoding_of(x=pl.Series(["1.1", "1.10"], dtype=pl.Categorical)), x=[1.1])


def test_a_table_in_parts_gives_the_same_encoding_and_matrix():
    area = pl.Series("area", np.random.default_rng(0).choice(list("abcd"), 40_000)).sort()
    whole = build_design(as_table(area.to_frame()))
    parts = [area[:7000], area[7000:]]
    levels = sort_levels(level for part in parts for level in learn_levels("area", part))
    encoding = Encoding.of_main_effects([Factor("area", Column("area"), levels)])
    assert encoding == whole.encoding
    X = np.vstack([encoding.transform(as_table(part.to_frame()))[0] for part in parts])
    np.testing.assert_array_equal(X, area.to_numpy()[:, None] == np.array(list("abcd")))
    np.testing.assert_array_equal(X, whole.X)


def test_an_unseen_level_that_stands_with_the_reference_says_so():
    encoding = build_design(as_table(pl.DataFrame({"sex": ["F", "M", "F"]}))).encoding
    X, notes = encoding.transform(as_table(pl.DataFrame({"sex": ["X", "M"]})))
    assert X.tolist() == [[0], [1]]
    assert "like the reference sex[F]" in notes[0]
