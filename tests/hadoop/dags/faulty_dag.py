from datetime import timedelta

from airflow.providers.apache.hdfs.sensors.web_hdfs import WebHdfsSensor
from airflow.sdk import DAG

from patternmill_airflow.connection import CONNECTION_ID
from patternmill_airflow.forms import form
from patternmill_airflow.tasks import pipeline_tasks
from tests.hadoop.faulty import FAULTY

with DAG("faulty", params=form(FAULTY.request, runner="hadoop", workers=1), is_paused_upon_creation=False):
    pipeline_tasks(FAULTY, retry_delay=timedelta(seconds=3))

with DAG("hurried", params=form(FAULTY.request, runner="hadoop", workers=1), is_paused_upon_creation=False) as hurried:
    pipeline_tasks(FAULTY, retries=0)
    hurried.get_task("add").execution_timeout = timedelta(seconds=12)

with DAG("once", params=form(FAULTY.request, runner="hadoop", workers=1), is_paused_upon_creation=False):
    sensor = WebHdfsSensor(task_id="wait", webhdfs_conn_id=CONNECTION_ID, filepath="/", mode="reschedule")
    sensor >> pipeline_tasks(FAULTY, retries=0).first
