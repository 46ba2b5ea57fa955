"""What a result shows, described once as blocks and rendered as plain text or HTML."""

import html
import math
import numbers
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import polars as pl

# Control characters, line and paragraph separators, direction overrides and lone surrogates.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMERIC = re.compile(r"[-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?%?|-?inf|-|")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Rows of cells. A cell is text, a number (shown by `number`) or None (left blank)."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""

    def cells(self) -> list[list[str]]:
        """The rows as text that is safe to print."""
        return [[_cell(value) for value in row] for row in self.rows]

    def right_aligned(self) -> list[bool]:
        """For each column, whether it holds only numbers."""
        cells = self.cells()
        return [all(_NUMERIC.fullmatch(row[j]) for row in cells) for j in range(len(self.columns))]


Block: TypeAlias = Heading | Paragraph | Bullets | Table


class Displayed(ABC):
    """A result that describes itself in blocks, and so prints well everywhere."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """What this result shows, from top to bottom."""

    def __str__(self) -> str:
        return to_text(self.blocks())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return to_html(self.blocks())


def number(value: Any, digits: int = 4) -> str:
    """`value` to `digits` significant digits, keeping whole numbers whole. NaN is a dash."""
    x = float(value) + 0.0  # Adding zero turns -0.0 into 0.0.
    if math.isnan(x):
        return "-"
    if 10**digits - 0.5 <= abs(x) < 1e12:
        return f"{x:,.0f}" if abs(x) >= 9999.5 else f"{x:.0f}"
    return f"{x:.{digits}g}"


def count(n: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: "1 fold", "12,000 rows"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], limit: int = 5) -> str:
    """Items as a phrase: "a", "a and b", "a, b, c, d, e and 7 more"."""
    shown = list(items) if len(items) <= limit else [*items[:limit], f"{len(items) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def visible(text: str) -> str:
    """`text` with control characters written as escapes, so that it cannot drive a terminal."""
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def to_text(blocks: Iterable[Block]) -> str:
    """Blocks as plain text, a blank line between each and the next."""
    return "\n\n".join(filter(None, map(_text, blocks)))


def to_html(blocks: Iterable[Block]) -> str:
    """Blocks as an HTML fragment in which all text is escaped."""
    return "\n".join(['<div class="foldwise">', *map(_html, blocks), "</div>"])


def to_frame(columns: Mapping[str, Any]) -> "pl.DataFrame":
    """Named columns as a polars frame."""
    import polars as pl

    return pl.DataFrame(dict(columns), strict=False)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return number(value)
    return visible(str(value))


def _text(block: Block) -> str:
    match block:
        case Heading(text):
            return f"{visible(text)}\n{'-' * len(visible(text))}"
        case Paragraph(text):
            return visible(text)
        case Bullets(items):
            return "\n".join(f"- {visible(item)}" for item in items)
        case Table():
            return _text_table(block)


def _text_table(table: Table) -> str:
    rows = [[visible(name) for name in table.columns], *table.cells()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if right else str.ljust for right in table.right_aligned()]
    lines = [
        "  ".join(pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=True))
        for row in rows
    ]
    return "\n".join(filter(None, [visible(table.caption), *map(str.rstrip, lines)]))


def _element(tag: str, text: str, attributes: str = "") -> str:
    # Notebooks hand text between dollar signs to MathJax, unless a tag comes between them.
    escaped = html.escape(visible(text)).replace("$", "<span>$</span>")
    return f"<{tag}{attributes}>{escaped}</{tag}>"


def _html(block: Block) -> str:
    match block:
        case Heading(text):
            return _element("h3", text)
        case Paragraph(text):
            return _element("p", text)
        case Bullets(items):
            return f"<ul>{''.join(_element('li', item) for item in items)}</ul>" if items else ""
        case Table():
            return _html_table(block)


def _html_table(table: Table) -> str:
    styles = [f' style="text-align:{"right" if r else "left"}"' for r in table.right_aligned()]

    def row(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(cells, styles, strict=True)
        return f"<tr>{''.join(_element(tag, cell, style) for cell, style in pairs)}</tr>"

    caption = _element("caption", table.caption) if table.caption else ""
    body = "\n".join(row("td", cells) for cells in table.cells())
    return (
        f"<table>{caption}<thead>{row('th', table.columns)}</thead>\n<tbody>{body}</tbody></table>"
    )
