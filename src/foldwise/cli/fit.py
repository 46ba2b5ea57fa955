"""`foldwise fit`: from a table to a cross-validated penalized model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foldwise.cli import model_options as model
from foldwise.cli import options, output
from foldwise.cli.options import option
from foldwise.cli.source import Scheduler, is_to_stream

if TYPE_CHECKING:
    from foldwise.api import CrossValidatedGLM
    from foldwise.display import Block

PathPlot = Annotated[Path | None, option("--plot-path", "FILE", "Draw the coefficient path.")]
Criteria = Annotated[
    Path | None, option("--plot-criteria", "FILE", "Draw AIC and BIC beside the curve.")
]
Save = Annotated[Path | None, option("--save", "FILE", "Save the model, for foldwise predict.")]
Alpha = Annotated[str | None, typer.Option("--alpha", hidden=True)]


def fit(
    context: typer.Context,
    file: options.DataFile,
    *,
    target: model.Targets = None,
    formula: model.Formula = None,
    family: model.Family = None,
    l1_ratio: model.L1Ratio = None,
    metric: options.Metric = None,
    folds: model.Folds = None,
    fold_column: options.FoldColumn = None,
    groups: options.Groups = None,
    repeats: options.Repeats = 1,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    path_plot: PathPlot = None,
    criteria_plot: Criteria = None,
    report: options.Report = None,
    save: Save = None,
    explain: options.Explain = False,
    json: options.Json = False,
    coding: options.Coding,
    reading: options.Reading,
    weights: options.Weights = None,
    exposure: model.Exposure = None,
    offset: model.Offset = None,
    trials: model.Trials = None,
    power: model.Power = None,
    theta: model.Theta = None,
    grouped: model.Grouped = False,
    standardize_response: model.StandardizeResponse = False,
    time: model.Time = None,
    event: model.Event = None,
    event_value: model.EventValue = None,
    start: model.Start = None,
    strata: model.Strata = None,
    ties: model.Ties = None,
    lambdas: model.Lambdas = None,
    relax: model.Relax = False,
    penalty_factor: model.PenaltyFactor = None,
    lower: model.Lower = None,
    upper: model.Upper = None,
    column_groups: model.ColumnGroups = None,
    max_predictors: model.MaxPredictors = None,
    standardize: model.Standardize = True,
    intercept: model.Intercept = True,
    tol: model.Tol = None,
    jobs: options.Jobs = None,
    scheduler: Scheduler = None,
    alpha: Alpha = None,
) -> None:
    """Fit a lasso, ridge or elastic-net model, cross-validate it, and read its curve."""
    from foldwise.api import cv_glm
    from foldwise.api.dataset import APPROXIMATE
    from foldwise.errors import InputError

    if alpha is not None:
        raise InputError("glmnet's alpha is --l1-ratio here, and scikit-learn's is --lambdas.")
    plots = (plot, path_plot, criteria_plot)
    output.check_files([file], [report, save], plots)
    response = model.parse_response(target or [], formula, start, time, event)
    is_approximate = folds == APPROXIMATE and fold_column is None
    scheme = folds if is_approximate else options.parse_folds(folds, fold_column)
    chosen_family = model.parse_family(
        family or ("cox" if event else None),
        power=power,
        theta=theta,
        grouped=grouped,
        standardize_response=standardize_response,
        ties=ties,
    )
    streams = is_to_stream(context, file, scheduler, [*plots, report, save])
    result = cv_glm(
        file if streams else reading.table(file),
        response,
        family=chosen_family,
        l1_ratio=model.parse_numbers("--l1-ratio", l1_ratio or ["1"]),
        lambdas=model.parse_lambdas(lambdas),
        folds=fold_column or scheme,
        seed=seed,
        repeats=repeats,
        groups=groups,
        metric=metric,
        weights=weights,
        offset=offset,
        exposure=exposure,
        trials=trials,
        strata=strata,
        event_value=event_value,
        penalty_factor=model.parse_by_name("--penalty-factor", penalty_factor),
        lower=model.parse_by_name("--lower", lower),
        upper=model.parse_by_name("--upper", upper),
        column_groups=model.parse_column_groups(column_groups),
        max_predictors=max_predictors,
        standardize=standardize,
        intercept=intercept,
        relax=relax,
        **coding.keywords(),
        na=reading.na or (),
        tol=tol,
        n_jobs=jobs,
    )
    working = result.curve.explain() if explain else None
    shown = working.blocks() if working else []
    # Files come first, so that a reader who closes the pipe early still gets them.
    if save is not None:
        result.save(save)
    output.draw(plot, result.curve.plot)
    output.draw(path_plot, result.plot_path)
    output.draw(criteria_plot, lambda ax: result.criteria().plot(ax))
    if report is not None:
        from foldwise.present.glm_report import write_glm_report

        write_glm_report(result, report, output.command_line(), shown)
    if json:
        output.print_json(
            result.to_dict() | ({"explanation": working.to_dict()} if working else {})
        )
    else:
        output.print_blocks([*_blocks(result), *shown])


def _blocks(result: "CrossValidatedGLM") -> list["Block"]:
    from foldwise.api import summary
    from foldwise.display import Bullets

    return [
        summary.description(result),
        Bullets(result.notes),
        *summary.choices(result),
        *summary.coefficients(result, most=50),
        *result.curve.read().blocks(),
    ]
