"""### Mine closed itemsets

Finds every closed itemset of `data` that has at least `min_count` rows. Give one of `min_count`, `min_support` and
`top_k`. The group `rounds` repeats `sync` and `expand` until no subtree of the search is left.

The task `record` prints what was found and where it is. It links to the report and to the MLflow run.
"""

from airflow.sdk import DAG
from patternmill_jobs.pampa.pipelines import MINING

from patternmill_airflow.forms import form
from patternmill_airflow.tasks import pipeline_tasks

with DAG(
    "pampa_hd",
    description="Mine closed itemsets from wide data (PaMPa-HD)",
    doc_md=__doc__,
    params=form(MINING.request, runner="local"),
    is_paused_upon_creation=False,
    tags={"patternmill"},
):
    pipeline_tasks(MINING)
