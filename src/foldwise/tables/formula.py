"""The algebra of a formula: which targets and which terms it asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from foldwise.errors import InputError
from foldwise.tables.limits import MAX_FORMULA_COLUMNS, MAX_INTERACTION_ORDER
from foldwise.tables.syntax import Call, Chain, Column, Constant, Node, columns_in, parse
from foldwise.tables.table import Table
from foldwise.tables.wording import quoted

# An ordered set of terms, each a set of positions in the list of variables.
_Terms: TypeAlias = dict[frozenset[int], None]


@dataclass(frozen=True)
class Terms:
    """The right side of a formula: main effects first, then interactions by their order."""

    variables: list[Node]
    terms: list[tuple[int, ...]]
    intercept: bool


def split_formula(text: str, table: Table) -> tuple[list[Node], Node]:
    """The targets and the right side, with columns spelt as the table spells them."""
    match parse(text if not text.lstrip().startswith("~") else f"1 {text}"):
        case Chain(Constant(1.0), (("~", right),)):
            return [], _resolved(right, table)
        case Chain(left, (("~", right),)):
            several = isinstance(left, Call) and left.function in ("cbind", "Surv")
            targets = left.arguments if isinstance(left, Call) and several else (left,)
            if isinstance(left, Call) and left.options:
                raise InputError(f"In {quoted(left)}, give the arguments in order, without names.")
            return [_resolved(target, table) for target in targets], _resolved(right, table)
    raise InputError(f"The formula {quoted(text)} needs exactly one ~, as in y ~ a + b.")


def _resolved(node: Node, table: Table) -> Node:
    if isinstance(node, Column):
        return Column(table.resolve(node.name))
    if isinstance(node, Chain):
        rest = tuple((operator, _resolved(operand, table)) for operator, operand in node.rest)
        return Chain(_resolved(node.first, table), rest)
    if isinstance(node, Call):
        if node.function.isalnum() and str(node) in table.frame:  # A name such as CO(GT).
            return Column(str(node))
        arguments = tuple(_resolved(argument, table) for argument in node.arguments)
        return Call(node.function, arguments, node.options)
    return node


def expand(right: Node, others: Callable[[], Sequence[str]]) -> Terms:
    """Multiply out the right side of a formula. `others` gives the columns that a dot means."""
    algebra = _Algebra(others)
    terms = sorted(algebra.terms(right), key=len)
    used = sorted({index for term in terms for index in term})
    position = {index: place for place, index in enumerate(used)}
    variables = list(algebra.variables)
    return Terms(
        [variables[index] for index in used],
        [tuple(sorted(position[index] for index in term)) for term in terms],
        algebra.intercept,
    )


class _Algebra:
    """Wilkinson and Rogers's operators, as R applies them."""

    def __init__(self, others: Callable[[], Sequence[str]]) -> None:
        self.others = others
        self.variables: dict[Node, int] = {}
        self.intercept = True

    def terms(self, node: Node, adding: bool = True) -> _Terms:
        match node:
            case Constant(None):
                return {self.main_effect(Column(name)): None for name in self.others()}
            case Constant(0.0 | 1.0 as value):
                self.intercept = bool(value) == adding
                return {}
            case Call("" | "+", (inside,)):
                return self.terms(inside, adding)
            case Call("-", (inside,)):
                self.terms(inside, not adding)
                return {}
            case Chain(base, (("^", Constant(float(power))),)) if power.is_integer() and power > 0:
                return self.power(self.terms(base), int(power))
            case Chain(first, rest):
                terms = self.terms(first, adding)
                for operator, operand in rest:
                    other = self.terms(operand, adding != (operator == "-"))
                    terms = self.combine(terms, operator, other)
                return terms
        if not list(columns_in(node)):
            raise InputError(
                f"{quoted(node)} names no column. Put arithmetic inside I(), and a column's name "
                "in backticks."
            )
        return {self.main_effect(node): None}

    def main_effect(self, node: Node) -> frozenset[int]:
        return frozenset([self.variables.setdefault(node, len(self.variables))])

    def power(self, base: _Terms, power: int) -> _Terms:
        terms = base
        for _ in range(min(power, len(base)) - 1):
            terms, before = _interactions(base, terms), terms
            if len(terms) == len(before):
                break
        return terms

    def combine(self, left: _Terms, operator: str, right: _Terms) -> _Terms:
        if operator == ":":
            return _interactions(left, right)
        if operator == "-":
            for term in right:
                left.pop(term, None)
        elif operator == "+":
            left |= right
        elif operator == "*":
            left |= right | _interactions(left, right)
        elif operator == "/":
            left |= _interactions({frozenset().union(*left): None}, right)
        else:
            raise InputError(
                f"In a formula, this use of {operator} must be inside I(), as in I(age > 50)."
            )
        _check_count(len(left))
        return left


def _interactions(left: _Terms, right: _Terms) -> _Terms:
    terms: _Terms = {}
    for one in left:
        products = [one | other for other in right]
        terms |= dict.fromkeys(products)
        _check_order(max(map(len, products), default=0))
        _check_count(len(terms))
    return terms


def _check_order(order: int) -> None:
    if order > MAX_INTERACTION_ORDER:
        raise InputError(
            f"The formula multiplies {order} variables in one term, and the limit is "
            f"{MAX_INTERACTION_ORDER}. Use fewer interactions, such as (a + b + c)^2."
        )


def _check_count(count: int) -> None:
    if count > MAX_FORMULA_COLUMNS:
        raise InputError(
            f"The formula expands to at least {count:,} terms, and the limit is "
            f"{MAX_FORMULA_COLUMNS:,} columns. Use fewer interactions."
        )
