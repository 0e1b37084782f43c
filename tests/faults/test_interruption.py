"""Ctrl-C ends a long search at once. Time is counted in CPU seconds, which a busy machine does not stretch."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from patternmill.synthetic import write_tall, write_wide
from tests.faults.harness import survivors
from tests.stack import PATTERNMILL, wait_for

# Each would run for minutes. The stage named is the last one before the search.
SEARCHES = {
    "mine": ("mine wide.dat --min-count 6 --count-only", "transpose"),
    "train": ("train tall.csv --target class --preset paper --min-support 0.0001 --model m.json", "count_items"),
}


def cpu_seconds(process):
    total = 0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


@pytest.mark.parametrize(("name", "runner"), [("mine", "local"), ("train", "memory")])
def test_ctrl_c_stops_a_kernel_within_two_seconds_and_leaves_no_process(name, runner, tmp_path, home):
    command, stage = SEARCHES[name]
    write_wide(tmp_path / "wide.dat", items=20_000) if name == "mine" else write_tall(tmp_path / "tall.csv", 30_000, 60)
    arguments = [PATTERNMILL, *command.split(), f"--runner={runner}", "--workers=2"]
    with psutil.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            wait_for(lambda: list(home.glob(f"runs/*/*/{stage}/1.json")), f"the stage {stage}")
            searching = cpu_seconds(process) + (2 if runner == "memory" else 4)
            wait_for(lambda: cpu_seconds(process) > searching, "the search")
            before = sum(process.cpu_times()[:2])
            os.killpg(process.pid, signal.SIGINT)
            wait_for(lambda: process.status() == psutil.STATUS_ZOMBIE, "the end", seconds=30)
            spent = sum(process.cpu_times()[:2]) - before
        finally:
            left = survivors(process.pid, patience=5)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130 and spent < 2 and not left
    assert not (tmp_path / "m.json").exists()
