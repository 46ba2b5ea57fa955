"""Held-out scores over a grid of values: their summary, the choices, and the reading."""

from foldwise.curve.axis import PENALTY, Axis
from foldwise.curve.comparison import Comparison, paired_difference
from foldwise.curve.curve import Curve
from foldwise.curve.findings import Finding
from foldwise.curve.reading import Reading
from foldwise.curve.shape import Region

__all__ = [
    "PENALTY",
    "Axis",
    "Comparison",
    "Curve",
    "Finding",
    "Reading",
    "Region",
    "paired_difference",
]
