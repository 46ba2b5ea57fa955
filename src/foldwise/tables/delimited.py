"""CSV and its relatives: bytes to text, the dialect, then the cells."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import polars as pl

from foldwise.errors import InputError
from foldwise.tables import cells
from foldwise.tables.layout import SAMPLE_ROWS, Header, find_header, tidy
from foldwise.tables.table import Table

_SAMPLE_BYTES = 2**22
_DIALECT_CHARACTERS = 10_000


def read_delimited(data: bytes, source: str) -> tuple[Table, str]:
    """The table in a delimited file, mostly still as text, and its delimiter."""
    data = _as_utf8(data, source)
    start = data[:_SAMPLE_BYTES].decode(errors="ignore")
    delimiter = _delimiter(start)
    try:
        top = list(islice(_records(start, delimiter), SAMPLE_ROWS))
        header = _with_row_labels(find_header([row for _, row in top], source), top)
        body = _read_body(data, delimiter, header, top, source)
    except csv.Error as error:
        raise InputError(f"Cannot read {source}: {error}. Look for an unclosed quote.") from error
    first_line = top[header.row][0] + 1
    texts = body.select(pl.col(pl.String))

    def locate(row: int) -> str:
        breaks = sum(int(text.head(row).str.count_matches("\n").sum()) for text in texts)
        return f"line {first_line + row + breaks} of {source}"

    return tidy(body, header, locate), delimiter


def _as_utf8(data: bytes, source: str) -> bytes:
    if not data.isascii() or b"\0" in data[:1000]:
        from charset_normalizer import from_bytes

        encodings = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
        match = from_bytes(data, cp_isolation=encodings, threshold=1.0).best()
        if match is None or "\0" in str(match):
            raise InputError(f"{source} is not text in a known encoding. Save it as UTF-8 CSV.")
        data = str(match).encode()
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _delimiter(start: str) -> str:
    from clevercsv import Detector

    lines = "\n".join(line[:1000] for line in start[: 100 * _DIALECT_CHARACTERS].splitlines())
    sample = lines[: lines.rfind("\n", 0, _DIALECT_CHARACTERS)] if len(lines) > 10_000 else lines
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    return str(dialect.delimiter if dialect else "") or ","


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of its last line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def _with_row_labels(header: Header, top: list[tuple[int, list[str]]]) -> Header:
    """R's write.table gives every row one more cell than it gives the header."""
    rows = [row for _, row in top[header.row + 1 :] if row]
    if all(len(row) == len(header.names) + 1 for row in rows) and any(row[-1] for row in rows):
        return Header(header.row, ["", *header.names])
    return header


def _read_body(
    data: bytes, delimiter: str, header: Header, top: list[tuple[int, list[str]]], source: str
) -> pl.DataFrame:
    width = len(header.names)
    schema = {str(position): pl.String for position in range(width)}
    try:
        return pl.read_csv(
            data,
            has_header=False,
            separator=delimiter,
            skip_lines=top[header.row][0],
            schema=schema,
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Cannot read {source}: {error}") from error
