"""### Mine closed itemsets

Finds every closed itemset of `data` that has at least `min_count` rows. Give one of `min_count`, `min_support` and
`top_k`. The group `rounds` repeats `sync` and `expand` until no subtree of the search is left.

The task `record` prints what was found and where it is. It links to the report and to the MLflow run.
"""

from airflow.sdk import DAG

from patternmill_airflow.forms import form
from patternmill_airflow.sensors import InputSensor
from patternmill_airflow.tasks import pipeline_tasks
from patternmill_airflow.waiting import Waiting
from patternmill_jobs.pampa.pipelines import MINING

with DAG(
    "pampa_hd",
    description="Mine closed itemsets from wide data (PaMPa-HD)",
    doc_md=__doc__,
    params=form(MINING.request, runner="local") | form(Waiting, wait_for="nothing"),
    is_paused_upon_creation=False,
    tags={"patternmill"},
):
    InputSensor(task_id="wait_for_input") >> pipeline_tasks(MINING).first
