"""The commands, and the exit status: 0 done, 1 failed, 2 bad input or usage."""

import sys

import typer

from patternmill.errors import InputError, JobError
from patternmill_cli import terminal
from patternmill_cli.doctor import doctor
from patternmill_cli.generate import generate
from patternmill_cli.run import run
from patternmill_cli.up import up

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def patternmill() -> None:
    """Explainable pattern mining: rule classifiers (MRAC) and closed itemsets (PaMPa-HD)."""


app.command()(run)
app.command()(up)
app.command()(doctor)


app.add_typer(generate, name="generate")


def main() -> None:
    try:
        with terminal.reporting():
            app()
    except (InputError, JobError, OSError) as error:
        terminal.errors.print(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
