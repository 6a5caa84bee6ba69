import pytest
from starlette.testclient import TestClient

from harnez.core.project import find_project
from harnez.dashboard.app import create_app
from tests.dashboard.reading import TOKEN


@pytest.fixture
def client():
    return TestClient(create_app(TOKEN, find_project()), base_url="http://127.0.0.1:7478")
