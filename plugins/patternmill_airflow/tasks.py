"""Wires a pipeline into the DAG, or the task group, that is being defined."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from airflow.sdk import BaseOperator, LoopDecision, chain, task_group

from patternmill_airflow.operators import RETRIES, RecordOperator, StageOperator, StartOperator
from patternmill_jobs.pipeline import Loop, Pipeline

MOST_ROUNDS = 10_000


class Tasks(NamedTuple):
    first: StartOperator
    last: RecordOperator


def pipeline_tasks(pipeline: Pipeline, request: Mapping[str, Any] | None = None, **options: Any) -> Tasks:
    """A task for each stage, then `record`. `options` go to every operator.

    `request` has the values by name, or is a task's output that has them. Without it, the DAG run's params are used.
    """
    options = {"pipeline": pipeline, **RETRIES, **options}
    first = StartOperator(task_id=pipeline.names[0], request=request, **options)

    def stage_task(stage: str) -> BaseOperator:
        return StageOperator(task_id=stage, stage=stage, run_url=first.output, **options)

    def loop_tasks(loop: Loop) -> Any:
        @task_group
        def rounds() -> None:
            chain(*map(stage_task, loop.stages))

        return rounds.loop(max_iterations=MOST_ROUNDS, until=nothing_is_left)

    stages = [loop_tasks(stage) if isinstance(stage, Loop) else stage_task(stage) for stage in pipeline.stages[1:]]
    last = RecordOperator(task_id="record", run_url=first.output, **options)
    chain(first, *stages, last)
    return Tasks(first, last)


def nothing_is_left(*, loop: Any) -> LoopDecision:
    """Ends the loop once a round leaves no work."""
    result = loop.result
    return LoopDecision(stop=result["done"], reason=result.get("note"))
