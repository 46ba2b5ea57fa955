import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import foldwise as fw
from foldwise.cli.app import main

DIABETES = Path(__file__).parents[2] / "examples" / "diabetes.csv"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split() if isinstance(line, str) else line)
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


@pytest.fixture
def table(tmp_path):
    frame = pl.read_csv(DIABETES, infer_schema_length=None).select(
        "age",
        "bmi",
        sex=pl.col("sex").replace_strict({1: "f", 2: "m"}),
        years=pl.col("bp") / 100,
        y="progression",
        state=(pl.col("glu") // 15 % 3).cast(int).replace_strict({0: "=a", 1: "b", 2: "c"}),
    )
    frame.write_csv(tmp_path / "data.csv")
    return frame


def test_json_is_strict_and_has_the_promised_keys(run, table):
    result = json.loads(run("fit data.csv --target Y --json --explain").out, parse_constant=1)
    fit = fw.cv_glm(table, "y")
    assert (result["n_rows"], result["family"], result["metric"]) == (442, "gaussian", "mse")
    assert result["higher_is_better"] is False
    assert_allclose([result["mean"], result["se"]], [fit.curve.mean, fit.curve.se])
    assert_allclose([result["lambda_min"], result["lambda_1se"]], [fit.lambda_min, fit.lambda_1se])
    assert_allclose(result["coefficients"]["1se"]["bmi"], fit.coef("1se")[1])
    assert {"lambdas", "regions", "findings", "explanation"} <= result.keys()


@pytest.mark.parametrize(
    ("flags", "y", "options"),
    [
        (
            "--target sex --metric auc --folds 4 --seed 2",
            "sex",
            {"metric": "auc", "folds": 4, "seed": 2},
        ),
        ("--target state --grouped", "state", {"family": fw.Multinomial(grouped=True)}),
        (
            "--target y --power 1.5 --exposure years",
            "y",
            {"family": fw.Tweedie(1.5), "exposure": "years"},
        ),
        (
            "--target y --theta 2 --weights age",
            "y",
            {"family": fw.NegativeBinomial(2), "weights": "age"},
        ),
        ("--target y --target bmi --family mgaussian", ["y", "bmi"], {"family": "mgaussian"}),
        (
            "--time y --event state --event-value B --strata sex --ties breslow",
            ["y", "state"],
            {"family": fw.Cox("breslow"), "event_value": "b", "strata": "sex"},
        ),
        (
            "--formula y~age*sex --l1-ratio 0,0.5 --fold-column state --no-intercept",
            "y~age*sex",
            {"l1_ratio": [0, 0.5], "folds": "state", "intercept": False},
        ),
        (
            "--target y --relax --upper bmi=2 --lower 0 --penalty-factor age=inf --drop sex",
            "y",
            {"relax": True, "upper": {"bmi": 2}, "lower": 0, "drop": ["sex", "age"]},
        ),
        (
            "--target y --column-groups age,bmi --repeats 2 --no-standardize",
            "y",
            {"column_groups": {"age": 1, "bmi": 1}, "repeats": 2, "standardize": False},
        ),
    ],
)
def test_options_reach_the_model(run, table, flags, y, options):
    result = json.loads(run(f"fit data.csv --json --lambdas 0.5,0.02 --tol 1e-9 {flags}").out)
    expected = fw.cv_glm(table, y, lambdas=[0.5, 0.02], tol=1e-9, **options)
    assert_allclose(result["mean"], expected.curve.mean, rtol=1e-6)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target bmj", "Did you mean 'bmi'"),
        ("", "--target"),
        ("--target y --folds 999", "999"),
        ("--target y --folds many", "whole number"),
        ("--target y --family negative-binomial", "needs --theta"),
        ("--target y --family gamma --theta 1", "belongs to"),
        ("--target y --alpha 1", "--l1-ratio"),
        ("--time y", "both --time and --event"),
        ("--target y --lower bmi=x", "takes numbers"),
        ("--target y --save data.csv", "overwritten"),
        ("--target y --plot curve.txt", ".png"),
    ],
)
def test_bad_input_gives_one_message(run, table, flags, message):
    printed = run(f"fit data.csv {flags}", status=2)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err


def test_predict_keeps_the_order_and_scores_the_rows_with_a_target(run, table):
    run("fit data.csv --target y --family poisson --exposure years --na -9 --save model.json")
    new = table[:20].reverse().with_columns(y=pl.when(pl.col("age") > 40).then("y").otherwise(-9))
    new.select(reversed(new.columns)).write_csv("new.csv")
    printed = run("predict model.json new.csv --at 1se --keep age")
    written = pl.read_csv(io.StringIO(printed.out))
    fit = fw.cv_glm(table, "y", family="poisson", exposure="years")
    assert_allclose(written["prediction"], fit.predict(new, "1se"))
    assert written["age"].equals(new["age"])
    assert str(fit.score(new.filter(pl.col("y") > 0), at="1se")) in printed.err

    new.drop("years").write_csv("bare.csv")
    assert "exposure" in run("predict model.json bare.csv", status=2).err
    run("predict model.json bare.csv --exposure 1 --output rates.csv")
    assert_allclose(pl.read_csv("rates.csv")["prediction"], fit.predict(new, exposure=1))


def test_classes_are_written_safely_and_unseen_levels_counted(run, table):
    run("fit data.csv --target state --lambdas 0.1,0.01 --save model.json")
    table.drop("state").with_columns(sex=pl.lit("x")).write_csv("new.csv")
    printed = run("predict model.json new.csv")
    written = pl.read_csv(io.StringIO(printed.out))
    assert set(written["prediction"]) <= {"'=a", "b", "c"}
    assert_allclose(written.drop("prediction").sum_horizontal(), 1)
    assert "442" in printed.err


def test_survival_probabilities(run, table):
    run("fit data.csv --time y --event sex --event-value m --lambdas 0.1,0.01 --save model.json")
    written = pl.read_csv(io.StringIO(run("predict model.json data.csv --times 100,200").out))
    hazard = -np.log(written["survival_100"]) / written["prediction"]
    assert_allclose(hazard, hazard[0])
    assert (written["survival_200"] < written["survival_100"]).all()


def test_plots_and_the_report_are_written(run, table):
    line = "fit data.csv --target y --lambdas 5 --folds approximate-loo --report r.html"
    run(f"{line} --plot a.png --plot-path b.svg --plot-criteria c.pdf")
    starts = [Path(name).read_bytes()[:4] for name in ("a.png", "b.svg", "c.pdf")]
    assert starts == [b"\x89PNG", b"<?xm", b"%PDF"]
    assert f"foldwise {line}" in Path("r.html").read_text(encoding="utf-8")


def test_names_cannot_drive_the_terminal(run, table):
    table.rename({"bmi": "[red]\x1b[31m$x$"}).write_csv("odd.csv")
    assert "[red]\\x1b[31m$x$" in run("fit odd.csv --target y").out


def test_help_loads_no_numerical_library():
    code = "import sys, foldwise.cli.app; assert not {'numpy', 'rich'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_closed_pipe_is_quiet(run, table):
    run("fit data.csv --target y --save model.json")
    code = "from foldwise.cli.app import main; main()"
    command = [sys.executable, "-c", code, "predict", "model.json", "data.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Broken" not in process.stderr.read()


def test_a_file_on_standard_input_is_an_input_too(table, tmp_path):
    program = [sys.executable, "-c", "from foldwise.cli.app import main; main()"]
    before = (path := tmp_path / "data.csv").read_bytes()
    with path.open() as file:
        done = subprocess.run([*program, "split", "-", "--output", path], stdin=file, check=False)
    assert (done.returncode, path.read_bytes()) == (2, before)


def test_a_full_disk_behind_standard_output_is_one_message(run, table, monkeypatch):
    class Full(io.StringIO):
        def write(self, _):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(sys, "stdout", Full())
    assert "No space left" in run("fit data.csv --target y", status=1).err
