"""The grammar of R's formulas, parsed to a tree. No text is ever handed to Python to evaluate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from foldwise.errors import InputError
from foldwise.tables.limits import MAX_NESTING
from foldwise.tables.wording import quoted

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<name>{_NAME})|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |`(?P<column>(?:[^`\\]|\\.)*)`|(?P<text>"[^"]*"|'[^']*')|(?P<symbol>[<>=!]=|\*\*|\S))""",
    re.VERBOSE | re.DOTALL,
)
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_PRECEDENCE = (("~",), COMPARISONS, ("+", "-"), ("*", "/"), (":",))
_TRUTH = {"TRUE": 1.0, "True": 1.0, "FALSE": 0.0, "False": 0.0}


@dataclass(frozen=True)
class Column:
    name: str

    def __str__(self) -> str:
        if re.fullmatch(_NAME, self.name) and self.name not in (".", *_TRUTH):
            return self.name
        return "`" + re.sub(r"([`\\])", r"\\\1", self.name) + "`"


@dataclass(frozen=True)
class Constant:
    """A number, a quoted text, or the dot that stands for all other columns (None)."""

    value: float | str | None
    spelling: str

    def __str__(self) -> str:
        return self.spelling


@dataclass(frozen=True)
class Call:
    """A function of arguments. Parentheses are the function "", and a sign is "-" or "+"."""

    function: str
    arguments: tuple["Node", ...]
    options: tuple[tuple[str, "Node"], ...] = ()

    def __str__(self) -> str:
        inside = [*map(str, self.arguments), *(f"{key} = {value}" for key, value in self.options)]
        if self.function in ("-", "+"):
            return self.function + inside[0]
        return f"{self.function}({', '.join(inside)})"


@dataclass(frozen=True)
class Chain:
    """Operators of one precedence, applied from the left. Flat, so a long sum is not deep."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]

    def __str__(self) -> str:
        parts = (f"{op}{node}" if op in "^:/" else f" {op} {node}" for op, node in self.rest)
        return str(self.first) + "".join(parts)


Node: TypeAlias = Column | Constant | Call | Chain


def label(node: Node) -> str:
    """The name of a variable in results: a column's own name, or else the expression."""
    return node.name if isinstance(node, Column) else str(node)


def columns_in(node: Node) -> Iterator[str]:
    """The names of the columns that an expression reads."""
    if isinstance(node, Column):
        yield node.name
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from columns_in(argument)
    elif isinstance(node, Chain):
        for operand in (node.first, *(operand for _, operand in node.rest)):
            yield from columns_in(operand)


def parse(text: str) -> Node:
    """The tree of a formula or of one expression."""
    parser = _Parser(text)
    node = parser.chain(0, depth=0)
    parser.expect("")
    return node


class _Parser:
    """Recursive descent, with R's precedence."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.tokens = [
            (str(match.lastgroup), match[str(match.lastgroup)])
            for match in _TOKEN.finditer(text.strip())
        ] + [("symbol", "")] * 2

    def accept(self, *symbols: str) -> str | None:
        kind, token = self.tokens[self.position]
        if kind != "symbol" or token not in symbols:
            return None
        self.position += 1
        return token

    def expect(self, symbol: str) -> None:
        if self.accept(symbol) is None:
            raise self.unexpected()

    def unexpected(self) -> InputError:
        token = self.tokens[self.position][1]
        problem = f"has an unexpected {quoted(token)}" if token else "ends too soon"
        return InputError(
            f"The formula {quoted(self.text)} {problem}. Write it as in R, such as "
            "y ~ a + log(b) + a:c, with backticks around names like `net income`."
        )

    def chain(self, level: int, depth: int) -> Node:
        if level == len(_PRECEDENCE):
            return self.power(depth)
        first, rest = self.chain(level + 1, depth), []
        while operator := self.accept(*_PRECEDENCE[level]):
            rest.append((operator, self.chain(level + 1, depth)))
        return Chain(first, tuple(rest)) if rest else first

    def power(self, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise InputError(f"The formula nests more than {MAX_NESTING} deep. Simplify it.")
        if sign := self.accept("-", "+"):
            return Call(sign, (self.power(depth + 1),))
        base = self.atom(depth)
        return Chain(base, (("^", self.power(depth + 1)),)) if self.accept("^", "**") else base

    def atom(self, depth: int) -> Node:
        if self.accept("("):
            inside = self.chain(1, depth + 1)
            self.expect(")")
            return Call("", (inside,))
        kind, token = self.tokens[self.position]
        if kind == "symbol":
            raise self.unexpected()
        self.position += 1
        if kind == "column":
            return Column(re.sub(r"\\([`\\])", r"\1", token))
        if kind != "name":
            return Constant(float(token) if kind == "number" else token[1:-1], token)
        if self.accept("("):
            return self.call(token, depth + 1)
        return Constant(_TRUTH.get(token), token) if token in (".", *_TRUTH) else Column(token)

    def call(self, function: str, depth: int) -> Call:
        arguments, options = [], []
        while True:
            kind, key = self.tokens[self.position]
            if kind == "name" and self.tokens[self.position + 1] == ("symbol", "="):
                self.position += 2
                options.append((key, self.chain(1, depth)))
            else:
                arguments.append(self.chain(1, depth))
            if not self.accept(","):
                self.expect(")")
                return Call(function, tuple(arguments), tuple(options))
