import json
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import foldwise as fw
from foldwise.cli.app import main
from foldwise.streaming import digest, parquet, source
from foldwise.tables import limits

POISSON = {"family": "poisson", "exposure": "years", "folds": "fold", "tol": 1e-10, "lambdas": 6}


@pytest.fixture(scope="module")
def folder(policies, write_parts):
    return write_parts(policies)


@pytest.mark.parametrize("missing", ["impute", "drop"])
def test_levels_and_gaps_are_as_in_memory(policies, folder, assert_same, monkeypatch, missing):
    monkeypatch.setattr(digest, "SAMPLE_ROWS", 100)
    monkeypatch.setattr(digest, "MOST_LABELS", 20)
    monkeypatch.setattr(source, "BLOCK_VALUES", 2**13)
    options = POISSON | {"categorical": ["band"], "missing": missing}
    fit, expected = (fw.cv_glm(data, "claims", **options) for data in (str(folder), policies))
    assert_same(fit, expected)
    assert "cover[full]" in fit.feature_names
    assert (fit.rows == expected.rows).all()
    assert (fit.fold_ids == expected.fold_ids).all()
    assert f"Dropped {len(policies) - fit.n_rows} rows" in fit.notes[0]
    assert "Left out as identifiers: policy_id." in fit.notes


def test_a_dask_frame_with_a_formula(policies, folder, assert_same):
    formula = "claims ~ bs(value, df=4) + age * factor(band) + region"
    fit = fw.cv_glm(dd.read_parquet(folder), formula, **POISSON)
    assert_same(fit, fw.cv_glm(policies, formula, **POISSON))


def test_columns_given_as_series_do_not_also_predict(policies, write_parts, assert_same):
    complete = policies.dropna(subset="claims").drop(columns="fold")
    order = pd.CategoricalDtype(["west", "north", "east"])
    complete = complete.astype({"region": order})
    lazy = dd.from_pandas(complete, npartitions=3)
    fit = fw.cv_glm(lazy, lazy["claims"], weights=lazy["years"], offset=lazy["value"] / 500)
    options = {"weights": "years", "offset": complete["value"] / 500, "folds": fit.fold_ids}
    assert_same(fit, fw.cv_glm(complete, "claims", **options))
    assert "claims" not in fw.cv_glm(write_parts(complete), complete["claims"]).feature_names


def test_dask_frames_serve_as_weights_and_as_new_data(policies):
    frame = policies[["value", "years", "band"]]
    lazy = dd.from_pandas(frame, npartitions=3)
    fit = fw.cv_glm(lazy[["years", "band"]], lazy["value"], weights=lazy[["years"]], lambdas=[0])
    X, roots = (
        np.c_[np.ones(len(frame)), frame[["years", "band"]]],
        frame["years"].to_numpy() ** 0.5,
    )
    coef = np.linalg.lstsq(X * roots[:, None], frame["value"] * roots)[0]
    assert_allclose(fit.predict(lazy), X @ coef, rtol=1e-6)
    assert str(fit.score(lazy, lazy["value"])) == str(fit.score(frame, "value"))
    with pytest.raises(fw.InputError, match="weights has 3 columns"):
        fw.cv_glm(lazy, "value", weights=lazy)


def test_classes_that_some_partitions_lack(policies, write_parts, assert_same):
    frame = policies[["region", "value", "band", "fold"]]
    options = {"folds": "fold", "lambdas": 3, "tol": 1e-10}
    fit = fw.cv_glm(write_parts(frame), "region", **options)
    assert fit.classes == ["east", "north", "west"]
    assert_same(fit, fw.cv_glm(frame, "region", **options))


def test_folder_names_are_columns(policies, tmp_path):
    policies[["claims", "value", "cover"]].to_parquet(tmp_path, partition_cols=["cover"])
    assert fw.cv_glm(tmp_path, "claims").feature_names == ["value", "cover[full]"]


def test_gaussian_reads_the_predictors_twice(folder, monkeypatch):
    reads, blocks = [], parquet.Parquet.blocks
    monkeypatch.setattr(
        parquet.Parquet, "blocks", lambda self, names: reads.append(names) or blocks(self, names)
    )
    str(fw.cv_glm(folder, "claims"))
    assert sum("value" in names for names in reads) == 2


def test_parquet_streams_without_dask_pandas_or_pyarrow(folder):
    script = (
        "import sys; sys.modules.update(dask=None, distributed=None, pandas=None, pyarrow=None);"
        "import foldwise as fw; print(fw.cv_glm(sys.argv[1], 'claims').n_rows)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True) == "2699\n"


def test_errors_name_the_file_and_its_row(policies, write_parts, tmp_path):
    for column, value in (("claims", -1), ("value", np.inf), ("years", np.nan)):
        frame = policies.copy()
        frame.loc[1500, column] = value
        with pytest.raises(fw.InputError, match=r"row 301 of parts\d+.part\.12\.parquet"):
            fw.cv_glm(write_parts(frame), "claims", **POISSON)
    with pytest.raises(fw.InputError, match="holds no Parquet files"):
        fw.cv_glm(tmp_path, "claims")
    with pytest.raises(fw.InputError, match="no such file"):
        fw.cv_glm(tmp_path / "absent.parquet", "claims")
    policies[:0].to_parquet(tmp_path / "a.parquet")
    with pytest.raises(fw.InputError, match="no rows"):
        fw.cv_glm(tmp_path, "claims")
    policies.drop(columns="age").to_parquet(tmp_path / "b.parquet")
    with pytest.raises(fw.InputError, match=r"Only one of .* has age"):
        fw.cv_glm(tmp_path, "claims")
    (tmp_path / "b.parquet").write_bytes((tmp_path / "b.parquet").read_bytes()[:-99])
    with pytest.raises(fw.InputError, match=r"Cannot read .*b\.parquet"):
        fw.cv_glm(tmp_path, "claims")


def test_the_command_streams_a_file_too_large_for_memory(policies, tmp_path, monkeypatch, capsys):
    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed.out + printed.err

    monkeypatch.chdir(tmp_path)
    policies.to_parquet("all.parquet")
    fit = "fit all.parquet --target claims --family poisson --fold-column fold --lambdas 9"
    expected = json.loads(run(f"{fit} --json"))
    assert "Streamed" not in str(expected["notes"])
    with monkeypatch.context() as small:
        small.setattr(limits, "max_design_bytes", lambda: 500_000)
        assert_allclose(json.loads(run(f"{fit} --json"))["mean"], expected["mean"], rtol=1e-4)
        printed = run(f"{fit} --plot curve.png --save model.json --report report.html")
    assert "Streamed 2,699 rows" in printed
    assert "the rows were streamed" in (tmp_path / "report.html").read_text(encoding="utf-8")
    run("predict model.json all.parquet --output predictions.csv")
    predicted = pl.read_csv("predictions.csv")["prediction"].to_numpy()
    assert predicted[policies["claims"].notna()].mean() == pytest.approx(
        policies["claims"].mean(), rel=1e-3
    )
    assert "is an input" in run("fit . --target claims --save all.parquet", status=2)
