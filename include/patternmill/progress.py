"""Progress of long work. The library reports it here; whoever runs the library may show it."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 10


class Display(Protocol):
    """The part of `rich.progress.Progress` that is used."""

    def add_task(self, description: str, *, total: float | None) -> Any: ...
    def advance(self, task_id: Any, advance: float) -> None: ...
    def remove_task(self, task_id: Any) -> None: ...


_displays: list[Display] = []


@contextmanager
def shown_on(display: Display) -> Iterator[None]:
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)


class Progress:
    """`with Progress("Mining rules", total=12) as progress: ...; progress.advance()`, from any thread.

    With no display, long work writes a line to the log now and then.
    """

    def __init__(self, description: str, total: float | None = None) -> None:
        self._bars = [(display, display.add_task(description, total=total)) for display in _displays]
        self._description, self._total, self._done = description, total, 0.0
        self._started = self._logged = time.monotonic()

    def advance(self, amount: float = 1) -> None:
        for display, bar in self._bars:
            display.advance(bar, amount)
        self._done += amount
        if not _displays and (now := time.monotonic()) > self._logged + SECONDS_BETWEEN_LINES:
            self._logged = now
            log.info("%s: %s", self._description, self._state(now - self._started))

    def _state(self, seconds: float) -> str:
        if not self._total or not self._done:
            return f"{self._done:,.0f} after {seconds:,.0f} s"
        share = min(self._done / self._total, 1)
        return f"{share:.0%}, about {seconds * (1 - share) / share:,.0f} s left"

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_error: object) -> None:
        bars, self._bars = self._bars, []
        for display, bar in bars:
            display.remove_task(bar)
