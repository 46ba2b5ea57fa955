"""`foldwise validate`: one named model, under any scheme."""

from typing import Annotated

from foldwise.cli import options, schemes
from foldwise.cli.options import option
from foldwise.cli.schemes import open_table

Model = Annotated[str, option("--model", "NAME", f"One of: {schemes.MODELS}.")]


def validate(
    file: options.DataFile,
    target: options.Target,
    model: Model = "linear",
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
    """Score one model on held-out rows, by k-fold, leave-one-out, time, double or other schemes."""
    from foldwise.cli.models import model_name
    from foldwise.cli.study import Study, findings_left_to_the_result
    from foldwise.validation.double import double_cv
    from foldwise.validation.single import cross_validate

    plan = schemes.Scheme(
        scheme, folds, fold_column, groups, repeats, test_size, time, time_format, gap, window, seed
    )
    table = open_table(file, [report], plot, sheet=sheet, na=na or (), decimal=decimal)
    roles = {"weights": weights, "exposure": exposure}
    coding = {"drop": drop or (), "categorical": categorical or (), "missing": missing}
    study = Study.of(table, target, plan, family, metric or (), roles, **coding)
    name, arguments = model_name(model), study.arguments(jobs)
    with findings_left_to_the_result():
        if plan.name == "double":
            is_least_squares = (name, study.family) == ("linear", "gaussian")
            estimator = None if is_least_squares else study.model(name)
            names = study.design.encoding.feature_names
            result: object = double_cv(estimator=estimator, feature_names=names, **arguments)
            caption = "Each half's criterion against its prediction from the other half."
        else:
            result = cross_validate(study.model(name), name=name, **arguments)
            caption = "Training scores that are much better than held-out ones show overfitting."
    study.deliver(result, f"Validating {name} on {file.name}", caption, plot, report, json)
