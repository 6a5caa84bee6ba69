"""Every test gets a scratch home and project, and an environment with nothing else in it."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from harnez import places
from tests.scratch import Scratch

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def harnez(tmp_path_factory, monkeypatch):
    scratch = Scratch(tmp_path_factory.mktemp("scratch"))
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.project)
    yield scratch
    for spool in places.spools():
        shutil.rmtree(spool, ignore_errors=True)
