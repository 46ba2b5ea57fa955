"""What commands print: results as text or JSON on stdout, and remarks on stderr."""

import io
import json
import shlex
import sys
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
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
