import uuid

import pytest

from patternmill import hdfs


@pytest.fixture
def folder():
    """A new folder on HDFS."""
    return f"{hdfs.home()}/tests/{uuid.uuid4().hex}"
