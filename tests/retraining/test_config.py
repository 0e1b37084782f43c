import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "include" / "models" / "churn.toml"
SOUND = 'data = "/in/%Y-%m-%d.csv"\ntarget = "class"\n'
WEEKLY = f'{SOUND}schedule = "@weekly"\n'
FAULTS = {
    "syntax": ("data = ", "Invalid value"),
    "typo": (f"{WEEKLY}windw = 2", "Did you mean window?"),
    "unscheduled": (SOUND, "schedule"),
    "cron": (f'{SOUND}schedule = "weekly"', "is not cron"),
    "never": (f'{SOUND}schedule = "0 0 31 2 *"', "is not cron"),
    "window": (f"{WEEKLY}window = 0", "window=0"),
    "undated": ('data = "in.csv"\ntarget = "class"\nschedule = "@daily"\nwindow = 2', "the same in each period"),
    "support": (f"{WEEKLY}min_support = 5", "min_support=5"),
    "holdout": (f"{WEEKLY}holdout = 0", "leaves the gate no rows"),
    "start": (f'{WEEKLY}start = "soon"', "is not a date"),
    "renamed": (f'{WEEKLY}name = "churn"', "is not the file's name"),
    "two words": (WEEKLY, "cannot name a model"),
    "score": (f'{WEEKLY}[score]\ndata = "a.csv"\nout = "b.py"', "no known format"),
    "notify": (f'{WEEKLY}notify = "me"', "is not a table"),
    "notifier": (f'{WEEKLY}[notify]\nto = "me"', "not the full name of a class"),
}


@pytest.fixture
def models(home, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(home / "airflow"))
    (folder := home / "models").mkdir(parents=True)
    shutil.copy(EXAMPLE, folder)
    for name, (text, _) in FAULTS.items():
        (folder / f"{name}.toml").write_text(text)
    return folder


def test_each_fault_is_named_and_the_example_stands(models):
    from patternmill_airflow.retraining.config import read_configs

    (example,), faults = read_configs()
    for name, (_, words) in FAULTS.items():
        assert faults[name].startswith(str(models / name))
        assert words in faults[name]
    monday = datetime(2026, 1, 12, tzinfo=UTC)
    for until in monday, monday.replace(microsecond=5), datetime(2026, 1, 18, 23, 59, 59, 999, tzinfo=UTC):
        end, sources = example.plan.periods(until)
        assert end == monday
        assert [Path(source).stem for source in sources] == ["2026-01-05", "2025-12-29", "2025-12-22", "2025-12-15"]


def test_parsing_makes_a_dag_of_each_file_and_imports_nothing_heavy(models):
    script = """
import sys
from airflow.sdk.definitions._internal.contextmanager import DagContext
DagContext.current_autoregister_module_name = "__main__"
import patternmill_dags.mrac_retrain, patternmill_dags.mrac_score
for dag, _ in DagContext.autoregistered_dags:
    dag.validate()
    print(dag.dag_id)
assert not {"numba", "numpy", "pandas", "pyarrow", "mlflow", "mrjob"} & sys.modules.keys()
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ)
    assert ended.returncode == 0, ended.stderr
    broken = {f"mrac_retrain_{name.replace(' ', '_')}.broken" for name in FAULTS}
    assert set(ended.stdout.split()) == {"mrac_retrain", "mrac_score", "mrac_retrain_churn", *broken}
