"""### Retrain a model, and promote it only if it is no worse

`wait_and_check` waits for the data and checks its columns against the champion's. The group `train` learns a
challenger. `gate` scores both on rows that neither was trained on, and registers the challenger in MLflow. Then
`promoted` or `refused` runs: a refusal is no failure.

The task `gate` links to the report, which has the decision, the drift and the changed rules.

`mrac_retrain` is started by hand. Each file `<name>.toml` in the folder `models` of patternmill's home makes a
scheduled DAG, `mrac_retrain_<name>`.
"""

import re

from airflow.sdk import DAG, CronDataIntervalTimetable

from patternmill_airflow.forms import form
from patternmill_airflow.retraining.config import read_configs
from patternmill_airflow.retraining.tasks import FaultOperator, retraining_tasks
from patternmill_airflow.waiting import Waiting
from patternmill_jobs.retraining.requests import RetrainRequest

with DAG(
    "mrac_retrain",
    description="Retrain a rule classifier, and promote it only if it is no worse",
    doc_md=__doc__,
    params=form(RetrainRequest, runner="local") | form(Waiting, wait_for="nothing"),
    is_paused_upon_creation=False,
    tags={"patternmill"},
):
    retraining_tasks()

configs, faults = read_configs()

for config in configs:
    with DAG(
        f"mrac_retrain_{config.plan.name}",
        description=f"Retrain the model {config.plan.name} on its schedule",
        doc_md=__doc__,
        schedule=config.plan.timetable(),
        start_date=config.plan.first_day(),
        catchup=config.plan.start is not None,
        max_active_runs=1,
        is_paused_upon_creation=False,
        tags={"patternmill"},
    ):
        retraining_tasks(config)

# Under an ID of its own, so that the model's DAG takes up its schedule where it stopped once the file is mended.
for name, fault in {re.sub(r"[^A-Za-z0-9_-]", "_", stem)[:100]: fault for stem, fault in faults.items()}.items():
    with DAG(
        f"mrac_retrain_{name}.broken",
        description=ascii(fault)[1:-1][:1000],
        schedule=CronDataIntervalTimetable("@daily", "UTC"),  # runs at once, and then each day
        catchup=False,
        is_paused_upon_creation=False,
        tags={"patternmill", "broken config"},
    ):
        FaultOperator(task_id="read_config", fault=fault)
