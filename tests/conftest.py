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


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own state."""
    monkeypatch.setenv("PATTERNMILL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
