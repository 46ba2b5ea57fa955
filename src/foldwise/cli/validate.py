"""`foldwise validate`: one named model, under any scheme."""

from typing import Annotated

from foldwise.cli import options, output
from foldwise.cli.options import option
from foldwise.cli.schemes import Scheme
from foldwise.cli.study_options import MODELS, Outputs, Task

Model = Annotated[str, option("--model", "NAME", f"One of: {MODELS}.")]


def validate(
    file: options.DataFile,
    *,
    task: Task,
    model: Model = "linear",
    scheme: Scheme,
    coding: options.Coding,
    reading: options.Reading,
    outputs: Outputs,
) -> None:
    """Score one model on held-out rows, by k-fold, leave-one-out, time, double or other schemes."""
    from foldwise.cli.models import model_name
    from foldwise.cli.study import Study, findings_left_to_the_result
    from foldwise.validation.double import double_cv
    from foldwise.validation.ordinary import LeastSquares
    from foldwise.validation.single import cross_validate

    output.check_files([file], [outputs.report], [outputs.plot])
    study = Study.of(reading.table(file), task, scheme, coding)
    name, arguments = model_name(model), study.arguments()
    with findings_left_to_the_result():
        if scheme.name == "double":
            is_least_squares = (name, study.family) == ("linear", "gaussian")
            estimator = LeastSquares() if is_least_squares else study.model(name)
            names = study.design.encoding.feature_names
            result: object = double_cv(
                estimator=estimator, name=name, feature_names=names, **arguments
            )
            caption = "Each half's criterion against its prediction from the other half."
        else:
            result = cross_validate(study.model(name), name=name, **arguments)
            caption = "Training scores that are much better than held-out ones show overfitting."
    study.deliver(result, f"Validating {name} on {file.name}", caption, outputs)
