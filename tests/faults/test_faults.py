"""A fault in any stage leaves no partial result, spares what was finished, and does not change the rerun's result.

PATTERNMILL_FAULT_SEEDS=10 tries ten times as many moments, and takes training and mining through the runner `local`.
"""

import functools
import os
import random
import shutil
import signal
from pathlib import Path
from typing import NamedTuple

import pytest

from patternmill.synthetic import write_tall
from tests.faults.harness import DELIVERY, Command, Fault

SEEDS = int(os.environ.get("PATTERNMILL_FAULT_SEEDS", "1"))
COMMANDS = {
    "train": "train data.csv --target class --preset paper --min-support 0.1 --holdout 0.2 --model",
    "train-default": "train data.csv --target class --max-rules 10 --holdout 0.2 --model",
    "predict": "predict data.csv --model ../train/result.json --out",
    "mine": "mine data.csv --min-count 12 --bins 3 --max-expansions 150 --workers 2 --out",
}
EARLIER = b"an earlier result"


class Case(NamedTuple):
    """A command, and what it does when nothing goes wrong."""

    folder: Path
    arguments: list[str]
    result: list[bytes]
    moments: dict[str, int]

    def start(self, fault=None, *more):
        return Command(self.folder, [*self.arguments, *more], fault)

    def output(self):
        return lines_of(self.folder / self.arguments[-1])

    def manifests(self):
        return {path: path.read_bytes() for path in self.folder.glob("home/runs/*/*/*/*.json")}


def lines_of(path):
    """Itemsets come in no fixed order."""
    return sorted(path.read_bytes().splitlines())


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    root = tmp_path_factory.mktemp("faults")

    @functools.cache
    def run(name):
        if name == "predict":
            run("train")
        folder, command = root / name, COMMANDS[name]
        arguments = [*command.split(), "result.json" if command.endswith("--model") else "result.csv"]
        write_tall(folder / "data.csv", rows=300, features=5)
        ending = Command(folder, arguments).wait()
        assert ending.status == 0, ending.errors
        return Case(folder, arguments, lines_of(folder / arguments[-1]), ending.moments)

    return run


@pytest.fixture(params=COMMANDS)
def case(request, undisturbed, tmp_path_factory):
    """A copy in a fresh folder beside the original, where an earlier result stands in the output's place."""
    original = undisturbed(request.param)
    copy = original._replace(folder=original.folder.with_name(tmp_path_factory.mktemp("case").name))
    copy.folder.mkdir()
    shutil.copy(original.folder / "data.csv", copy.folder)
    (copy.folder / copy.arguments[-1]).write_bytes(EARLIER)
    return copy


def suffer(case, fault, *more):
    before, finished = case.output(), case.manifests()
    ending = case.start(fault, *more).wait()
    if fault.stage == DELIVERY:
        assert case.output() in (before, case.result), fault
    elif ending.status or fault.kind == "kill":
        assert finished.items() <= case.manifests().items(), fault
        assert case.output() == before, fault
    if fault.kind == "fill_the_disk" and ending.status:
        assert ending.status == 1 and ending.errors.count("Error: ") >= 1, (fault, ending.errors)
    else:
        assert ending.status in (-signal.SIGKILL, -signal.SIGXFSZ) or fault.stage == DELIVERY, (fault, ending.errors)


def recover(case, *more):
    ending = case.start(None, *more).wait()
    assert ending.status == 0, ending.errors
    assert case.output() == case.result
    assert not list(case.folder.glob("home/runs/*/*"))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", ["kill", "kill_within_a_write", "fill_the_disk"])
def test_a_fault_in_each_stage_in_turn(case, kind, seed):
    chance = random.Random(f"{kind} {seed}")
    for stage, moments in case.moments.items():
        suffer(case, Fault(kind, stage, chance.randrange(moments)))
    recover(case)


@pytest.mark.parametrize("kind", ["kill", "fill_the_disk"])
@pytest.mark.parametrize("case", ["train", "mine"] if SEEDS > 1 else ["predict"], indirect=True)
def test_faults_while_tasks_run_in_other_processes(case, kind):
    local, chance = ("--runner", "local", "--workers", "2"), random.Random(kind)
    for stage, moments in case.start(None, *local).wait().moments.items():
        suffer(case, Fault(kind, stage, chance.randrange(moments)), *local)
    recover(case, *local)


def test_input_that_changes_during_a_run_is_noticed(case):
    for stage in random.Random(0).sample(sorted(case.moments.keys() - {DELIVERY}), 2):
        ending = case.start(Fault("change_the_input", stage, 0)).wait()
        assert ending.status == 2 and "changed during the run" in ending.errors, (stage, ending.errors)
        assert case.output() == [EARLIER]
    recover(case)  # Two swaps have restored the input.


def test_runs_at_once_do_not_harm_each_other(case):
    *command, output = case.arguments
    others = [[*command, f"same-{output}"], [*command, f"other-{output}", "--workers", "1"]]
    running = [case.start(), *(Command(case.folder, arguments) for arguments in others)]
    assert [command.wait().status for command in running] == [0, 0, 0]
    assert (
        case.output()
        == lines_of(case.folder / f"same-{output}")
        == lines_of(case.folder / f"other-{output}")
        == case.result
    )
