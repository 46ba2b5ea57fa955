import csv

import polars as pl

from foldwise.tables import write_csv


def test_text_is_never_a_formula_and_numbers_are_untouched(tmp_path, capsys):
    labels = ["=1+1", "@SUM(A1)", " +x", "-x", "-1.5", "a,b"]
    frame = pl.DataFrame({"=name": pl.Series(labels, dtype=pl.Categorical), "p": [-1 / 3] * 6})
    write_csv(frame, tmp_path / "out.csv")
    text = (tmp_path / "out.csv").read_text()
    first, second = zip(*csv.reader(text.splitlines()), strict=True)
    assert first == ("'=name", "'=1+1", "'@SUM(A1)", "' +x", "'-x", "-1.5", "a,b")
    assert float(second[1]) == -1 / 3
    write_csv(frame)
    assert capsys.readouterr().out == text
