"""`foldwise predict`: score a table with a saved model."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foldwise.cli import options
from foldwise.cli.model_options import parse_numbers
from foldwise.cli.options import column, option
from foldwise.cli.output import remark
from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.api import GLM
    from foldwise.arrays import Floats
    from foldwise.tables import Table

ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model from foldwise fit --save.")
]
At = Annotated[str, option("--at", "min|1se|PENALTY", "Which model on the path to use.")]
Keep = Annotated[
    list[str] | None, column("--keep", "Copy this column, such as an ID. May be repeated.")
]
Exposure = Annotated[
    str | None, option("--exposure", "COLUMN|X", "If not the fit's column. 1 gives the rate.")
]
Offset = Annotated[str | None, option("--offset", "COLUMN|X", "If not the fit's column.")]
Times = Annotated[
    list[str] | None, option("--times", "T[,T...]", "Cox: add the chance of surviving to these.")
]


def predict(
    model_file: ModelFile,
    file: options.DataFile,
    *,
    output: options.Output = None,
    at: At = "min",
    keep: Keep = None,
    exposure: Exposure = None,
    offset: Offset = None,
    times: Times = None,
    metric: options.Metric = None,
    reading: options.Reading,
) -> None:
    """Predict each row of a table with a saved model. If it has the target, score it too."""
    from foldwise.api import load
    from foldwise.display import to_frame
    from foldwise.files import check_outputs
    from foldwise.tables import write_csv

    check_outputs([output], [model_file, file])
    model = load(model_file)
    choice = _number_or_text(at)
    point, scorer = model.point(choice), model.scorer(metric)
    table = replace(reading, na=[*model.schema.na, *(reading.na or ())]).table(file)
    per_row = {
        role: given if given is None or given in table else _number_or_text(given)
        for role, given in (("exposure", exposure), ("offset", offset))
    }
    sample = model.schema.sample(table, **per_row)
    columns = _predictions(model, model.family.mean(model.linear_predictor(sample, point)))
    if times:
        curves = model.survival(table, parse_numbers("--times", times), choice, **per_row)
        names = (f"survival_{time:.12g}" for time in curves.times)
        columns |= dict(zip(names, curves.probabilities.T, strict=True))
    remarks = [*table.notes, *sample.notes]
    if all(isinstance(given, str | None) for given in per_row.values()):
        remarks += _test_score(model, table, at=choice, metric=scorer, **per_row)
    write_csv(to_frame(_kept(table, keep or [], columns) | columns), output)
    for text in remarks:
        remark(text)


def _predictions(model: "GLM", means: "Floats") -> dict[str, Any]:
    """`prediction` is the mean or the probability; with several classes, the likeliest one."""
    outputs = model.schema.outcome.outputs
    if not outputs:
        return {"prediction": means[0]}
    if model.family.name != "multinomial":
        return {f"prediction_{name}": line for name, line in zip(outputs, means, strict=True)}
    shares = {f"probability_{name}": line for name, line in zip(outputs, means, strict=True)}
    return {"prediction": [outputs[index] for index in means.argmax(axis=0)], **shares}


def _kept(table: "Table", names: list[str], predictions: dict[str, Any]) -> dict[str, Any]:
    kept = {table.resolve(name): table.labels(name) for name in names}
    for name in kept.keys() & predictions.keys():
        raise InputError(f"The output has a column {name!r} of its own. Rename it in the file.")
    return kept


def _test_score(model: "GLM", table: "Table", **choices: Any) -> list[str]:
    """A target that cannot be scored does not cost the user the predictions."""
    from foldwise.api.schema import read_targets

    try:
        if read_targets(table, model.schema.outcome.names) is None:
            return []
        score = model.score(table, **choices)
    except InputError as error:
        return [f"No test score. {error}"]
    weights = model.schema.roles.get("weights", "")
    unweighted = weights is None or (weights and weights not in table)
    return [f"{score}{' Unlike the fit, it is not weighted.' if unweighted else ''}"]


def _number_or_text(text: str) -> float | str:
    with suppress(ValueError):
        return float(text)
    return text
