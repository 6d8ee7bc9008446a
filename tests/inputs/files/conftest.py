import pytest

from tests.platforms import time_zone


@pytest.fixture
def in_utc():
    with time_zone("UTC0"):
        yield
