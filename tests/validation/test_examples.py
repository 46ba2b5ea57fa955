import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("polynomial_overfitting.py", "lowest at degree 2"),
        ("leave_one_out_trap.py", "leave-one-out: error 100%, pooled AUC 0.00"),
        ("questionnaire.py", "Over 100 random splits"),
    ],
)
def test_example_runs(script, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / script))
    assert expected in capsys.readouterr().out
