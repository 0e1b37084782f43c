"""### Train a rule classifier

Learns readable rules that predict the column `target` of the table `data`, and scores them on held-out rows.

The task `record` prints the accuracy and the leading rules. It links to the model's report, and to the MLflow run
that holds the model.
"""

from airflow.sdk import DAG

from patternmill_airflow.forms import form
from patternmill_airflow.sensors import InputSensor
from patternmill_airflow.tasks import pipeline_tasks
from patternmill_airflow.waiting import Waiting
from patternmill_jobs.mrac.pipelines import TRAINING

with DAG(
    "mrac_train",
    description="Train a rule classifier (MRAC)",
    doc_md=__doc__,
    params=form(TRAINING.request, runner="local") | form(Waiting, wait_for="nothing"),
    is_paused_upon_creation=False,
    tags={"patternmill"},
):
    InputSensor(task_id="wait_for_input") >> pipeline_tasks(TRAINING).first
