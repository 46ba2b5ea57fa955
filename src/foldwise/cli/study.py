"""For `validate` and `compare`: from a table to the arguments, and from a result to output."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import mean_poisson_deviance

from foldwise.cli import output
from foldwise.cli.models import PerExposure, build_model
from foldwise.cli.options import Coding
from foldwise.cli.schemes import Scheme
from foldwise.cli.study_options import Outputs, Task
from foldwise.display import Bullets
from foldwise.errors import FoldwiseWarning, InputError, unknown_name
from foldwise.folds import TimeSeriesSplit
from foldwise.metrics import Metric, resolve_metric
from foldwise.tables import Design, Table, build_design, find_leaks
from foldwise.validation.sample import checked_weights

_FAMILIES = ("gaussian", "binomial", "multinomial", "poisson")


@dataclass(frozen=True)
class Study:
    """A table made ready for the named models."""

    design: Design
    task: Task
    scheme: Scheme
    family: str
    metrics: list[Metric]
    notes: list[str]

    @classmethod
    def of(cls, table: Table, task: Task, scheme: Scheme, coding: Coding) -> "Study":
        roles = {"weights": task.weights, "exposure": task.exposure}
        named = {role: name for role, name in roles.items() if name is not None}
        design = build_design(table, task.target, roles=scheme.roles | named, **coding.keywords())
        if len(design.targets) != 1:
            raise InputError("These models predict one column. Give a single target.")
        y, notes = design.targets[0], list(design.notes)
        metrics = [resolve_metric(name) for names in task.metric or () for name in names.split(",")]
        family = _family(task.family, design, metrics)
        if task.family is None and family == "gaussian" and len(np.unique(y)) == 2:
            notes.append("The target has two values; --family binomial treats them as classes.")
        if task.weights is not None:  # Only here is a bad weight's line in the file known.
            checked_weights(design.roles["weights"], len(y), design.place)
        if family == "poisson":
            _check_counts(design)
            deviance = Metric("deviance", mean_poisson_deviance, higher_is_better=False)
            metrics = [deviance if m.name == "deviance" else m for m in metrics] or [deviance]
        elif task.exposure is not None:
            raise InputError("--exposure is for counts. Add --family poisson, or leave it out.")
        return cls(design, task, scheme, family, metrics, notes)

    def model(self, name: str) -> Any:
        scheme = self.scheme
        inner = TimeSeriesSplit(gap=scheme.gap or 0) if scheme.name == "time" else 10
        if scheme.groups is not None:  # Even half of the groups must be able to fill the folds.
            inner = min(10, max(2, len(np.unique(self.design.roles["groups"])) // 2))
        has_gaps = bool(np.isnan(self.design.X).any())
        model = build_model(
            name, self.family, has_gaps=has_gaps, inner_folds=inner, seed=scheme.seed
        )
        return model if self.task.exposure is None else PerExposure(model, scheme.seed)

    def arguments(self) -> dict[str, Any]:
        """The keywords that `cross_validate`, `compare` and `double_cv` share."""
        X, roles = self.design.X, self.design.roles
        X = np.column_stack([X, roles["exposure"]]) if "exposure" in roles else X
        data = {"X": X, "y": self.design.targets[0], "weights": roles.get("weights")}
        classes = self.family in ("binomial", "multinomial")
        folds = self.scheme.arguments(self.design.roles, stratify=classes)
        return data | folds | {"metric": self.metrics, "n_jobs": self.task.jobs}

    def deliver(self, result: Any, title: str, caption: str, outputs: Outputs) -> None:
        """Write the files that were asked for, then print the result."""
        leaks = find_leaks(self.design)
        shown = [*result.blocks(), Bullets([finding.message for finding in leaks])]
        output.draw(outputs.plot, result.plot)
        if outputs.report is not None:
            from foldwise.present.figures import new_figure
            from foldwise.present.report import Chart, Section, write_report

            result.plot((figure := new_figure()).add_subplot())
            sections = [
                Section("Conclusion", shown),
                Section("The picture", [Chart(figure, caption)]),
                Section("The data", [Bullets(self.notes)]),
            ]
            write_report(outputs.report, title, sections, output.command_line())
        if outputs.json:
            content = result.to_dict() | {"family": self.family, "notes": self.notes}
            content["findings"] += [{"kind": each.kind, "message": each.message} for each in leaks]
            output.print_json(content)
        else:
            output.print_blocks([Bullets(self.notes), *shown])


@contextmanager
def findings_left_to_the_result() -> Iterator[None]:
    """The result prints its findings, so they need not be warnings as well."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FoldwiseWarning)
        yield


def _check_counts(design: Design) -> None:
    if (bad := (design.targets[0] < 0) | (design.roles.get("exposure", 1) <= 0)).any():
        raise InputError(
            f"A count must be 0 or more and an exposure above 0, but not so on "
            f"{design.place(int(bad.argmax()))}. Correct or remove that row."
        )


def _family(asked: str | None, design: Design, metrics: Sequence[Metric]) -> str:
    y, name = design.targets[0], design.target_names[0]
    n_values, is_number = len(np.unique(y)), y.dtype.kind in "fiu"
    classes = "binomial" if n_values == 2 else "multinomial"
    if asked is None:
        wants_classes = any(m.is_rate or m.name in ("auc", "brier") for m in metrics)
        return "gaussian" if is_number and not (wants_classes and n_values == 2) else classes
    family = asked.casefold()
    if family not in _FAMILIES:
        raise unknown_name("family for these models called", asked, _FAMILIES)
    if family in ("gaussian", "poisson") and not is_number:
        raise InputError(f"{name!r} holds classes, not numbers. Use --family {classes}.")
    if family == "binomial" and n_values > 2:
        raise InputError(
            f"{name!r} has {n_values} values, and binomial needs 2. Use another family."
        )
    return family
