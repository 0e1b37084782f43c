"""A model as MLflow packages it: its JSON file, and the name of this module to load it with. Nothing is pickled."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import patternmill

MODEL_FILE = "data/model.json"


def package(model_file: Path, folder: Path) -> None:
    import mlflow.pyfunc

    requirements = [f"patternmill=={version('patternmill')}"]
    mlflow.pyfunc.save_model(folder, loader_module=__name__, data_path=str(model_file), pip_requirements=requirements)


def _load_pyfunc(path: str) -> Any:
    """MLflow calls this by its name."""
    return patternmill.load_model(path)
