"""Every test gets a scratch home and project, and an environment with nothing else in it."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from harnez.cli.main import harnez as root
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError
from tests.feedback.github_mock import GithubMock
from tests.in_process import QuickScratch
from tests.template import draft_from_template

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
    scratch = QuickScratch(tmp_path_factory.mktemp("scratch"))
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.project)
    monkeypatch.setattr("harnez.store.database.draft", draft_from_template)
    yield scratch
    unlisted = unlisted_files(scratch.store)
    for spool in paths.spools():
        shutil.rmtree(spool, ignore_errors=True)
    assert not unlisted, "add each kind of file that the store holds to core/store_files.py"


def unlisted_files(store):
    patterns = [pattern for file in store_files.ALL for pattern in file.patterns]
    names = (
        Path(top, name).relative_to(store) for top, _, names in os.walk(store) for name in names
    )
    return [
        name
        for name in names
        if not any(name.match(p) and len(name.parts) == p.count("/") + 1 for p in patterns)
    ]


@pytest.fixture
def cli():
    """Run a command in this process and return its output. An error is raised."""

    def run(*arguments, **options):
        done = CliRunner().invoke(root, arguments, standalone_mode=False, **options)
        if done.exception:
            raise done.exception
        return done.stdout

    return run


@pytest.fixture
def refused(cli):
    def run(*arguments):
        with pytest.raises(HarnezError) as caught:
            cli(*arguments)
        return str(caught.value)

    return run


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def github(harnez):
    if not shutil.which("gh"):
        pytest.skip("gh is not installed")
    with GithubMock(harnez) as mock:
        yield mock


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_linux") and sys.platform != "linux":
        pytest.skip("needs Linux")
