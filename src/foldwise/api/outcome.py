"""From the response as users hold it to the rows of numbers that each family takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.arrays import Array, Floats, Ints
from foldwise.display import count, listing
from foldwise.errors import InputError
from foldwise.folds.labels import encode
from foldwise.glm.families import Family, resolve_family

MAX_CLASSES = 1000


@dataclass(frozen=True)
class Observed:
    """A response before coding. `place` says where a row is in the user's data."""

    columns: Sequence[Array]
    names: Sequence[str]
    place: Callable[[int], str]
    is_categorical: bool = False
    trials: Array | None = None
    strata: Array | None = None
    weights: Array | None = None

    @cached_property
    def labels(self) -> tuple[list[Any], Ints]:
        """The distinct values of the last column (classes, or events), and each row's code."""
        distinct, codes = encode(self.columns[-1], self.names[-1])
        if self.weights is not None and (counted := self.weights != 0).any():
            # A label that only rows of no weight have is deleted with them; any code serves those.
            kept = np.bincount(codes[counted], minlength=len(distinct)) > 0
            distinct, codes = distinct[kept], np.maximum(kept.cumsum() - 1, 0)[codes]
        return distinct.tolist(), codes

    def numbers(self, column: int) -> Floats:
        return as_numbers(self.columns[column], self.names[column], self.place)


@dataclass(frozen=True)
class Outcome:
    """How a response is coded: learned from the training rows, and reused for test rows."""

    family: Family
    names: tuple[str, ...]
    classes: tuple[Any, ...] | None = None
    event: Any = None
    strata: tuple[Any, ...] | None = None

    @property
    def outputs(self) -> list[str]:
        """A name for each linear predictor, if there are several."""
        if self.family.name == "multinomial":
            return [label_text(label) for label in self.classes or self.names]
        return list(self.names) if self.family.name == "mgaussian" else []

    def code(self, observed: Observed) -> tuple[Floats, Floats | None]:
        """The response with one row per output, and the trials by which to multiply the weights."""
        name, width = self.family.name, len(observed.columns)
        if name == "cox":
            return self._survival(observed), None
        if self.classes is not None and width == 1:
            codes = self.class_codes(observed)
            levels = np.arange(len(self.classes))[0 if name == "multinomial" else 1 :]
            return (codes == levels[:, None]).astype(float), None
        if name == "binomial" and (width == 2 or observed.trials is not None):
            return _shares_of_trials(observed)
        if width != max(len(self.outputs), 1):
            raise InputError(
                f"y has {count(width, 'column')}, which does not suit this {name} model. Several "
                "columns suit family='mgaussian', 'cox' (time, event) or 'binomial' (successes, "
                "trials)."
            )
        if width == 1:
            return observed.numbers(0)[None], None
        y = np.array([observed.numbers(column) for column in range(width)])
        return _shares_of_counts(y, observed) if name == "multinomial" else (y, None)

    def class_codes(self, observed: Observed) -> Ints:
        return _positions(*observed.labels, self.classes or (), "class")

    def stratum_codes(self, strata: Array | None, n_rows: int) -> Ints:
        if self.strata is None or strata is None:
            return np.zeros(n_rows, dtype=np.intp)
        distinct, codes = encode(strata, "The stratum")
        return _positions(distinct.tolist(), codes, self.strata, "stratum")

    def _survival(self, observed: Observed) -> Floats:
        width, n_rows = len(observed.columns), len(observed.columns[0])
        if width not in (2, 3):
            raise InputError(
                f"A Cox model needs the columns (time, event) or (start, stop, event), "
                f"but y has {count(width, 'column')}. On the command line, give --time and --event."
            )
        y = np.empty((4, n_rows))
        y[0] = observed.numbers(0) if width == 3 else -np.inf
        y[1] = observed.numbers(width - 2)
        y[2] = _events(observed, self.event)
        y[3] = self.stratum_codes(observed.strata, n_rows)
        return y


def learn_outcome(observed: Observed, family: str | Family | None, event: Any = None) -> Outcome:
    """Settle the family, and the classes or strata that the response has."""
    if family is None:
        is_labels = observed.is_categorical and len(observed.columns) == 1
        many = is_labels and len(observed.labels[0]) > 2
        family = "multinomial" if many else "binomial" if is_labels else "gaussian"
        family = "binomial" if observed.trials is not None else family
    family = resolve_family(family)
    for option, given, owner in (
        ("trials", observed.trials, "binomial"),
        ("strata", observed.strata, "cox"),
        ("event_value", event, "cox"),
    ):
        if given is not None and family.name != owner:
            raise InputError(f"{option} needs the {owner} family, not {family.name}. Leave it out.")
    if event is not None and _match(event, observed.labels[0]) is None:
        raise InputError(
            f"No row of {observed.names[-1]} has the event value {event!r}. "
            f"Its values are {_listed(observed.labels[0])}."
        )
    strata = None if observed.strata is None else encode(observed.strata, "The stratum")[0]
    return Outcome(
        family,
        tuple(observed.names),
        _classes(observed, family.name),
        event,
        None if strata is None else tuple(strata.tolist()),
    )


def as_numbers(values: Any, name: str, place: Callable[[int], str]) -> Floats:
    """`values` as floats, or an error that names the first that is no number."""
    array = np.asarray(values)
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)
    numbers = np.empty(len(array))
    for row, value in enumerate(array.tolist() if array.dtype.kind not in "mM" else array):
        try:
            numbers[row] = float(str(value) if array.dtype.kind in "mM" else value)
        except (TypeError, ValueError):
            raise InputError(
                f"{name} must hold numbers, but has {value!r} at {place(row)}. "
                "Correct it or, if it is a response of classes, use the binomial or multinomial "
                "family."
            ) from None
    return numbers


def label_text(label: Any) -> str:
    """A class or stratum as it is written: 2.0 is "2"."""
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def _classes(observed: Observed, family: str) -> tuple[Any, ...] | None:
    if family not in ("binomial", "multinomial"):
        return None
    if len(observed.columns) > 1 or observed.trials is not None:
        return None
    labels, name = observed.labels[0], observed.names[0]
    if len(labels) < 2:
        raise InputError(
            f"{name} is constant: every row is {_listed(labels)}. Two classes are needed."
        )
    if family == "binomial":
        is_shares = not observed.is_categorical and all(
            isinstance(each, int | float) and 0 <= each <= 1 for each in labels
        )
        if is_shares and labels != [0, 1]:
            return None
        if len(labels) > 2:
            raise InputError(
                f"The binomial family needs two classes, but {name} has {len(labels):,} values: "
                f"{_listed(labels)}. Use the multinomial family for classes, or give the trials "
                "if these count successes."
            )
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"{name} has {len(labels):,} classes, above the limit of {MAX_CLASSES:,}. "
            "Merge the rare ones or, if it is a number, choose another family."
        )
    return tuple(labels)


def _events(observed: Observed, event: Any) -> Array:
    labels, codes = observed.labels
    if event is not None:
        return np.asarray(codes == _match(event, labels))
    if not set(labels) <= {0, 1}:
        raise InputError(
            f"{observed.names[-1]} marks the events, but holds {_listed(labels)}, not 0 and 1. "
            "Put the time first and the event last, and say which value means an event with "
            "event_value (--event-value)."
        )
    return np.array(labels, dtype=float)[codes]


def _shares_of_trials(observed: Observed) -> tuple[Floats, Floats]:
    successes = observed.numbers(0)
    if observed.trials is None:
        trials = observed.numbers(1)
    elif len(observed.columns) == 1:
        trials = as_numbers(observed.trials, "trials", observed.place)
    else:
        raise InputError("With trials, y is one column that counts the successes.")
    valid = (successes >= 0) & (successes <= trials) & (successes == np.round(successes))
    if not valid.all():
        row = int(valid.argmin())
        raise InputError(
            f"There are {successes[row]:g} successes in {trials[row]:g} trials at "
            f"{observed.place(row)}. Give the count of successes, then the count of all trials."
        )
    return (successes / np.where(trials > 0, trials, 1))[None], trials


def _shares_of_counts(counts: Floats, observed: Observed) -> tuple[Floats, Floats]:
    valid = ((counts >= 0) & (counts < np.inf)).all(axis=0)
    if not valid.all():
        raise InputError(
            f"A class count is negative or missing at {observed.place(int(valid.argmin()))}. "
            "Give one label per row, or one column of counts per class."
        )
    totals = counts.sum(axis=0)
    return np.where(totals > 0, counts, 1 / len(counts)) / np.where(totals > 0, totals, 1), totals


def _match(label: Any, known: Sequence[Any]) -> int | None:
    """Where `label` is in `known`. A file or a command line may spell it as text."""
    if label in known:
        return known.index(label)
    spellings = [label_text(each).strip().casefold() for each in known]
    spelling = label_text(label).strip().casefold()
    return spellings.index(spelling) if spelling in spellings else None


def _positions(labels: list[Any], codes: Ints, known: Sequence[Any], kind: str) -> Ints:
    exact = {label: position for position, label in enumerate(known)}
    positions = [exact[label] if label in exact else _match(label, known) for label in labels]
    if None in positions:
        raise InputError(
            f"The model has no {kind} {label_text(labels[positions.index(None)])!r}; it was "
            f"fitted on {_listed(known)}. Correct those rows, or leave them out."
        )
    return np.array(positions, dtype=np.intp)[codes]


def _listed(labels: Sequence[Any]) -> str:
    return listing([label_text(label) for label in labels])
