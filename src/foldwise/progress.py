"""A progress bar that appears only once work has proved to be long."""

import sys
import threading
import time
from typing import Any, Self

PATIENCE_SECONDS = 1.0


class Progress:
    """Shows the share of a job that is done, on stderr or in a notebook.

    `show=None` draws on a terminal or in a notebook only; True and False decide outright.
    """

    def __init__(self, description: str = "", show: bool | None = False) -> None:
        self._description = description
        self._show = (sys.stderr.isatty() or "ipykernel" in sys.modules) if show is None else show
        self._started = time.monotonic()
        self._done = 0.0
        self._bar: Any = None
        self._lock = threading.Lock()

    def advance(self, share: float) -> None:
        """Record that a further `share` of the whole job, between 0 and 1, is done."""
        with self._lock:
            self._done = min(1.0, self._done + share)
            if self._show and time.monotonic() - self._started >= PATIENCE_SECONDS:
                self._draw()

    def _draw(self) -> None:
        if self._bar is None:
            from tqdm.auto import tqdm

            layout = "{l_bar}{bar}| {elapsed}"
            self._bar = tqdm(total=1.0, desc=self._description, leave=False, bar_format=layout)
        self._bar.n = self._done
        self._bar.update(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
