import json

import pytest

from foldwise.cli.app import main

FOLDS = "lambda,fold1,fold2,fold3\n4,9,10,11\n2,4,5,6.5\n1,4,5.1,6\n0.5,5,6,7\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "curve.csv").write_text(FOLDS)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["read", "curve.csv", *arguments])
        return stop.value.code, *capsys.readouterr()

    return run


def test_text_and_json_render_one_reading(run):
    status, text, _ = run("--metric", "mse", "--explain")
    content = json.loads(run("--metric", "mse", "--json", "--at", "4")[1])
    assert status == 0
    assert (content["best"], content["one_se"], content["improves"]) == (1, 2, True)
    assert all(content[part] in text for part in ("summary", "level", "variability", "shape"))
    assert "SE = SD / sqrt(K)" in text
    assert content["explanation"]["deviation"] == pytest.approx([-1, 0, 1])


def test_plots_and_report(run, tmp_path):
    outputs = ["--plot", "a.png", "--plot-differences", "b.svg", "--report", "c.html"]
    assert run("--metric", "mse", "--fold-lines", *outputs)[0] == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in (tmp_path / "b.svg").read_text()
    page = (tmp_path / "c.html").read_text()
    assert page.index("is lowest at penalty 1") < page.index("<img")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--metric"),
        (["--metric", "mse", "--report", "curve.csv"], "would be overwritten"),
        (["--metric", "mse", "--plot", "curve.txt"], ".png"),
        (["--metric", "mse", "--at", "3"], "no penalty 3"),
        (["--metric", "mse", "--simpler", "bigger"], "'larger'"),
    ],
)
def test_bad_input_exits_with_status_2(run, tmp_path, arguments, message):
    status, text, error = run(*arguments)
    assert (status, text) == (2, "")
    assert message in error
    assert (tmp_path / "curve.csv").read_text() == FOLDS
