"""What every streamed input offers: blocks of rows whose lengths are known."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from foldwise.arrays import array_place
from foldwise.glm.matrix import spans

#: The values that one thread holds at a time: 64 MB of floats.
BLOCK_VALUES = 2**23


class Source(ABC):
    """The predictors, or a table that holds them."""

    lengths: Sequence[int]
    #: For a table, each column's name and whether it is stored as numbers.
    is_numeric: dict[str, bool] | None = None
    #: For an array, the shape of one row.
    row_shape: tuple[int, ...] = ()
    #: The files that are read in every pass, where they are known.
    files: Sequence[Path] = ()

    @abstractmethod
    def blocks(self, columns: Sequence[str] | None) -> list[Any]:
        """Each block as itself, a function that reads it, or a Dask task. None is all columns."""

    @property
    def place(self) -> Callable[[int], str]:
        """Words the position of a row. It pickles without the data."""
        return array_place


class Sliced(Source):
    """An array that is mapped into memory, and is read by slicing."""

    def __init__(self, array: Any) -> None:
        self._array, self.row_shape = array, array.shape[1:]
        self.files = [Path(array.filename)]
        self._spans = spans(len(array), BLOCK_VALUES * len(array) // array.size)
        self.lengths = [span.stop - span.start for span in self._spans]

    def blocks(self, columns: Sequence[str] | None) -> list[Any]:
        return [self._array[span] for span in self._spans]
