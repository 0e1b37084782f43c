"""What the papers' tables and figures need of a finished run, beside the metrics of any run."""

from patternmill_jobs.metrics import run_metrics
from patternmill_jobs.run import Run

_MINING_STAGES = ("mine_rules", "start", "expand")


def cell_metrics(run: Run) -> dict[str, float | list[float]]:
    stages = {stage: run.manifests(stage) for stage in run.pipeline.names}
    metrics = run_metrics(run)
    metrics |= {f"stage_seconds.{stage}": sum(one.seconds for one in rounds) for stage, rounds in stages.items()}
    mining = [job for stage in _MINING_STAGES for one in stages.get(stage, []) for job in one.jobs if job.mappers]
    if mining:
        metrics["shortest_mining_task"] = min(job.shortest_task for job in mining)
        metrics["longest_mining_task"] = max(job.longest_task for job in mining)
    return metrics
