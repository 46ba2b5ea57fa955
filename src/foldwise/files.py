"""Writing files without ever losing one."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from foldwise.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it becomes `path` only if the block succeeds."""
    target = Path(path)
    try:
        if target.exists() and not (target.is_file() or target.is_dir()):
            yield target  # A pipe or a device holds nothing to lose, and must not be replaced.
            return
        target = target.resolve()
        scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
        try:
            yield scratch
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write {path}: {reason}. Choose another place.") from error


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike]) -> None:
    """Refuse, before any work is done, outputs that would fail or overwrite an input."""
    paths = (Path("/dev/stdin" if str(source) == "-" else source) for source in inputs)
    sources = [path for path in paths if path.is_file()]
    seen: set[Path] = set()
    for output in (Path(output) for output in outputs if output is not None):
        if output.is_dir():
            raise InputError(f"Cannot write {output}: it is a folder. Give a file name.")
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(f"{output} is an input and would be overwritten. Choose another name.")
        if not output.resolve().parent.is_dir():
            raise InputError(
                f"Cannot write {output}: there is no folder {output.parent}. Create it first."
            )
        if output.resolve() in seen:
            raise InputError(f"Two outputs would be written to {output}. Give each its own name.")
        seen.add(output.resolve())
