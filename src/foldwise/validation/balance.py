"""How evenly a plan shares out the rows, the groups and the outcome."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.curve.axis import show
from foldwise.curve.strict import strict
from foldwise.display import Block, Displayed, Paragraph, Table, count
from foldwise.folds import FoldPlan
from foldwise.folds.labels import encode

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 12
_MOST_ROWS = 50


@dataclass(frozen=True, repr=False)
class Balance(Displayed):
    """For each split, counts of what it holds out: rows, groups, and rows of each class."""

    plan: FoldPlan
    held_out: Ints
    groups: Ints | None
    classes: dict[str, Ints]
    means: Floats | None

    @classmethod
    def of(cls, plan: FoldPlan, y: Array | None, known: Array, groups: Array | None) -> "Balance":
        """`y` has a value for each row that is `known`."""
        rows, splits = plan.held_out()

        def tally(of: Ints, weights: Any = None) -> Any:
            return np.bincount(of, weights, minlength=plan.n_splits)

        sizes, n_groups, classes, means = tally(splits), None, {}, None
        if groups is not None:
            pairs = splits * plan.n_rows + encode(groups, "groups")[1][rows]
            n_groups = tally(np.unique(pairs) // plan.n_rows)
        if y is not None:
            splits, values = splits[known[rows]], y[(known.cumsum() - 1)[rows[known[rows]]]]
            labels, codes = encode(values, "y")
            if len(labels) <= _MOST_CLASSES:
                classes = {show(name): tally(splits[codes == k]) for k, name in enumerate(labels)}
            elif y.dtype.kind in "fiu":
                means = tally(splits, values) / np.where(tally(splits), tally(splits), np.nan)
        return cls(plan, sizes, n_groups, classes, means)

    @property
    def _columns(self) -> dict[str, Any]:
        optional = {"groups": self.groups, "mean": self.means}
        known = {name: column for name, column in optional.items() if column is not None}
        return {"fold": self.plan.names, "rows": self.held_out, **known}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from foldwise.present.balance_plot import plot_balance

        return plot_balance(self, ax)

    def to_dict(self) -> dict[str, Any]:
        setting = {"n_rows": self.plan.n_rows, "scheme": self.plan.description}
        return dict(strict(setting | self._columns | {"classes": self.classes}))

    def blocks(self) -> list[Block]:
        columns = [*self._columns.values(), *self.classes.values()]
        rows = list(zip(*(column[:_MOST_ROWS] for column in columns), strict=True))
        shown = f" (the first {len(rows)})" if len(rows) < self.plan.n_splits else ""
        return [
            Paragraph(f"Split {count(self.plan.n_rows, 'row')} for {self.plan.description}."),
            Table([*self._columns, *self.classes], rows, f"What each fold holds out{shown}"),
        ]
