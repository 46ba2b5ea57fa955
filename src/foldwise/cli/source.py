"""The data of `foldwise fit`: a table in memory, or Parquet to be streamed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from foldwise.cli.options import option
from foldwise.errors import InputError

Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "Stream Parquet on this Dask cluster's workers.")
]


def is_to_stream(
    context: typer.Context, file: Path, scheduler: str | None, outputs: Sequence[Path | None]
) -> bool:
    """Whether to stream `file`. A cluster stays connected for the rest of the command."""
    from foldwise.files import check_outputs
    from foldwise.streaming.cluster import connected
    from foldwise.streaming.parquet import Parquet, is_parquet

    if not is_parquet(file):
        if scheduler is not None and file.exists():
            raise InputError(
                f"A cluster reads only Parquet, and {file} is not. Convert it, or omit --scheduler."
            )
        return False
    parquet = Parquet(file)
    check_outputs(outputs, parquet.files)
    if scheduler is not None:
        context.with_resource(connected(scheduler))
    return scheduler is not None or file.is_dir() or not parquet.fits_in_memory()
