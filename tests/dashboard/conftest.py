from functools import cache

import pytest
from starlette.testclient import TestClient

from harnez.core.project import find_project
from harnez.dashboard import app
from harnez.dashboard.app import create_app
from tests.dashboard.reading import TOKEN

_compiled_once = cache(app._templates)


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setattr(app, "_templates", _compiled_once)
    return TestClient(create_app(TOKEN, find_project()), base_url="http://127.0.0.1:7478")
