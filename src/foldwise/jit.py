"""Compiling kernels with numba: cached on disk, free of the GIL, and announced when it is slow."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused so that they vectorise. Blanket fastmath would also assume that
# nothing is infinite, and limits and penalty factors often are.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    try:
        return cast("Function", numba.njit(cache=True, nogil=True, **OPTIONS)(function))
    except RuntimeError:  # Neither the package nor the home folder is writable.
        return cast("Function", numba.njit(nogil=True, **OPTIONS)(function))


def callee(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of each of them."""
    lean = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast("Function", numba.njit(**lean, **OPTIONS)(function))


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
