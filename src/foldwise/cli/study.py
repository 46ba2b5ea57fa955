"""For `validate` and `compare`: from a table to the arguments, and from a result to output."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.arrays import Array, Floats
from foldwise.cli import output
from foldwise.cli.models import build_model
from foldwise.cli.schemes import Scheme
from foldwise.display import Bullets, Paragraph
from foldwise.errors import FoldwiseWarning, InputError, unknown_name
from foldwise.folds import TimeSeriesSplit
from foldwise.metrics import Metric, resolve_metric
from foldwise.tables import Design, Table, build_design

_FAMILIES = ("gaussian", "binomial", "multinomial", "poisson")


@dataclass(frozen=True)
class Study:
    """A table made ready for the named models."""

    design: Design
    scheme: Scheme
    family: str
    y: Array
    weights: Floats | None
    metrics: list[Metric]
    notes: list[str]

    @classmethod
    def of(
        cls,
        table: Table,
        target: str,
        scheme: Scheme,
        family: str | None,
        metrics: Sequence[str],
        roles: dict[str, str | None],
        **coding: Any,
    ) -> "Study":
        named = {role: name for role, name in roles.items() if name is not None}
        design = build_design(table, target, roles=scheme.roles | named, **coding)
        if len(design.targets) != 1:
            raise InputError("These models predict one column. Give a single target.")
        y, notes = design.targets[0], list(design.notes)
        scores = [resolve_metric(name) for names in metrics for name in names.split(",")]
        chosen = _family(family, design, scores)
        if family is None and chosen == "gaussian" and len(np.unique(y)) == 2:
            notes.append("The target has two values; --family binomial treats them as classes.")
        study = cls(design, scheme, chosen, y, design.roles.get("weights"), scores, notes)
        if chosen == "poisson":
            return study._as_rates()
        if "exposure" in named:
            raise InputError("--exposure is for counts. Add --family poisson, or leave it out.")
        return study

    def _as_rates(self) -> "Study":
        """A count with an exposure has the same likelihood as its rate, weighted by exposure."""
        from sklearn.metrics import mean_poisson_deviance

        deviance = Metric("deviance", mean_poisson_deviance, higher_is_better=False)
        metrics = [deviance if m.name == "deviance" else m for m in self.metrics] or [deviance]
        exposure = self.design.roles.get("exposure")
        if (bad := (self.y < 0) | (False if exposure is None else exposure <= 0)).any():
            raise InputError(
                f"A count must be 0 or more and an exposure above 0, but not so on "
                f"{self.design.place(int(bad.argmax()))}. Correct or remove that row."
            )
        if exposure is None:
            return replace(self, metrics=metrics)
        weights = exposure if self.weights is None else exposure * self.weights
        notes = [*self.notes, "Scores are per unit of exposure."]
        return replace(self, y=self.y / exposure, weights=weights, metrics=metrics, notes=notes)

    def model(self, name: str) -> Any:
        scheme = self.scheme
        inner = TimeSeriesSplit(gap=scheme.gap or 0) if scheme.name == "time" else 10
        if scheme.groups is not None:  # Even half of the groups must be able to fill the folds.
            inner = min(10, max(2, len(np.unique(self.design.roles["groups"])) // 2))
        has_gaps = bool(np.isnan(self.design.X).any())
        return build_model(
            name, self.family, has_gaps=has_gaps, inner_folds=inner, seed=scheme.seed
        )

    def arguments(self, jobs: int | None) -> dict[str, Any]:
        """The keywords that `cross_validate`, `compare` and `double_cv` share."""
        data = {"X": self.design.X, "y": self.y, "weights": self.weights}
        classes = self.family in ("binomial", "multinomial")
        folds = self.scheme.arguments(self.design.roles, stratify=classes)
        return data | folds | {"metric": self.metrics, "n_jobs": jobs}

    def deliver(
        self,
        result: Any,
        title: str,
        caption: str,
        plot: Path | None,
        report: Path | None,
        json: bool,
    ) -> None:
        """Write the files that were asked for, then print the result."""
        leaks = self.design.findings()
        shown = [*result.blocks(), Bullets([finding.message for finding in leaks])]
        if plot or report:
            from foldwise.present.figures import new_figure, save_figure
            from foldwise.present.report import Chart, Section, write_report

            result.plot((figure := new_figure()).add_subplot())
            if plot:
                save_figure(figure, plot)
            if report:
                sections = [
                    Section("Conclusion", shown),
                    Section("The picture", [Chart(figure, caption)]),
                    Section("The data", [Bullets(self.notes)]),
                ]
                write_report(report, title, sections, output.command_line())
        if json:
            content = result.to_dict() | {"family": self.family, "notes": self.notes}
            content["findings"] += [{"kind": each.kind, "message": each.message} for each in leaks]
            output.print_json(content)
        else:
            output.print_blocks([Paragraph(" ".join(self.notes)), *shown])


@contextmanager
def findings_left_to_the_result() -> Iterator[None]:
    """The result prints its findings, so they need not be warnings as well."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FoldwiseWarning)
        yield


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
