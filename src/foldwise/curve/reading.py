"""The reading of a curve: one object, which the text, the JSON and the plot all render."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.curve import prose
from foldwise.curve.axis import is_numeric
from foldwise.curve.comparison import Comparison
from foldwise.curve.findings import Finding, find_all
from foldwise.curve.shape import Label, Region
from foldwise.curve.strict import strict
from foldwise.display import Block, Bullets, Displayed, Paragraph, to_frame

if TYPE_CHECKING:
    import polars as pl

    from foldwise.curve.curve import Curve


@dataclass(frozen=True, repr=False)
class Reading(Displayed):
    """What a curve shows. `str(reading)` is the prose, and `summary` its verdict alone.

    `steps` labels each adjacent pair in the order of the curve's values, and `regions` run from
    the simplest value. `gain` compares the best value with the simplest (with the runner-up if no
    value is simpler than another), and `improves` says whether that gain is clear. `level`,
    `variability` and `shape` are the sentences on the mean, its spread across folds, and its form.
    """

    steps: list[Label]
    regions: list[Region]
    steepest: tuple[Any, Any] | None
    gain: Comparison | None
    improves: bool
    findings: list[Finding]
    summary: str
    level: str
    variability: str
    shape: str

    def blocks(self) -> list[Block]:
        return [Paragraph(self.summary), *self.details(), *self.notes()]

    def details(self) -> list[Block]:
        """The level, the variability and the shape, kept apart."""
        parts = {"Level": self.level, "Variability": self.variability, "Shape": self.shape}
        return [Bullets([f"{name}: {text}" for name, text in parts.items() if text])]

    def notes(self) -> list[Block]:
        """The findings, a paragraph each."""
        return [Paragraph(finding.message) for finding in self.findings]

    def to_frame(self) -> "pl.DataFrame":
        """One row per region."""
        names = [field.name for field in fields(Region)]
        return to_frame({name: [getattr(each, name) for each in self.regions] for name in names})

    def to_dict(self) -> dict[str, Any]:
        """The reading as strict JSON."""
        return {**strict(asdict(self)), "gain": self.gain and self.gain.to_dict()}


def read(curve: "Curve") -> Reading:
    """Read the curve."""
    steepest = _steepest(curve)
    return Reading(
        steps=curve.outline.steps,
        regions=curve.outline.regions,
        steepest=steepest,
        gain=curve.verdict.gain,
        improves=curve.verdict.improves,
        findings=find_all(curve),
        summary=prose.summary(curve),
        level=prose.level(curve),
        variability=prose.variability(curve),
        shape=prose.shape(curve, steepest),
    )


def _steepest(curve: "Curve") -> tuple[Any, Any] | None:
    """The neighbours between which the mean changes most, in the order of the values."""
    order = curve.candidates
    if len(order) < 2 or not is_numeric(curve.values):
        return None
    changes = np.abs(np.diff(curve.mean[order]))
    step = int(np.argmax(changes >= changes.max() * (1 - 1e-9)))
    a, b = sorted(order[step : step + 2])
    return curve.values.item(a), curve.values.item(b)
