"""Learning an encoding from a table: levels, knots, and R's choice of contrasts."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from foldwise.arrays import Floats
from foldwise.errors import InputError, unknown_name
from foldwise.tables.bases import Basis, Polynomial, Spline
from foldwise.tables.encoding import Encoding, Part
from foldwise.tables.formula import Terms
from foldwise.tables.limits import MAX_DEGREE, MAX_KNOTS
from foldwise.tables.screening import holds_categories
from foldwise.tables.syntax import Call, Column, Constant, Node, label
from foldwise.tables.table import Table
from foldwise.tables.transforms import check_expression, evaluate, evaluate_labels, is_comparison
from foldwise.tables.variables import Factor, Numeric, Variable, learn_levels
from foldwise.tables.wording import quoted

# The options of each function that wraps a whole variable, in R's order.
_FACTORS = {"factor": (), "as.factor": (), "C": (), "relevel": ("ref",)}
_BASES = {
    "scale": (),
    "poly": ("degree", "raw"),
    "bs": ("df", "knots", "degree"),
    "ns": ("df", "knots"),
}
_OPTIONS_OF_OUR_OWN = {"offset": "--offset or --exposure", "strata": "--strata"}


def learn_variable(node: Node, table: Table, categorical: Collection[str]) -> Variable:
    """The variable that a column, or one factor of a formula's term, stands for."""
    name = label(node)
    if isinstance(node, Column):
        if node.name in categorical or holds_categories(table, node.name):
            return Factor(name, node, learn_levels(name, table.labels(node.name)))
        return Numeric(name, node)
    if isinstance(node, Call) and node.function in _OPTIONS_OF_OUR_OWN:
        option = _OPTIONS_OF_OUR_OWN[node.function]
        raise InputError(f"{name} is not a predictor. Name its column with {option} instead.")
    if isinstance(node, Call) and node.function in _FACTORS:
        return _factor(node, table)
    if isinstance(node, Call) and node.function in _BASES:
        inside, options = _arguments(node, _BASES[node.function])
        values = evaluate(check_expression(inside), table)
        try:
            with np.errstate(all="ignore"):
                basis = _basis(node.function, values[~np.isnan(values)], options)
        except InputError as error:
            raise InputError(f"Cannot use {name}: {error}.") from error
        return Numeric(name, inside, basis)
    if is_comparison(check_expression(node)):
        return Factor(name, node, learn_levels(name, evaluate_labels(node, table)))
    return Numeric(name, node)


def code_terms(terms: Terms, variables: Sequence[Variable]) -> Encoding:
    """R's rule: a factor loses its first level if an earlier term spans the rest of its term.

    The intercept spans the empty rest. Without one, the first factor keeps all its levels.
    """
    earlier: dict[int, list[frozenset[int]]] = defaultdict(list)
    seen: set[frozenset[int]] = {frozenset()}
    spanned_constant = terms.intercept
    coded = []
    for term in terms.terms:
        parts, members = [], frozenset(term)
        for index in term:
            contrast = False
            if isinstance(variables[index], Factor):
                rest = members - {index}
                spanned = rest in seen or any(rest <= other for other in earlier[min(rest)])
                contrast, spanned_constant = spanned and spanned_constant, True
            parts.append(Part(index, contrast and variables[index].width > 1))
        coded.append(tuple(parts))
        seen.add(members)
        for index in term:
            earlier[index].append(members)
    encoding = Encoding(tuple(variables), tuple(coded))
    encoding.check_expansion()
    return encoding


def _arguments(call: Call, names: Sequence[str]) -> tuple[Node, dict[str, Node]]:
    options = dict(zip(names, call.arguments[1:], strict=False)) | dict(call.options)
    complete = len(options) + 1 == len(call.arguments) + len(call.options)
    if not (call.arguments and complete and options.keys() <= set(names)):
        raise InputError(
            f"Cannot use {quoted(call)}. Write {call.function}({', '.join(['x', *names])})."
        )
    return call.arguments[0], options


def _factor(call: Call, table: Table) -> Factor:
    inside, options = _arguments(call, _FACTORS[call.function])
    if isinstance(inside, Call) and inside.function in _FACTORS:
        inside, _ = _arguments(inside, ())
    levels = learn_levels(str(call), evaluate_labels(check_expression(inside), table))
    if "ref" not in options:
        return Factor(str(call), inside, levels)
    reference = str(options["ref"]).strip("'\"")
    if reference not in levels:
        raise unknown_name(f"level of {label(inside)} called", reference, filter(None, levels))
    others = (level for level in levels if level != reference)
    return Factor(label(inside), inside, (reference, *others))


def _basis(function: str, x: Floats, options: dict[str, Node]) -> Basis:
    if len(x) < 2 or x.min() == x.max():
        raise InputError("its values do not vary")
    if function == "scale":
        return Polynomial.z_score(x)
    degree = _whole(options, "degree", 1 if function == "poly" else 3, 1, MAX_DEGREE)
    if function == "poly":
        raw = _whole(options, "raw", 0, 0, 1)
        return Polynomial.raw(degree) if raw else Polynomial.orthogonal(x, degree)
    natural = function == "ns"
    if "knots" in options:
        inner = sorted(_constants(options["knots"]))
        return Spline((float(x.min()), *inner, float(x.max())), degree, natural)
    fewest = 1 if natural else degree
    df = _whole(options, "df", fewest, fewest, fewest + MAX_KNOTS)
    return Spline.at_quantiles(x, df - fewest, degree, natural)


def _whole(options: dict[str, Node], key: str, default: int, low: int, high: int) -> int:
    values = _constants(options[key]) if key in options else [default]
    if len(values) != 1 or values[0] not in range(low, high + 1):
        raise InputError(f"{key} must be a whole number from {low} to {high}")
    return int(values[0])


def _constants(node: Node) -> list[float]:
    match node:
        case Constant(float(value)):
            return [value]
        case Call("-", (Constant(float(value)),)):
            return [-value]
        case Call("c", arguments, ()):
            return [value for argument in arguments for value in _constants(argument)]
    raise InputError(f"{quoted(node)} is not a number or a list such as c(30, 50)")
