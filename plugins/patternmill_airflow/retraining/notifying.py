"""The hook for Airflow's notifiers. Only a config file can name one: a DAG's params never name code."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

from airflow.sdk import BaseNotifier, Context

from patternmill.errors import InputError


class Notify(NamedTuple):
    """A notifier's class and arguments. It is imported only to send, so a faulty one cannot stop a DAG from parsing."""

    notifier: str
    arguments: dict[str, Any]

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> "Notify":
        arguments = dict(values)
        notifier = arguments.pop("notifier", None)
        if not isinstance(notifier, str) or not re.fullmatch(r"\w+(\.\w+)+", notifier):
            example = "airflow.providers.smtp.notifications.smtp.SmtpNotifier"
            raise InputError(f"notifier={notifier!r} is not the full name of a class, such as {example}.")
        return cls(notifier, arguments)

    def send(self, context: Context, outcome: str, reason: str) -> None:
        """The notifier's templates can use `outcome` and `reason`, beside all of Airflow's own."""
        module, _, name = self.notifier.rpartition(".")
        kind = getattr(import_module(module), name)
        if not (isinstance(kind, type) and issubclass(kind, BaseNotifier)):
            raise InputError(f"notifier={self.notifier!r} is not a notifier. Name a subclass of BaseNotifier.")
        kind(**self.arguments)({**context, "outcome": outcome, "reason": reason})

    def on_failure(self, context: Context) -> None:
        self.send(context, "failed", f"{context['ti'].task_id} failed: {context.get('exception')}")
