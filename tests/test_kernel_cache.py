"""Kernels are compiled once, and again whenever a kernel that they might call has changed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import patternmill

KERNEL = "from patternmill.compiled import kernel\n{imports}\n@kernel\ndef {name}(number):\n    return {value}\n"
CALL = (
    "import logging; logging.basicConfig(level='INFO'); from patternmill.outer import outer; print(outer(1), outer(.5))"
)


def test_a_change_to_a_callee_in_another_file_is_seen(tmp_path):
    package = tmp_path / "patternmill"
    package.mkdir()
    for name in ("__init__.py", "compiled.py", "kernel_cache.py"):
        shutil.copy(Path(patternmill.__file__).with_name(name), package)
    (package / "outer.py").write_text(
        KERNEL.format(imports="from patternmill.inner import inner", name="outer", value="inner(number)")
    )

    def call(inner):
        (package / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=inner))
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        ended = subprocess.run([sys.executable, "-B", "-c", CALL], env=environment, capture_output=True, text=True)
        return ended.stdout.strip(), ended.stderr.count("Compiling kernels")

    assert call("number + 1") == ("2 1.5", 1)
    assert call("number + 1") == ("2 1.5", 0)
    assert call("number + 2") == ("3 2.5", 1)
    assert len(list(package.rglob("outer*.nbc"))) == 2
