"""The three steps of a sweep: find the cells that its history lacks, measure each, and report."""

import functools
import time
import uuid
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import xxhash

from patternmill.errors import InputError
from patternmill.experiments import history, inputs, machine
from patternmill.threads import available_cores
from patternmill.tracking.runs import Recorded, record_run
from patternmill_jobs.run import Run
from patternmill_jobs.source import code_version
from patternmill_jobs.sweeps.grid import Cell
from patternmill_jobs.sweeps.timing import Order, Outcome, time_cell

if TYPE_CHECKING:
    from mlflow.entities import Run as MlflowRun

_MLFLOW_STATES = {"finished": "FINISHED", "unfinished": "RUNNING", "interrupted": "KILLED", "timed out": "KILLED"}


class Identity(NamedTuple):
    """What a cell's record is keyed by. Cells of one `problem` must give one result."""

    key: str
    problem: str
    fingerprint: str
    machine: str
    cores: int

    @classmethod
    def of(cls, cell: Cell, fingerprint: str) -> "Identity":
        where, cores = _cluster() if cell.axes["runner"] == "hadoop" else (machine.describe(), available_cores())
        problem = _hash(cell.problem, fingerprint, code_version())
        return cls(_hash(problem, cell.params, where), problem, fingerprint, where, cores)


def _hash(*parts: Any) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(parts, order="sorted"))


def _cluster() -> tuple[str, int]:
    from patternmill import cluster
    from patternmill_jobs.hadoop import yarn

    size = yarn.ask("metrics")["clusterMetrics"]
    cores = size["totalVirtualCores"]
    return f"{cluster.hdfs_name()}, {size['activeNodes']} nodes, {cores} virtual cores", cores


def keys(cells: list[Cell]) -> list[str]:
    fingerprint = functools.cache(inputs.fingerprint)
    return [Identity.of(cell, fingerprint(cell.source)).key for cell in cells]


def missing(cells: list[Cell]) -> list[Cell]:
    """The cells that are still to be measured. A sweep of which no cell could start is refused."""
    recorded = history.by_key(sweep=cells[0].sweep, date=cells[0].date)
    left = [cell for cell, key in zip(cells, keys(cells), strict=True) if not _stands(recorded.get(key), cell)]
    if len(left) == len(cells) and all(_refusal(cell) for cell in cells if cell.repeat == 1):
        raise InputError(_refusal(cells[0]))
    return left


def _stands(run: "MlflowRun | None", cell: Cell) -> bool:
    """A cell that failed is tried again, and one that timed out only if it is given more time."""
    tags = run.data.tags if run else {"status": "absent"}
    return tags["status"] == "finished" or (tags["status"] == "timed out" and float(tags["timeout"]) >= cell.timeout)


def _refusal(cell: Cell) -> str:
    request = cell.request(inputs.prepared(cell.source, cell.fraction))
    if request.runner == "hadoop":  # a look at the head needs no copy on HDFS
        request = msgspec.structs.replace(request, runner="memory")
    run = Run.start(cell.pipeline, request, f"check {uuid.uuid4().hex}")
    try:
        run.execute(cell.pipeline.names[0])
    except InputError as error:
        return str(error)
    finally:
        run.discard()
    return ""


def measure(cell: Cell, lock: int, tags: Mapping[str, str]) -> tuple[Outcome, Recorded] | None:
    """Time the cell and record how it ended, unless another run has done so. The caller holds the turn's `lock`."""
    identity = Identity.of(cell, inputs.fingerprint(cell.source))
    peers = history.by_key(problem=identity.problem)
    if _stands(peers.get(identity.key), cell):
        return None
    finished = [run for run in peers.values() if run.data.tags["status"] == "finished"]
    record = functools.partial(_record, cell, identity, tags)
    record(Outcome("unfinished", metrics={"started": time.time(), "cores": identity.cores}))  # if all is killed
    try:
        compiled = any(_same_kernels(run, cell, identity) for run in finished)
        outcome = time_cell(Order(cell, inputs.prepared(cell.source, cell.fraction), compiled), lock)
    except InputError as error:
        outcome = Outcome("failed", str(error))
    except BaseException as error:
        record(Outcome("interrupted", str(error) or type(error).__name__))
        raise
    if outcome.digest and (others := [run for run in finished if run.data.tags["digest"] != outcome.digest]):
        outcome.status, outcome.error = "differs", f"Its result is not that of {others[0].info.run_name}."
    return outcome, record(outcome)


def _same_kernels(run: "MlflowRun", cell: Cell, identity: Identity) -> bool:
    ways = ("runner", "pruning", "max_expansions")
    alike = all(str(run.data.params.get(name)) == str(cell.axes.get(name)) for name in ways)
    return alike and run.data.tags["machine"] == identity.machine


def _record(cell: Cell, identity: Identity, tags: Mapping[str, str], outcome: Outcome) -> Recorded:
    tags = {
        **tags,
        history.FORMAT_TAG: history.FORMAT_VERSION,
        "sweep": cell.sweep,
        "date": cell.date,
        "timeout": str(cell.timeout),
        "code": code_version(),
        "problem": identity.problem,
        "fingerprint": identity.fingerprint,
        "machine": identity.machine,
        "status": outcome.status,
        "error": outcome.error,
        "digest": outcome.digest,
    }
    return record_run(
        history.EXPERIMENT,
        identity.key,
        name=f"{cell.sweep} {cell.date} {cell}",
        params=cell.params,
        metrics=outcome.metrics,
        tags=tags,
        files={},
        status=_MLFLOW_STATES.get(outcome.status, "FAILED"),
    )
