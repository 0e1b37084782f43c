"""The machine that times are measured on."""

import os
import platform
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from patternmill.threads import available_cores


def describe() -> str:
    """Times compare only where this is equal. It has no host name, as a container makes one up at each start."""
    processor = platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[0]
    return f"{processor}, {available_cores()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB"


def confine(workers: int) -> None:
    """Keep this process, and all that it starts from now on, to `workers` cores. Only Linux can."""
    if hasattr(os, "sched_setaffinity"):
        seen: Counter[str] = Counter()
        turns = {}
        for cpu in sorted(os.sched_getaffinity(0)):
            turns[cpu] = seen[core := _core(cpu)]
            seen[core] += 1
        os.sched_setaffinity(0, sorted(turns, key=turns.__getitem__)[:workers])  # a core's second thread comes last


def _core(cpu: int) -> str:
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)


def cpu_seconds() -> tuple[float, float]:
    """The CPU time so far of this process with its ended children, and of everything on the cores that it may use."""
    times = psutil.cpu_times(percpu=True)
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(times))
    return sum(os.times()[:4]), sum(cpu.user + cpu.nice + cpu.system for at, cpu in enumerate(times) if at in allowed)
