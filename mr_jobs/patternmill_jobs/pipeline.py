"""A pipeline is a list of stages. A DAG makes a task of each; the command line calls them in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from patternmill_jobs.request import Request


@dataclass(frozen=True)
class Loop:
    """Stages that repeat, at least once, until the last of them returns `{"done": True, ...}`."""

    stages: tuple[str, ...]


@dataclass(frozen=True)
class Pipeline:
    """`module` has a function `(Stage) -> dict` for each name in `stages`, and is imported only to run one.

    The first stage is `check`: it looks at the input's head and refuses what cannot work. The last stage's files are
    the only ones kept. Its result has `metrics` (numbers by name), `files` (URLs by name) and `summary` (lines).
    """

    name: str
    request: type[Request]
    module: str
    stages: tuple[str | Loop, ...]

    def function(self, stage: str) -> Callable[[Any], dict[str, Any]]:
        return getattr(import_module(self.module), stage)

    @property
    def names(self) -> list[str]:
        return [name for stage in self.stages for name in (stage.stages if isinstance(stage, Loop) else (stage,))]
