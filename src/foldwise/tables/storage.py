"""An encoding as JSON data. Loading trusts nothing: each field is checked, and none is run."""

import sys
from dataclasses import asdict
from typing import Any, TypeVar

from foldwise.errors import InputError
from foldwise.tables.bases import Basis, Polynomial, Spline
from foldwise.tables.encoding import Encoding, Part, Term
from foldwise.tables.limits import MAX_INTERACTION_ORDER
from foldwise.tables.syntax import parse
from foldwise.tables.transforms import check_expression
from foldwise.tables.variables import Factor, Numeric, Variable
from foldwise.tables.wording import quoted

Value = TypeVar("Value")


def dump_encoding(encoding: Encoding) -> dict[str, Any]:
    """Plain data for JSON."""
    return {
        "variables": [_dump_variable(variable) for variable in encoding.variables],
        "terms": [[part._asdict() for part in term] for term in encoding.terms],
    }


def _dump_variable(variable: Variable) -> dict[str, Any]:
    data: dict[str, Any] = {"name": variable.name, "expression": str(variable.expression)}
    if isinstance(variable, Factor):
        data["levels"] = list(variable.levels)
    elif variable.basis:
        data["spline" if isinstance(variable.basis, Spline) else "polynomial"] = {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(variable.basis).items()
        }
    return data


def load_encoding(data: object) -> Encoding:
    """The inverse of `dump_encoding`."""
    try:
        variables = tuple(map(_variable, _field(data, "variables", list)))
        terms = tuple(_term(term, variables) for term in _field(data, "terms", list))
        _require(bool(terms), "it has no terms")
        encoding = Encoding(variables, terms)
        if any(len(term) > 1 for term in terms):
            encoding.check_expansion()
    except InputError as error:
        reason = str(error).rstrip(".")
        raise InputError(f"The model's encoding is not valid: {reason}.") from error
    return encoding


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise InputError(problem)


def _field(data: object, key: str, kind: type[Value]) -> Value:
    value = data.get(key) if isinstance(data, dict) else None
    if type(value) is not kind:
        raise InputError(f"{key!r} is absent or is not of type {kind.__name__}")
    return value


def _number(value: Any) -> float:
    finite = type(value) in (int, float) and abs(value) <= sys.float_info.max
    _require(finite, "a basis holds something other than finite numbers")
    return float(value)


def _numbers(data: object, key: str) -> tuple[float, ...]:
    return tuple(map(_number, _field(data, key, list)))


def _variable(data: Any) -> Variable:
    name, text = _field(data, "name", str), _field(data, "expression", str)
    expression = check_expression(parse(text))
    known = data.keys() - {"name", "expression"} in (set(), {"levels"}, {"spline"}, {"polynomial"})
    _require(known, f"{quoted(name)} has fields that this version does not know")
    if "levels" not in data:
        return Numeric(name, expression, _basis(data))
    levels = _field(data, "levels", list)
    are_text = all(level is None or isinstance(level, str) for level in levels)
    _require(
        are_text and 0 < len(levels) == len(set(levels)),
        f"the levels of {quoted(name)} are not distinct texts",
    )
    return Factor(name, expression, tuple(levels))


def _basis(data: dict[str, Any]) -> Basis | None:
    if "spline" in data:
        spline = data["spline"]
        degree, natural = _field(spline, "degree", int), _field(spline, "natural", bool)
        return Spline(_numbers(spline, "knots"), degree, natural)
    if "polynomial" in data:
        polynomial = _field(data, "polynomial", dict)
        recurrence = (_numbers(polynomial, key) for key in ("centres", "lags", "scales"))
        return Polynomial(_number(polynomial.get("start")), *recurrence)
    return None


def _term(data: Any, variables: tuple[Variable, ...]) -> Term:
    sized = isinstance(data, list) and 1 <= len(data) <= MAX_INTERACTION_ORDER
    _require(sized, f"a term is not a list of 1 to {MAX_INTERACTION_ORDER} variables")
    term = tuple(Part(_field(one, "variable", int), _field(one, "contrast", bool)) for one in data)
    for index, contrast in term:
        _require(0 <= index < len(variables), "a term refers to a variable that is not there")
        has_levels = isinstance(variables[index], Factor) and variables[index].width > 1
        _require(has_levels or not contrast, "a contrast needs a factor of two or more levels")
    return term
