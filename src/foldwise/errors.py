"""The error and the warning that foldwise raises."""

import difflib
import importlib
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

_PACKAGE = str(Path(__file__).parent)


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, the place and the remedy."""


class FoldwiseWarning(UserWarning):
    """A result was produced, but something about it needs attention."""


def warn(message: str) -> None:
    """Issue a `FoldwiseWarning` that points at the caller's own line."""
    import inspect

    frame, depth = inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, FoldwiseWarning, stacklevel=depth)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the near match if there is one."""
    by_folded = {choice.casefold(): choice for choice in known}
    near = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    if near:
        return InputError(f"There is no {kind} {name!r}. Did you mean {by_folded[near[0]]!r}?")
    choices = list(by_folded.values())
    listed = ", ".join(map(repr, choices[:20])) + (", ..." if len(choices) > 20 else "")
    return InputError(f"There is no {kind} {name!r}. Choose from {listed}.")


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the '{extra}' extra. "
            f"In your copy of foldwise, run: pip install '.[{extra}]'"
        ) from error
