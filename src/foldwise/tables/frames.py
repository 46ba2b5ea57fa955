"""Tables from pandas and polars frames. pandas needs no pyarrow here."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from foldwise.errors import InputError
from foldwise.tables import cells
from foldwise.tables.column_types import Conventions, type_columns
from foldwise.tables.table import Table
from foldwise.tables.wording import quoted


def as_table(data: Any, *, na: Sequence[str | float] = ()) -> Table:
    """A table over a pandas or polars frame, sharing its numbers where their layout allows."""
    if isinstance(data, Table):
        return data
    return type_columns(Table(to_polars(data)), Conventions(na=na, typed=True))


def check_distinct(names: Sequence[str]) -> None:
    """Refuse a name that two columns share: it could mean either."""
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"{count} columns are named {quoted(name)}. Give each its own name.")


def to_polars(data: Any) -> pl.DataFrame:
    """Any supported frame as a polars frame, with its text not yet typed."""
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if isinstance(data, pl.DataFrame):
        return data
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        names = [str(name) for name in data.columns]
        check_distinct(names)
        columns = (_from_pandas(column) for _, column in data.items())
        return pl.DataFrame(dict(zip(names, columns, strict=True)))
    if hasattr(data, "__arrow_c_stream__"):
        return pl.DataFrame(data)
    raise InputError(
        f"Columns can be named only in a pandas or polars frame, not in a {type(data).__name__}. "
        "Pass a frame, or pass the values themselves."
    )


def _from_pandas(column: Any) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        values = column.to_numpy()
        usual = dtype.isnative and (dtype.kind != "f" or dtype.itemsize in (4, 8))
        return pl.Series(values if usual else values.astype(np.float64))
    if dtype.kind == "f":
        return pl.Series(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        return pl.Series(column.to_numpy(dtype=f"{dtype.kind}8[us]"))
    if dtype.name == "category":
        codes = column.cat.codes.to_numpy()
        labels = cells.as_text(_from_objects(dtype.categories.tolist()))
        distinct = labels.cast(pl.Enum(labels.drop_nulls().unique(maintain_order=True)))
    else:
        try:
            codes, objects = column.factorize()
        except TypeError:  # Lists and other unhashable cells.
            codes, objects = column.map(str).factorize()
        distinct = _from_objects(objects.tolist())
    positions = pl.Series(codes)
    return distinct.gather(cells.blank(positions, positions < 0))


def _from_objects(values: list[Any]) -> pl.Series:
    """Python objects in the type that they share, or else as text."""
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    kinds = set(map(type, values))
    if kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    text = pl.Series([str(value) for value in values], dtype=pl.String)
    numbers = None if str in kinds else cells.to_numbers(text)
    return text if numbers is None else numbers
