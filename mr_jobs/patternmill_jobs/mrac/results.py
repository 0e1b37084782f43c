"""What the first stages of training leave for the later ones."""

from typing import Any

from patternmill.mrac.encoding import Encoding
from patternmill_jobs import records
from patternmill_jobs.run import Stage

Result = dict[str, Any]


def load_encoding(stage: Stage) -> Encoding:
    return records.load(stage.result("discretize")["encoding"], Encoding)


def block_urls(stage: Stage, side: str) -> list[str]:
    """`side` is `training` or `held_out`."""
    return records.load(stage.result("count_items")["blocks"])[side]
