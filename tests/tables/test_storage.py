import contextlib
import copy

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise import InputError
from foldwise.tables import as_table, build_design
from foldwise.tables.storage import dump_encoding, load_encoding

TABLE = as_table(pl.DataFrame({"x": [1.0, 2, 4, 8, 9], "a": list("uvwuv")}))
SAVED = dump_encoding(build_design(TABLE, "~ a * log(x) + ns(x, 2) + poly(x, 2)").encoding)


def paths(data, path=()):
    yield path
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from paths(data[key], (*path, key))


def edited(path, value):
    root = parent = [copy.deepcopy(SAVED)]
    *keys, last = (0, *path)
    for key in keys:
        parent = parent[key]
    parent[last] = value
    return root[0]


@pytest.mark.parametrize("expression", ["open('{}', 'w')", "__import__('os').mkdir('{}')"])
def test_an_expression_in_a_file_is_never_run(tmp_path, expression):
    data = edited(("variables", 1, "expression"), expression.format(tmp_path / "made"))
    with pytest.raises(InputError, match="encoding is not valid"):
        load_encoding(data)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("terms", 0, 0, "variable"), -1, "not there"),
        (("terms", 1, 0, "contrast"), True, "needs a factor"),
        (("variables", 0, "levels"), ["u", "u"], "not distinct"),
        (("variables", 1, "wavelet"), {}, "does not know"),
        (("variables", 2, "spline", "knots"), [3, 2, 1], "inside the range"),
        (("variables", 3, "polynomial", "start"), 10**400, "finite numbers"),
    ],
)
def test_a_damaged_field_is_named(path, value, message):
    with pytest.raises(InputError, match=message):
        load_encoding(edited(path, value))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text("xa+-(),`'1.~: ")
VALUES = SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(st.text(), SCALARS, max_size=2)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(list(paths(SAVED))), VALUES)
def test_any_edit_gives_a_working_encoding_or_an_input_error(path, value):
    with contextlib.suppress(InputError):
        encoding = load_encoding(edited(path, value))
        assert encoding.transform(TABLE)[0].shape == (5, len(encoding.feature_names))
