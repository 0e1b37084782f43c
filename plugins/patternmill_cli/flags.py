"""Turns a class of settings into a command's flags."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any

import typer

from patternmill_jobs.request import Field, Settings, listed

Command = Callable[..., None]

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value on standard output.")]


def with_flags(settings: type[Settings], without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command a flag for each field but those in `without`, and pass it the parsed settings first.

    The field `data` is the command's argument. A tuple is typed as `A,B`. The command's other parameters stay as they
    are; one that has the name of a field replaces that field's flag.
    """

    def decorate(command: Command) -> Command:
        own = list(inspect.signature(command).parameters.values())[1:]
        names = [parameter.name for parameter in own]
        fields = [field for field in settings.fields() if field.name not in without]

        @functools.wraps(command)
        def parsed(**given: Any) -> None:
            values = {field.name: listed(given[field.name]) if field.many else given[field.name] for field in fields}
            command(settings.parse(values), **{name: given[name] for name in names})

        parameters = [*(_parameter(field) for field in fields if field.name not in names), *own]
        keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
        parsed.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
        parsed.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return parsed

    return decorate


def _parameter(field: Field) -> inspect.Parameter:
    if field.name == "data":
        flag = typer.Argument(help=field.description)
    else:
        flag = typer.Option(help=field.description, metavar="A,B" if field.many else None)
    default = inspect.Parameter.empty if field.required else field.default
    if field.many and isinstance(default, tuple):
        default = ",".join(map(str, default))
    kind = str if field.many else field.kind
    annotation = Annotated[kind | None if default is None else kind, flag]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
