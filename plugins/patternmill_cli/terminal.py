"""What a command shows: results on standard output, progress and notes on standard error."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from patternmill.progress import shown_on

# Names and values come from users' files, so nothing is read as markup.
errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def show(lines: Iterable[str], value: Any, as_json: bool) -> None:
    """Print the lines for a person, or the value for a program."""
    print(json.dumps(value) if as_json else "\n".join(lines))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        errors.print(record.getMessage())


@contextmanager
def showing_log(package: str) -> Iterator[None]:
    log, notes = logging.getLogger(package), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        yield
    finally:
        log.removeHandler(notes)


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's log, and its progress: as bars on a terminal, else as a line now and then."""
    with ExitStack() as stack:
        stack.enter_context(showing_log("patternmill"))
        if errors.is_terminal:
            columns = SpinnerColumn(), *Progress.get_default_columns(), TimeElapsedColumn()
            bars = stack.enter_context(Progress(*columns, console=errors, transient=True, redirect_stdout=False))
            stack.enter_context(shown_on(bars))
        yield
