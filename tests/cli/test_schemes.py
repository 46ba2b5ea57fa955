import io
import json

import numpy as np
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline

from foldwise.cli.app import main

random = np.random.default_rng(0)
N = 48
dose, years = random.normal(size=N), random.uniform(0.5, 2, N)
TABLE = pl.DataFrame(
    {
        "dose": dose,
        "age": pl.Series(np.where(np.arange(N) % 7, random.normal(50, 9, N), np.nan)).fill_nan(
            None
        ),
        "score": 2 * dose + random.normal(size=N),
        "outcome": np.where((dose + random.normal(size=N)).argsort().argsort() < 16, "ill", "well"),
        "claims": random.poisson(2 * years),
        "years": years,
        "clinic": np.arange(N) % 4,
        "day": [f"{i % 12 + 1:02}/{12 - i % 12:02}/2024" for i in range(N)],
    }
)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command on the named columns, and gives its output, or its message if it fails."""
    monkeypatch.chdir(tmp_path)

    def run(command, columns, status=0):
        TABLE.select(columns.split()).write_csv("data.csv")
        name, *options = command.split()
        with pytest.raises(SystemExit) as stopped:
            main([name, "data.csv", *options])
        out, err = capsys.readouterr()
        assert stopped.value.code == status, err
        return err if status else json.loads(out) if "--json" in options else out

    return run


def test_gaps_are_filled_inside_each_training_fold(run):
    result = run("validate --target score --fold-column clinic --json", "dose age score clinic")
    model = make_pipeline(SimpleImputer(), LinearRegression())
    X, y, cv = TABLE["dose", "age"].to_numpy(), TABLE["score"], PredefinedSplit(TABLE["clinic"])
    expected = cross_val_score(model, X, y, cv=cv, scoring="neg_mean_squared_error")
    assert result["fold_scores"] == pytest.approx(-expected)


@pytest.mark.parametrize(
    ("options", "words", "n_splits"),
    [
        ("--scheme stratified --folds 3 --repeats 2", "repeated 2 times", 6),
        ("--scheme loo", "leave-one-out", N),
        ("--scheme loo --groups clinic", "4-fold", 4),
        ("--scheme holdout --test-size 12", "holding out 25%", 1),
        ("--scheme subsample --repeats 3", "3 random splits", 3),
        ("--time clinic --folds 2 --window 1", "sliding", 2),
    ],
)
def test_each_scheme(run, options, words, n_splits):
    result = run(f"validate --target score {options} --json", "dose score clinic")
    assert words in result["scheme"]
    assert len(result["fold_scores"]) == n_splits


def test_double_names_its_equations(run):
    result = run("validate --target score --scheme double --repeats 2 --json", "dose age score")
    assert result["equations"][0]["coefficients"]["dose"] == pytest.approx(2, abs=0.6)
    assert min(result["validity"]) > 0.7


def test_counts_with_an_exposure(run):
    options = "--family poisson --exposure years --model null --fold-column clinic --json"
    result = run(f"validate --target claims {options}", "dose claims years clinic")
    counts, test = TABLE["claims"].to_numpy(), np.arange(N) % 4 == 0
    y, mean = counts[test], years[test] * counts[~test].sum() / years[~test].sum()
    deviance = 2 * (y * np.log(np.maximum(y, 1) / mean) - y + mean)
    assert result["fold_scores"][0] == pytest.approx(deviance.mean())


@pytest.mark.parametrize("target", ["score", "outcome"])
def test_compare_runs_every_named_model(run, target):
    result = run(f"compare --target {target} --folds 2 --jobs 1 --json", f"dose age {target}")
    means = {name: scores["mean"] for name, scores in result["models"].items()}
    assert len(means) == 7
    assert None not in means.values()
    assert means["lasso"] < means["null"]


def test_plot_and_report(run, tmp_path):
    text = run(
        "validate --target outcome --metric auc,class --folds 3 --plot p.svg --report r.html",
        "dose outcome",
    )
    assert "misclassification rate" in text
    assert "AUC" in (tmp_path / "p.svg").read_text()
    assert "foldwise validate data.csv" in (tmp_path / "r.html").read_text()


def test_split_writes_balanced_labels_beside_the_data(run, tmp_path):
    result = run(
        "split --target outcome --folds 4 --output out.csv --plot p.svg --json", "dose outcome"
    )
    written = pl.read_csv(tmp_path / "out.csv")
    assert written.drop("fold").equals(TABLE["dose", "outcome"])
    assert written.filter(outcome="ill")["fold"].value_counts()["count"].to_list() == [4] * 4
    assert result["classes"] == {"ill": [4] * 4, "well": [8] * 4}


def test_split_leaves_the_cells_as_they_were_written(tmp_path, capsys):
    lines = ['"";code;cost;ok', "a;007;-1.200,50;yes", "b;010;NA;YES", "c;3;-;no", "d;4;2,0 €;T"]
    (tmp_path / "data.csv").write_text("\n".join(lines), encoding="utf-8")
    with pytest.raises(SystemExit):
        main(["split", str(tmp_path / "data.csv"), "--folds", "2"])
    assert [line.rpartition(";")[0] for line in capsys.readouterr().out.splitlines()] == lines


def test_split_by_written_dates(run):
    written = pl.read_csv(
        io.StringIO(run("split --time day --time-format %d/%m/%Y --folds 1 --gap 2", "dose day"))
    )
    months = written.group_by("fold").agg(pl.col("day").str.slice(3, 2).cast(int).unique().sort())
    assert dict(months.rows()) == {"train": [1, 2, 3, 4], None: [5, 6], "test": list(range(7, 13))}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("validate --target scor", "Did you mean 'score'"),
        ("validate --target score --model forrest", "Did you mean 'forest'"),
        ("validate --target score --gap 2", "--scheme time"),
        ("validate --target score --folds 99", "99 folds from 48 rows"),
        ("validate --target outcome --family poisson", "--family binomial"),
        ("validate --target score --family poisson", "must be 0 or more"),
        ("validate --target score --weights dose", "weight at line 3 of data.csv"),
        ("compare --target score --model lasso", "two models"),
        ("compare --target score --report data.csv", "would be overwritten"),
        ("split --name dose", "--name"),
    ],
)
def test_bad_input_is_one_message(run, command, message):
    assert message in run(command, "dose score outcome", status=2)
