"""Serves the DAGs from the installed package."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from airflow.dag_processing.bundles.local import LocalDagBundle


class PatternmillBundle(LocalDagBundle):
    def __init__(self, **options: Any) -> None:
        package = find_spec("patternmill_dags")
        assert package and package.origin
        super().__init__(path=str(Path(package.origin).parent), **options)
