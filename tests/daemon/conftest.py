import pytest

from harnez.daemon import instance


@pytest.fixture(autouse=True)
def no_daemon_is_left(harnez):
    yield
    if found := instance.running():
        instance.stop(found)
