"""`foldwise compare`: several named models, on the same folds."""

from typing import Annotated

from foldwise.cli import options, schemes
from foldwise.cli.options import option
from foldwise.cli.schemes import open_table
from foldwise.errors import InputError

Models = Annotated[
    list[str] | None,
    option("--model", "NAME", f"May be repeated; by default all of: {schemes.MODELS}."),
]


def compare(
    file: options.DataFile,
    target: options.Target,
    model: Models = None,
    scheme: schemes.Name = None,
    folds: options.Folds = None,
    fold_column: options.FoldColumn = None,
    groups: options.Groups = None,
    repeats: schemes.Repeats = None,
    test_size: schemes.TestSize = None,
    time: schemes.Time = None,
    time_format: schemes.TimeFormat = None,
    gap: schemes.Gap = None,
    window: schemes.Window = None,
    seed: options.Seed = 0,
    family: schemes.Family = None,
    metric: schemes.Metrics = None,
    weights: options.Weights = None,
    exposure: schemes.Exposure = None,
    drop: options.Drop = None,
    categorical: options.Categorical = None,
    missing: options.Missing = "impute",
    sheet: options.Sheet = None,
    na: options.Na = None,
    decimal: options.Decimal = None,
    jobs: options.Jobs = None,
    plot: options.Plot = None,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Compare linear, penalized and tree models on the same folds, with paired differences."""
    from foldwise.cli.models import NAMES, model_name
    from foldwise.cli.study import Study, findings_left_to_the_result
    from foldwise.validation import comparing

    names = [model_name(name) for listed in model or NAMES for name in listed.split(",")]
    if len(set(names)) < 2:
        raise InputError("A comparison needs two models. Add --model null, or use validate.")
    plan = schemes.Scheme(
        scheme, folds, fold_column, groups, repeats, test_size, time, time_format, gap, window, seed
    )
    table = open_table(file, [report], plot, sheet=sheet, na=na or (), decimal=decimal)
    roles = {"weights": weights, "exposure": exposure}
    coding = {"drop": drop or (), "categorical": categorical or (), "missing": missing}
    study = Study.of(table, target, plan, family, metric or (), roles, **coding)
    with findings_left_to_the_result():
        models = {name: study.model(name) for name in names}
        result = comparing.compare(models, **study.arguments(jobs))
    caption = (
        "Each model against the best, on the same folds. An interval that includes zero does not "
        "show that two models are equal, and none allows for the best having been picked."
    )
    study.deliver(result, f"Comparing models on {file.name}", caption, plot, report, json)
