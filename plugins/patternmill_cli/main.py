"""The commands, and the exit status: 0 done, 1 failed, 2 bad input or usage."""

import sys

import typer

from patternmill.errors import InputError, JobError
from patternmill_cli import terminal

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def patternmill() -> None:
    """Explainable pattern mining: rule classifiers (MRAC) and closed itemsets (PaMPa-HD)."""


def main() -> None:
    try:
        with terminal.reporting():
            app()
    except (InputError, JobError, OSError) as error:
        terminal.errors.print(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
