"""A run's times and counters, as the metrics that MLflow keeps."""

from collections.abc import Callable

from patternmill_jobs.run import Manifest, Run

_MERGES: dict[str, Callable[[list[float]], float]] = {
    "mappers": max,
    "reducers": max,
    "shuffled_bytes": sum,
    "shortest_task": min,
    "longest_task": max,
    "peak_memory": max,
}


def run_metrics(run: Run) -> dict[str, float | list[float]]:
    """The whole run's time and counters, and `<stage>.<counter>` with a value for each round that has finished."""
    stages = {stage: run.manifests(stage) for stage in run.pipeline.names}
    metrics: dict[str, float | list[float]] = {**_totals([one for rounds in stages.values() for one in rounds])}
    for stage, manifests in stages.items():
        rounds = [_totals([manifest]) for manifest in manifests]
        for name in set().union(*rounds):
            metrics[f"{stage}.{name}"] = [totals.get(name, 0) for totals in rounds]
    return metrics


def _totals(manifests: list[Manifest]) -> dict[str, float]:
    jobs = [job for manifest in manifests for job in manifest.jobs]
    counters = {name: merge([getattr(job, name) for job in jobs]) for name, merge in _MERGES.items() if jobs}
    return {"seconds": sum(manifest.seconds for manifest in manifests), **counters}
