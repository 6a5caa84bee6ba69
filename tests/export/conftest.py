import pytest

from tests.export.receiver import serving


@pytest.fixture
def receiver():
    with serving() as running:
        yield running
