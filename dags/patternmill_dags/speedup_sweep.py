"""### Time an algorithm over a grid

Give `algorithm`, `data` and the lists to vary, such as `workers`; or name a ready-made `sweep`. Each combination is
timed `repeats` times, one cell after another, and each cell becomes an MLflow run. The task `report` links to the
speedups, their spread and their trend.

A run measures only the cells that its date lacks, so it is safe to repeat, to resume and to backfill. `{date}` in
`data` stands for the run's date. The daily run does nothing unless `[patternmill] sweep` in Airflow's config names a
sweep.
"""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

from patternmill_airflow.experiments import form_of_lists
from patternmill_airflow.operators import RETRIES
from patternmill_airflow.sweep_operators import CellOperator, PlanOperator, SweepReportOperator
from patternmill_jobs.sweeps.request import SweepRequest

with DAG(
    "speedup_sweep",
    description="Time MRAC or PaMPa-HD over a grid of workers, sizes and thresholds",
    doc_md=__doc__,
    params=form_of_lists(SweepRequest),
    schedule="@daily",
    catchup=False,
    default_args=RETRIES,
    is_paused_upon_creation=False,
    tags={"patternmill"},
):
    plan = PlanOperator(task_id="plan")
    cells = CellOperator.partial(task_id="cell", map_index_template="{{ cell_name }}", max_active_tis_per_dag=1)
    ended = EmptyOperator(task_id="cells_ended", trigger_rule="all_done")  # a failed cell does not stop the report
    cells.expand(cell=plan.output) >> ended >> SweepReportOperator(task_id="report", planned=plan.output)
