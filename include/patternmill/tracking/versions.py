"""What the registry knows of a version. Each field but the first three is a tag in MLflow."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self

import msgspec
from msgspec import Struct

from patternmill.errors import InputError

FORMAT_VERSION = 1
_PLAIN = {"date", "fingerprint", "identity", "reason"}  # the other tags are JSON


class Reign(Struct, frozen=True):
    """How a version last became the champion. `line` is the champions before it, oldest first."""

    by: str = ""
    line: list[int] = []
    holds_until: datetime | None = None
    """Set by a person's choice: no model of data up to this date replaces it."""


class Version(Struct, frozen=True, kw_only=True):
    """`date` is where its data ends. `identity` is equal for equal data and models. `served`: it was a champion."""

    version: int
    champion: bool
    run_id: str
    date: datetime
    fingerprint: str
    identity: str
    params: dict[str, Any]
    metrics: dict[str, float]
    reason: str = ""
    served: bool = False
    reign: Reign = Reign()

    @classmethod
    def of(cls, entry: Any, champion: bool) -> Self:
        """From MLflow's `ModelVersion`."""
        place = f"Version {entry.version} of {entry.name}"
        if entry.tags.get("format_version") != str(FORMAT_VERSION):
            raise InputError(f"{place} was not made by this patternmill. Upgrade, or delete that version in MLflow.")
        tags = {name: tag for name, tag in entry.tags.items() if name in cls.__struct_fields__}
        try:
            values = {name: tag if name in _PLAIN else msgspec.json.decode(tag) for name, tag in tags.items()}
            place_in_registry = {"version": int(entry.version), "champion": champion, "run_id": entry.run_id}
            return msgspec.convert(values | place_in_registry, cls)
        except msgspec.DecodeError as error:
            raise InputError(
                f"{place} has a damaged tag ({error}). Mend it, or delete that version in MLflow."
            ) from None

    @property
    def day(self) -> str:
        return f"{self.date:%Y-%m-%d %H:%M}".removesuffix(" 00:00")

    @property
    def status(self) -> str:
        return "champion" if self.champion else "replaced" if self.served else "refused"


def as_tags(values: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: msgspec.to_builtins(value) if name in _PLAIN else msgspec.json.encode(value).decode()
        for name, value in values.items()
    }
