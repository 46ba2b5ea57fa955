import pytest

from foldwise import InputError
from foldwise.files import check_outputs, replacing


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), InputError)],
)
def test_a_write_that_stops_leaves_the_earlier_file_and_nothing_else(tmp_path, fault, raised):
    (path := tmp_path / "model.json").write_text("earlier")
    with pytest.raises(raised), replacing(path) as scratch:
        scratch.write_text("half")
        raise fault
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_known_under_another_name(tmp_path, link):
    (data := tmp_path / "data.csv").touch()
    getattr(alias := tmp_path / "alias.csv", link)(data)
    with pytest.raises(InputError, match="would be overwritten"):
        check_outputs([alias], [data])
