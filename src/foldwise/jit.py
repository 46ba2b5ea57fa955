"""Compiling kernels with numba: cached on disk, free of the GIL, and announced when it is slow."""

import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused so that they vectorise. Blanket fastmath would also assume that
# nothing is infinite, and limits and penalty factors often are.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}

# Callees allocate nothing, so they need no reference counting, which would cost more than their
# arithmetic; and Python never calls them, so they need no wrapper.
_CALLEE = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(source.read_bytes() for source in sorted(folder.glob("*.py"))))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba's cache watches one file only. Naming the entry after the whole folder's text makes it
    # notice a change to a callee in the next file.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):08x}"
    try:
        return cast("Function", numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package nor the home folder is writable.
        return cast("Function", numba.njit(nogil=True, **_OPTIONS)(function))


def callee(function: Function) -> Function:
    """Compile a function that only kernels call. It may neither allocate nor return arrays."""
    return cast("Function", numba.njit(**_CALLEE)(function))


def inlined(function: Function) -> Function:
    """A callee in an inner loop, where passing its arguments would cost more than its work."""
    return cast("Function", numba.njit(**_CALLEE, forceinline=True)(function))


def by_layout(**versions: Callable[..., Any]) -> Callable[..., Any]:
    """One callee with a version for each NamedTuple, by name, that may be its first argument."""

    def choose(layout: Any, *_: Any) -> Callable[..., Any]:
        return versions[layout.instance_class.__name__]

    def generic(layout: Any, *arguments: Any) -> Any:
        return versions[type(layout).__name__](layout, *arguments)

    overload(generic, strict=False, jit_options={**_CALLEE, "forceinline": True})(choose)
    return generic


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once in a process."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("foldwise"):
            self.given = True
            print("foldwise: compiling for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """Nothing more to say."""


event.register("numba:compile", _CompileNotice())
