"""The `local` runner: mrjob's own, made to run exactly the mappers and reducers that were asked for."""

import glob
import logging
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from mrjob.local import LocalMRJobRunner
from mrjob.step import StepFailedException

from patternmill.threads import thread_count
from patternmill_jobs.block_job import BlockJob
from patternmill_jobs.request import Request

logging.getLogger("mrjob.conf").setLevel(logging.ERROR)  # it warns that it read no config, which is as intended


def run_job(job: type[BlockJob], input_urls: list[str], folder: str, request: Request) -> None:
    arguments = [
        *("--runner=local", "--no-conf", "--no-bootstrap-mrjob", f"--num-cores={thread_count(request.workers)}"),
        *(f"--folder={folder}", f"--output-dir={folder}/output", f"--local-tmp-dir={folder}/tmp"),
        *("--cmdenv=OPENBLAS_NUM_THREADS=1", "--cmdenv=OMP_NUM_THREADS=1"),  # a worker is one core
        *map(glob.escape, input_urls),
    ]
    instance = job(arguments)
    instance._runner_class = lambda: _ExactRunner
    with instance.make_runner() as runner:
        runner.run()


class _ExactRunner(LocalMRJobRunner):
    """mrjob makes about two tasks a core, by key range, and leaves them running when it is interrupted."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._tasks: list[subprocess.Popen[bytes]] = []

    def _pick_mapper_split_size(self, input_paths: list[str], step_num: int) -> int:
        return sys.maxsize

    def _split_reducer_input(self, step_num: int) -> int:
        """Partition n goes to reducer n modulo the workers. A reducer with no input is not started."""
        new_files = self._yield_split_fileobjs("reducer", step_num)
        reducers: dict[int, IO[bytes]] = {}
        with ExitStack() as opened, Path(self._sorted_reducer_input_path(step_num)).open("rb", 1 << 20) as lines:
            for line in lines:
                reducer = int(line[: line.index(b"\t")]) % self._num_cores()
                if reducer not in reducers:
                    reducers[reducer] = opened.enter_context(next(new_files))
                reducers[reducer].write(line)
        return len(reducers)

    def _invoke_task_func(self, task_type: str, step_num: int, task_num: int) -> Callable[..., None]:
        def invoke(stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes], folder: str, env: dict[str, str]) -> None:
            command = self._substep_args(step_num, task_type)
            task = subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder, env=env)
            self._tasks.append(task)
            if task.wait():
                last_words = Path(stderr.name).read_text(errors="replace")[-2000:]
                raise StepFailedException(f"{task_type} {task_num} ended with status {task.returncode}\n{last_words}")

        return invoke

    def _run_multiple(self, funcs: Iterable[Callable[[], None]], num_processes: int | None = None) -> None:
        with ThreadPoolExecutor(self._num_cores()) as pool:
            try:
                for finished in as_completed([pool.submit(function) for function in funcs]):
                    finished.result()
            finally:
                for task in self._tasks:
                    task.kill()
