"""The parameters of a training. Requests and the estimator both check theirs here, so this imports nothing heavy."""

from numbers import Integral, Real

from msgspec import Struct

from patternmill.errors import InputError

PRESETS = ("default", "paper")


class Settings(Struct, frozen=True, kw_only=True):
    """`None` means the preset's own value."""

    preset: str = "default"
    min_support: float | None = None
    min_confidence: float | None = None
    max_length: int | None = None
    top_k: int | None = None
    coverage_threshold: int | None = None
    max_rules: int | None = None
    prune: bool = True
    random_state: int = 0

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise InputError(f"preset={self.preset!r} is unknown. Pass 'default' or 'paper'.")
        support, confidence = self.min_support, self.min_confidence
        if support is not None and not (isinstance(support, Real) and 0 < support <= 1):
            raise InputError(f"min_support={support!r} is not a fraction in (0, 1]. For 5%, pass 0.05.")
        if confidence is not None and not (isinstance(confidence, Real) and 0 <= confidence <= 1):
            raise InputError(f"min_confidence={confidence!r} is not a fraction in [0, 1]. For 50%, pass 0.5.")
        for name, least in {"max_length": 1, "top_k": 1, "coverage_threshold": 0, "max_rules": 1}.items():
            if (value := getattr(self, name)) is not None:
                _check_whole(name, value, least)
        if self.preset != "paper" and self.coverage_threshold is not None:
            raise InputError(
                f"coverage_threshold={self.coverage_threshold} belongs to preset='paper'. "
                "Leave it out, or pass preset='paper'."
            )
        _check_whole("random_state", self.random_state, 0)


def _check_whole(name: str, value: object, least: int) -> None:
    if not (isinstance(value, Integral) and least <= int(value) < 2**32):
        raise InputError(f"{name}={value!r} is out of range. Pass a whole number from {least} to {2**32 - 1:,}.")
