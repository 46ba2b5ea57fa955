"""The options that shape the model, and the problems that they pose on a data set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.api.dataset import Dataset
from foldwise.api.schema import Schema
from foldwise.arrays import Floats, Ints
from foldwise.curve.checks import as_floats
from foldwise.errors import InputError, unknown_name
from foldwise.folds.labels import encode
from foldwise.glm import Penalty, Problem

_ELSEWHERE = {
    "alpha": (
        "alpha means two things. In glmnet it mixes lasso (1) with ridge (0): that is l1_ratio "
        "here. In scikit-learn it is the strength of the penalty: that is lambdas here."
    ),
    "alphas": "scikit-learn's alphas are called lambdas here.",
    "nlambda": "Give the number of penalties as lambdas.",
    "cv": "Give the folds as folds.",
    "nfolds": "Give the number of folds as folds.",
    "foldid": "Give the fold labels as folds.",
    "random_state": "Give the seed as seed.",
    "sample_weight": "Give the weights as weights.",
    "fit_intercept": "Say whether there is an intercept with intercept.",
    "scoring": "Give the metric as metric.",
    "type_measure": "Give the metric as metric.",
    "dfmax": "Cap the number of predictors with max_predictors.",
}


@dataclass(frozen=True)
class ModelOptions:
    """The options of `cv_glm` that reach the solver, which checks their values."""

    l1_ratio: Any = 1.0
    penalty_factor: Any = None
    lower: Any = None
    upper: Any = None
    column_groups: Any = None
    max_predictors: int | None = None
    standardize: bool = True
    intercept: bool = True
    tol: float | None = None
    lambdas: Any = None
    relax: bool = False

    def __post_init__(self) -> None:
        for name in ("standardize", "intercept", "relax"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} is {getattr(self, name)!r}, but must be True or False.")

    def problems(self, data: Dataset) -> list[Problem]:
        """One problem for each l1_ratio."""
        schema = data.schema
        shared: dict[str, Any] = {
            "factors": _per_column("penalty_factor", self.penalty_factor, schema, 1.0),
            "lower": _per_column("lower", self.lower, schema, -np.inf),
            "upper": _per_column("upper", self.upper, schema, np.inf),
            "groups": _column_groups(self.column_groups, schema),
            "max_predictors": self.max_predictors,
            "standardize": self.standardize,
        }
        return [
            Problem(
                data.rows,
                schema.outcome.family,
                Penalty(l1_ratio=ratio, **shared),
                intercept=self.intercept and (data.design is None or data.design.intercept),
                tol=self.tol,
                impute=schema.imputes,
                labels=data.labels,
            )
            for ratio in self._l1_ratios()
        ]

    def _l1_ratios(self) -> list[float]:
        ratios = as_floats(self.l1_ratio, "l1_ratio").ravel().tolist()
        if not ratios:
            raise InputError("l1_ratio is empty. Give a number from 0 (ridge) to 1 (lasso).")
        return list(dict.fromkeys(ratios))


def refuse_unknown(options: Mapping[str, Any], function: Any) -> None:
    """Explain a keyword that `function` lacks, in the terms of the library that it comes from."""
    for name in options:
        if name in _ELSEWHERE:
            raise InputError(f"There is no option {name!r}. {_ELSEWHERE[name]}")
        raise unknown_name(f"option of {function.__name__} called", name, function.__kwdefaults__)


def _per_column(option: str, given: Any, schema: Schema, default: float) -> Floats | None:
    """A scalar, one value per column, or a mapping by name, as one value per column."""
    if given is None:
        return None
    values = np.full(schema.n_features, default)
    if (mapping := _as_mapping(given)) is not None:
        numbers = as_floats(list(mapping.values()), option)
        for columns, number in zip(_columns_named(mapping, schema), numbers, strict=True):
            values[columns] = number
        return values
    numbers = as_floats(given, option)
    _check_length(option, numbers.shape or values.shape, schema)
    values[:] = numbers
    return values


def _column_groups(given: Any, schema: Schema) -> Ints | None:
    if given is None:
        return None
    if isinstance(given, str):
        if given != "factors" or schema.encoding is None:
            raise InputError(
                f"column_groups={given!r} does not apply here. Give 'factors' (with a frame), "
                "one label per column, or a mapping from column name to label."
            )
        return schema.encoding.term_of_column
    if (mapping := _as_mapping(given)) is None:
        _check_length("column_groups", np.shape(given), schema)
        return encode(np.asarray(given), "column_groups")[1]
    groups = np.arange(schema.n_features)
    codes = encode(np.array(list(map(str, mapping.values()))), "column_groups")[1]
    for columns, code in zip(_columns_named(mapping, schema), codes, strict=True):
        groups[columns] = schema.n_features + code
    return encode(groups, "column_groups")[1]


def _as_mapping(given: Any) -> dict[Any, Any] | None:
    """A mapping, or a pandas Series indexed by name, as a dictionary."""
    if not hasattr(given, "keys"):
        return None
    mapping = dict(given)
    by_name = isinstance(given, Mapping) or all(isinstance(key, str) for key in mapping)
    return mapping if by_name else None


def _columns_named(names: Mapping[Any, Any], schema: Schema) -> list[list[int]]:
    """The columns that each key means: a column, all the columns of a factor, or a position."""
    known: dict[str, list[int]] = {}
    if (encoding := schema.encoding) is not None:
        for column, term in enumerate(encoding.term_of_column):
            known.setdefault(encoding.term_names[term], []).append(column)
    known |= {name: [column] for column, name in enumerate(schema.feature_names)}
    found = []
    for name in names:
        spellings = [str(name)] if str(name) in known else _same_but_for_case(name, known)
        if len(spellings) == 1:
            found.append(known[spellings[0]])
        elif isinstance(name, int | np.integer) and 0 <= name < schema.n_features:
            found.append([int(name)])
        else:
            raise unknown_name("predictor", name, known)
    return found


def _same_but_for_case(name: Any, known: Mapping[str, Any]) -> list[str]:
    return [each for each in known if each.casefold() == str(name).casefold()]


def _check_length(option: str, shape: tuple[int, ...], schema: Schema) -> None:
    if shape != (schema.n_features,):
        coded = "" if schema.encoding is None else " once its factors are coded"
        raise InputError(
            f"{option} has shape {shape}, but X has {schema.n_features:,} columns{coded}. "
            "Give one value per column, or a mapping by name."
        )
