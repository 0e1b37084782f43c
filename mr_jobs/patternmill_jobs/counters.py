"""What a job's tasks report of themselves."""

import resource
import sys
from pathlib import Path

from msgspec import Struct


class TaskNote(Struct):
    """How one mapper or reducer ended. `seconds` leaves out the start of its process."""

    phase: str
    seconds: float
    bytes_written: int = 0
    peak_memory: int = 0
    bad_input: str | None = None
    traceback: str | None = None


class JobCounters(Struct):
    job: str
    seconds: float
    mappers: int
    reducers: int
    shuffled_bytes: int
    shortest_task: float
    longest_task: float
    peak_memory: int
    hadoop: dict[str, int] | None = None  # Hadoop's own counters, by the names that it prints

    @classmethod
    def of(cls, job: str, seconds: float, notes: list[TaskNote], hadoop: dict[str, int] | None = None) -> "JobCounters":
        """The shortest and longest task are those of the phase that took the most time."""
        mappers = [note for note in notes if note.phase == "map"]
        reducers = [note for note in notes if note.phase == "reduce"]
        times = max(([note.seconds for note in phase] for phase in (mappers, reducers)), key=sum)
        return cls(
            job=job,
            seconds=seconds,
            mappers=len(mappers),
            reducers=len(reducers),
            shuffled_bytes=sum(note.bytes_written for note in mappers) if reducers else 0,
            shortest_task=min(times, default=0.0),
            longest_task=max(times, default=0.0),
            peak_memory=max((note.peak_memory for note in notes), default=0),
            hadoop=hadoop,
        )

    def __str__(self) -> str:
        return (
            f"{self.job}: {self.seconds:.2f} s, {self.mappers} mappers, {self.reducers} reducers, "
            f"{self.shuffled_bytes:,} bytes shuffled, tasks of {self.shortest_task:.2f} to {self.longest_task:.2f} s, "
            f"peak task memory {self.peak_memory / 1e6:,.0f} MB"
        )


def peak_memory() -> int:
    """The most bytes that this process has held."""
    if sys.platform == "linux":  # where `getrusage` starts from the peak of the parent, be it a driver or a JVM
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
