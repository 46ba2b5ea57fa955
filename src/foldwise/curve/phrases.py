"""Names for the parts of a curve, as they appear inside sentences."""

from typing import TYPE_CHECKING

from foldwise.arrays import Ints
from foldwise.curve.axis import show
from foldwise.curve.scores import FoldScores
from foldwise.display import listing

if TYPE_CHECKING:
    from foldwise.curve.curve import Curve


def extreme(curve: "Curve") -> str:
    """What the best point of this curve is called."""
    return "maximum" if curve.metric.higher_is_better else "minimum"


def is_empty(curve: "Curve", index: int) -> bool:
    """Whether the model at a position is known to use no predictors."""
    return curve.n_predictors is not None and bool(curve.n_predictors[index] == 0)


def simplest(curve: "Curve") -> str:
    """The model that the best is measured against."""
    index = int(curve.candidates[0])
    if is_empty(curve, index):
        return "the empty model"
    return f"the simplest model ({curve.label(index)})"


def values_named(curve: "Curve", indices: Ints) -> str:
    """Some values of the curve: "penalty 0.4 and 0.2"."""
    return f"{curve.axis.noun} {listing([show(value) for value in curve.values[indices]], 3)}"


def folds_named(folds: FoldScores, indices: Ints) -> str:
    """Some folds, to open a sentence: "Folds 2 and 5"."""
    return f"Fold{'s' * (len(indices) > 1)} {listing([folds.name(int(i)) for i in indices])}"
