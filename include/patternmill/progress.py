"""Progress of long work. The library reports it here; whoever runs the library may show it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol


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
    """`with Progress("Mining rules", total=12) as progress: ...; progress.advance()`, from any thread."""

    def __init__(self, description: str, total: float | None = None) -> None:
        self._bars = [(display, display.add_task(description, total=total)) for display in _displays]

    def advance(self, amount: float = 1) -> None:
        for display, bar in self._bars:
            display.advance(bar, amount)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_error: object) -> None:
        bars, self._bars = self._bars, []
        for display, bar in bars:
            display.remove_task(bar)
