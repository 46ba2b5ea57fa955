"""CSV and its relatives: bytes to text, the dialect, then the cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

import polars as pl
from charset_normalizer import from_bytes

from foldwise.errors import InputError
from foldwise.tables import cells
from foldwise.tables.layout import SAMPLE_ROWS, Header, find_header, tidy
from foldwise.tables.table import Table

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 2**20
_DIALECT_LINES = 50
_DIALECT_LINE_LENGTH = 1000
_LONE_COLUMN_WITH_DECIMAL_COMMAS = re.compile(
    r"[^,;\t|\n]+(?:\n(?:-?\d+(?:,\d+)?(?:[eE][+-]?\d+)?|NA|\"\")?)+"
)

_Record: TypeAlias = tuple[int, list[str]]  # The line on which it starts, and its cells.


def read_delimited(data: bytes, source: str, *, as_text: bool) -> tuple[Table, str]:
    """A delimited file's table, and its delimiter. Plain numbers are parsed unless `as_text`."""
    data = _as_utf8(data, source)
    start = data[: data.find(b"\n", _SAMPLE_BYTES) + 1 or None].decode()
    delimiter = _delimiter(start)
    top = list(islice(_records(start, delimiter, source, strict=False), SAMPLE_ROWS))
    header = _with_row_labels(find_header([row for _, row in top], source), top)
    header_line, names = top[header.row]
    quotes = data.count(b'"') if b'"' in data else 0  # Searching is far quicker than counting.
    body = None
    if quotes % 2 == 0 and len(names) == len(header.names) and f'{delimiter} "' not in start:
        body = _regular_body(data, delimiter, top[header.row :], as_text)
    if body is None:
        records = islice(_records(data.decode(), delimiter, source), header.row + 1, None)
        body = _irregular_body(records, len(header.names), source)
    first_line = header_line + 1 + "".join(names).count("\n")
    multiline = quotes > 0 and data.count(b"\n", 0, -1) + 1 >= first_line + body.height
    return tidy(body, header, _locator(body, first_line, multiline, source)), delimiter


def _as_utf8(data: bytes, source: str) -> bytes:
    """UTF-8, in which every line ends with a line feed."""
    if not data.isascii() or b"\0" in data:  # Plain ASCII is spared two copies.
        # A table is noise to the library's ranking of prose. Shown one character, it ranks nothing,
        # and prefers Unicode wherever the whole file decodes as that.
        match = from_bytes(data, steps=1, chunk_size=1, threshold=2, cp_isolation=_ENCODINGS).best()
        if match is None or "\0" in str(match):
            raise InputError(f"{source} is not text in a known encoding. Save it as UTF-8 CSV.")
        data = str(match).encode()
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"


def _delimiter(start: str) -> str:
    lines = start.split("\n", _DIALECT_LINES)[:_DIALECT_LINES]
    sample = "\n".join(line[:_DIALECT_LINE_LENGTH].rstrip("\r") for line in lines)
    if _LONE_COLUMN_WITH_DECIMAL_COMMAS.fullmatch(sample):
        return ";"
    candidates = [delimiter for delimiter in ",;\t|" if delimiter in sample] or [","]
    if len(candidates) == 1:  # Nothing to decide, and CleverCSV takes 0.1 s to import.
        return candidates[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates)
    return str(dialect.delimiter if dialect else "") or ","


def _records(text: str, delimiter: str, source: str, strict: bool = True) -> Iterator[_Record]:
    if '" ' in text:
        text = re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', text)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Cannot read line {line} of {source}: {error}. Close its quotes, and double any "
            "quote within a quoted cell."
        ) from error


def _with_row_labels(header: Header, top: list[_Record]) -> Header:
    """R's write.table starts each row with a distinct label, for which the header has no cell."""
    rows = [row for _, row in top[header.row + 1 :] if row]
    longer = len(header.names) > 1 and all(len(row) == len(header.names) + 1 for row in rows)
    if (
        longer
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    ):
        return Header(header.row, ["", *header.names])
    return header


def _regular_body(
    data: bytes, delimiter: str, top: list[_Record], as_text: bool
) -> pl.DataFrame | None:
    """The rows below the header `top[0]`, at full speed, if the file keeps to RFC 4180.

    Columns that start as plain numbers are parsed as they are read, unless a later cell objects.
    """

    def read(first_line: int, dtypes: list[type[pl.DataType]]) -> pl.DataFrame:
        schema = {str(position): dtype for position, dtype in enumerate(dtypes)}
        return pl.read_csv(
            data, has_header=False, separator=delimiter, skip_lines=first_line - 1, schema=schema
        )

    (header_line, names), *records = top
    if records and not as_text and all(len(row) == len(names) for _, row in records):
        columns = zip(*(row for _, row in records), strict=True)
        with suppress(pl.exceptions.PolarsError):
            return read(records[0][0], list(map(cells.plain_type, columns)))
    with suppress(pl.exceptions.PolarsError):
        return read(header_line, [pl.String] * len(names)).slice(1)
    return None


def _irregular_body(records: Iterator[_Record], width: int, source: str) -> pl.DataFrame:
    """The same for a file with inch marks or ragged rows, naming any line that cannot be used."""

    def fitted(line: int, row: list[str]) -> list[str]:
        if len(row) > width and any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"There are {len(row)} cells on line {line} of {source}, but {width} column "
                "names. Put quotes around any cell that holds the separator."
            )
        return row[:width] + [""] * (width - len(row))

    schema = {str(position): pl.String for position in range(width)}
    parts = [pl.DataFrame(schema=schema)]
    while rows := [fitted(*record) for record in islice(records, 1 + 1_000_000 // width)]:
        parts.append(pl.DataFrame(rows, schema=schema, orient="row"))
    return pl.concat(parts)


def _locator(
    body: pl.DataFrame, first_line: int, multiline: bool, source: str
) -> Callable[[int], str]:
    """Rows are lines, but for line breaks within quoted cells."""
    counts = pl.sum_horizontal(pl.lit(0), pl.col(pl.String).str.count_matches("\n", literal=True))
    breaks = body.select(counts).to_series() if multiline else pl.Series(dtype=pl.UInt32)
    return lambda row: f"line {first_line + row + int(breaks.head(row).sum())} of {source}"
