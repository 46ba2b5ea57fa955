"""CSV that a spreadsheet opens without running anything in it."""

import sys

import polars as pl

from foldwise.files import PathLike, replacing
from foldwise.tables.cells import columns_of
from foldwise.tables.frames import check_distinct

# However it is written. Dashes alone stand for a gap.
_SIGNED_NUMBER = (
    r"^ *(?:-+|[+-][ \p{Sc}]*(?:[0-9.,][0-9.,' ]*(?:[eE][+-]?[0-9]+)?|[iI]nf)[ %\p{Sc}]*)$"
)


def write_csv(frame: pl.DataFrame, path: PathLike | None = None, delimiter: str = ",") -> None:
    """Write a frame as UTF-8: to a file, atomically, or to standard output if `path` is None."""
    names = _inert(pl.Series(frame.columns, dtype=pl.String)).to_list()
    check_distinct(names)
    columns = (
        _inert(column.cast(pl.String))
        if column.dtype in (pl.String, pl.Enum, pl.Categorical)
        else column
        for column in columns_of(frame).values()
    )
    safe = pl.DataFrame(dict(zip(names, columns, strict=True)))
    # Polars would hide a closed pipe in an error of its own, so Python does the writing.
    parts = (
        safe.slice(start, 100_000)
        .write_csv(include_header=start == 0, separator=delimiter)
        .encode()
        for start in range(0, max(safe.height, 1), 100_000)
    )
    if path is None:
        sys.stdout.buffer.writelines(parts)
        sys.stdout.flush()
        return
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(parts)


def _inert(text: pl.Series) -> pl.Series:
    """An apostrophe before text that a spreadsheet would take for a formula; -1.5 needs none."""
    is_number = text.str.contains(_SIGNED_NUMBER).fill_null(False)
    return text.zip_with(is_number, text.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}"))
