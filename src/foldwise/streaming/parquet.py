"""A Parquet file or folder, read through polars a slice at a time."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl

from foldwise.display import listing
from foldwise.errors import InputError
from foldwise.files import PathLike
from foldwise.glm.matrix import spans
from foldwise.streaming import source
from foldwise.tables import limits

_SUFFIXES = (".parquet", ".parq", ".pq", "")
_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_MOST_LEVELS = 2048


def is_parquet(path: Path) -> bool:
    """Whether `path` is a folder, or a file that starts as Parquet does."""
    if not path.is_file():
        return path.is_dir()
    with _reading(path), path.open("rb") as file:
        start = file.read(1000)
    return start.startswith(b"PAR1") and b"\0" in start


class Parquet(source.Source):
    """A folder's files are taken in natural order, and its key=value folders become columns."""

    is_numeric: dict[str, bool]

    def __init__(self, path: PathLike) -> None:
        root = Path(path).absolute()
        if not is_parquet(root):
            cause = "it is not Parquet" if root.exists() else "there is no such file or folder"
            raise InputError(
                f"Cannot stream {path}: {cause}. Give a Parquet file or folder, or a data frame."
            )
        self._is_folder = root.is_dir()
        self.files = _files_in(root) if self._is_folder else [root]
        schemas, heights = zip(*map(self._describe, self.files), strict=True)
        for file, schema in zip(self.files, schemas, strict=True):
            if odd := sorted(schema.keys() ^ schemas[0].keys()):
                raise InputError(
                    f"Only one of {self.files[0]} and {file} has {listing(odd)}. "
                    "Give every file in the folder the same columns."
                )
        self.is_numeric = {name: all(each[name] for each in schemas) for name in schemas[0]}
        step = source.BLOCK_VALUES // max(len(self.is_numeric), 16)
        self._slices = [
            (file, span)
            for file, height in zip(self.files, heights, strict=True)
            for span in spans(height, step)
        ]
        self.lengths = [span.stop - span.start for _, span in self._slices]
        names = [str(file.relative_to(root.parent)) for file in self.files]
        self._place = partial(_place, names, [0, *accumulate(heights)])

    def _describe(self, file: Path) -> tuple[dict[str, bool], int]:
        with _reading(file):
            scan = _scan(file, self._is_folder)
            types, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
        return {n: t.is_numeric() for n, t in types.items() if not _INDEX.fullmatch(n)}, height

    @property
    def place(self) -> Callable[[int], str]:
        return self._place

    def blocks(self, columns: Sequence[str] | None) -> list[Any]:
        names = list(self.is_numeric if columns is None else columns)
        return [partial(_read, *each, names, self._is_folder) for each in self._slices]

    def fits_in_memory(self) -> bool:
        """A fit in memory holds about four copies: the file, the table, the design and its own."""
        if not self.lengths:
            return True
        file, span = self._slices[0]
        top = _read(file, slice(0, min(span.stop, 20_000)), list(self.is_numeric), self._is_folder)
        levels = [
            column.n_unique() if column.dtype in (pl.String, pl.Categorical, pl.Enum) else 1
            for column in top
        ]
        width = sum(count if count <= _MOST_LEVELS else 1 for count in levels)
        return 4 * 8 * sum(self.lengths) * width <= limits.max_design_bytes()


def _files_in(folder: Path) -> list[Path]:
    """The data files. Spark and Dask start the names of all others with a dot or an underscore."""

    def natural(file: Path) -> list[Any]:
        parts = re.split(r"([0-9]+)", str(file))
        return [[int(part) if i % 2 else part for i, part in enumerate(parts)], file]

    def is_hidden(name: str) -> bool:
        return name.startswith((".", "_")) and "=" not in name

    files = [
        file
        for file in folder.rglob("*")
        if file.is_file()
        and file.suffix.lower() in _SUFFIXES
        and not any(map(is_hidden, file.relative_to(folder).parts))
    ]
    if not files:
        raise InputError(f"The folder {folder} holds no Parquet files. Check the name.")
    return sorted(files, key=natural)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"Cannot read {file} as Parquet: {reason}. Check that it is whole and, on a cluster, "
            "that every worker sees it at this path."
        ) from error


def _scan(file: Path, in_folder: bool) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=in_folder)


def _read(file: Path, span: slice, columns: list[str], in_folder: bool) -> pl.DataFrame:
    with _reading(file):
        scan = _scan(file, in_folder).slice(span.start, span.stop - span.start)
        return scan.select(columns).collect()


def _place(names: list[str], starts: list[int], row: int) -> str:
    file = bisect_right(starts, row) - 1
    return f"row {row - starts[file] + 1} of {names[file]}"
