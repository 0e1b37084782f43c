import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets."""
    folder = os.environ.get("PATTERNMILL_TEST_DATA")
    if not folder:
        pytest.skip("PATTERNMILL_TEST_DATA does not name the folder of public data sets")
    return Path(folder)


@pytest.fixture(scope="module")
def module_home(tmp_path_factory):
    """A module that uses this has one home for all its tests, since Airflow's and MLflow's tables take seconds."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def home(request, tmp_path, monkeypatch):
    """No test touches the user's own state."""
    folder = request.getfixturevalue("module_home") if "module_home" in request.fixturenames else tmp_path / "home"
    monkeypatch.setenv("PATTERNMILL_HOME", str(folder))
    return folder
