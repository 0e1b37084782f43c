"""A model's name is also part of a DAG's ID, of a file name and of a query, so few characters are allowed."""

import re

from patternmill.errors import InputError


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise InputError(f"name={name!r} cannot name a model. Use up to 64 letters, digits, _ and -, as in churn_eu.")
