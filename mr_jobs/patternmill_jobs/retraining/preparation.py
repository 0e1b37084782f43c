"""What the first task of a retraining does once the newest data has arrived."""

import logging
from collections.abc import Sequence
from typing import Any

from patternmill.mrac.reading import LabelledTable
from patternmill.retraining.window import check_schema, choose_window, open_period
from patternmill.tracking.registry import Registry
from patternmill_jobs.mrac.pipelines import TrainRequest
from patternmill_jobs.retraining.requests import RetrainRequest, values_of

log = logging.getLogger(__name__)


def prepare(request: RetrainRequest, periods: Sequence[str], gate_periods: int = 1) -> dict[str, dict[str, Any]]:
    """Check the newest period, which comes first, and return the values of the requests for `training` and `gate`."""
    newest = open_period(periods[0], request.target)
    registry, end = Registry(request.name), request.end()
    retired: set[str] = set()  # columns that were once there: to ignore one of these is no typo
    if champion := registry.champion():
        model = registry.model(champion)
        retired = {*model.encoding.columns, *champion.params["ignore"]} - newest.kinds.keys()
        if end is None or end >= champion.date:  # older data may well lack a newer column
            excused = {*request.ignore, *(name for name in request.categorical if name in newest.kinds)}
            check_schema(periods[0], newest, model, request.target, excused)
    ignore = [name for name in request.ignore if name not in retired]
    LabelledTable.of(newest, request.target, request.categorical, ignore)  # refuses unknown names
    window = choose_window(periods, newest, request.target, gate_periods)
    for note in window.notes:
        log.warning("%s", note)
    return {
        "training": values_of(request, TrainRequest) | {"data": window.data, "ignore": ignore},
        "gate": values_of(request, RetrainRequest) | window._asdict(),
    }
