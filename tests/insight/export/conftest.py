import pytest

from tests.insight.export.receiver import serving


@pytest.fixture
def receiver():
    with serving() as running:
        yield running
