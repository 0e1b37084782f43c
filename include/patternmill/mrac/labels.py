"""Labels are text inside a model, and come back in the type that they went in with."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from patternmill.errors import InputError

LabelType = Literal["text", "integer", "float", "boolean"]

_MOST_FRACTIONAL_CLASSES = 20


def label_type(classes: Sequence[str]) -> LabelType:
    """For labels from a file: a type that gives back their very spelling. So `1` is an integer, and `01` is text."""
    if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", label) for label in classes):
        return "integer"
    return "boolean" if set(classes) == {"False", "True"} else "text"


def typed_labels(classes: Sequence[str], kind: LabelType) -> np.ndarray:
    if kind == "boolean":
        return np.array([label == "True" for label in classes])
    return np.array(classes, object).astype({"text": object, "integer": np.int64, "float": np.float64}[kind])


def refuse_continuous(classes: Sequence[str], target: str) -> None:
    """A few labels such as 0.5 and 1.5 are grades; many are measurements."""
    try:
        fractional = not all(number.is_integer() for number in list(map(float, classes)))
    except ValueError:
        return
    if fractional and len(classes) > _MOST_FRACTIONAL_CLASSES:
        raise InputError(
            f"The target {target!r} is continuous: it has {len(classes)} different numbers. "
            "Name a column of classes, or bin this one."
        )
