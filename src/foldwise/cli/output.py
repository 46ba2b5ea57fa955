"""What commands put out: text or JSON on stdout, remarks on stderr, and plots."""

import io
import json
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise.display import Block

_arguments: ContextVar[Sequence[str]] = ContextVar("arguments", default=())


def begin(arguments: Sequence[str]) -> None:
    """Remember the command, and let a terminal with a narrow encoding print any name."""
    _arguments.set(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def command_line() -> str:
    """The running command, quoted so that it can be pasted into a shell."""
    return shlex.join(["foldwise", *_arguments.get()])


def check_files(
    inputs: Sequence[Path], files: Sequence[Path | None], plots: Sequence[Path | None] = ()
) -> None:
    """Refuse, before any work is done, outputs that cannot or must not be written."""
    from foldwise.files import check_outputs
    from foldwise.present.figures import check_figure_path

    check_outputs([*plots, *files], inputs)
    for path in plots:
        check_figure_path(path)


def draw(path: Path | None, plot: Callable[[Any], object]) -> None:
    """Save what `plot` draws on new axes, if a file was asked for."""
    from foldwise.present.figures import new_figure, save_figure

    if path is not None:
        plot((figure := new_figure()).add_subplot())
        save_figure(figure, path)


def print_blocks(blocks: Iterable["Block"]) -> None:
    """Print a result for a person to read."""
    from foldwise.display import to_text

    print(to_text(list(blocks)), flush=True)


def print_json(content: dict[str, Any]) -> None:
    """Print one strict JSON object."""
    print(json.dumps(content, indent=2, allow_nan=False), flush=True)


def remark(text: str) -> None:
    """Say something beside the result, on stderr, where it cannot corrupt JSON or CSV."""
    from foldwise.display import Paragraph, to_text

    print(to_text([Paragraph(text)]), file=sys.stderr)
