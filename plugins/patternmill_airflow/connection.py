"""Cluster access from an Airflow connection.

The connection has the form of the HDFS provider's, so the provider's hooks and sensors can share it. It only sets the
variables that a command line would have, and whatever it leaves out comes from Hadoop's config.
"""

import os

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowNotFoundException

CONNECTION_ID = "patternmill_hadoop"

_EXTRAS = {
    "hadoop_home": "HADOOP_HOME",
    "hadoop_conf_dir": "HADOOP_CONF_DIR",
    "streaming_jar": "HADOOP_STREAMING_JAR",
    "hdfs_home": "PATTERNMILL_HDFS_HOME",
    "node_python": "PATTERNMILL_NODE_PYTHON",
    "node_environment": "PATTERNMILL_NODE_ENVIRONMENT",
    "yarn_url": "PATTERNMILL_YARN_URL",
}


def connect_to_cluster() -> None:
    """Point this task's process at the connection's cluster, if there is such a connection."""
    try:
        connection = Connection.get(CONNECTION_ID)
    except AirflowNotFoundException:
        return
    os.environ.update(variables(connection))


def variables(connection: Connection) -> dict[str, str]:
    extra = connection.extra_dejson
    scheme, port = ("https", 9871) if str(extra.get("use_ssl")).lower() == "true" else ("http", 9870)
    hosts = (connection.host or "").replace(",", " ").split()
    values = {
        "PATTERNMILL_WEBHDFS": ",".join(f"{scheme}://{host}:{connection.port or port}" for host in hosts),
        "HADOOP_USER_NAME": connection.login,
        **{variable: extra.get(name) for name, variable in _EXTRAS.items()},
    }
    return {variable: str(value) for variable, value in values.items() if value}
