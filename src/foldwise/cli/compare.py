"""`foldwise compare`: several named models, on the same folds."""

from typing import Annotated

from foldwise.cli import options, output
from foldwise.cli.options import option
from foldwise.cli.schemes import Scheme
from foldwise.cli.study_options import MODELS, Outputs, Task
from foldwise.errors import InputError

Models = Annotated[
    list[str] | None,
    option("--model", "NAME", f"May be repeated; by default all of: {MODELS}."),
]


def compare(
    file: options.DataFile,
    *,
    task: Task,
    model: Models = None,
    scheme: Scheme,
    coding: options.Coding,
    reading: options.Reading,
    outputs: Outputs,
) -> None:
    """Compare linear, penalized and tree models on the same folds, with paired differences."""
    from foldwise.cli.models import NAMES, model_name
    from foldwise.cli.study import Study, findings_left_to_the_result
    from foldwise.validation import comparing

    names = [model_name(name) for listed in model or NAMES for name in listed.split(",")]
    if len(set(names)) < 2:
        raise InputError("A comparison needs two models. Add --model null, or use validate.")
    output.check_files([file], [outputs.report], [outputs.plot])
    study = Study.of(reading.table(file), task, scheme, coding)
    with findings_left_to_the_result():
        models = {name: study.model(name) for name in names}
        result = comparing.compare(models, **study.arguments())
    caption = (
        "Each model against the best, on the same folds. An interval that includes zero does not "
        "show that two models are equal, and none allows for the best having been picked."
    )
    study.deliver(result, f"Comparing models on {file.name}", caption, outputs)
