"""Every test gets a scratch home and project, and an environment with nothing else in it."""

import gc
import os
import shutil
import signal
import sys
import time
import zlib
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from harnez.cli.main import harnez as root
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError
from tests.feedback.github_mock import GithubMock
from tests.in_process import QuickScratch
from tests.reused_engine import reuse_engines
from tests.scratch import Scratch
from tests.template import Template

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

_numbers = count()


def pytest_configure():
    gc.set_threshold(50_000, 50)  # As in harnez's own processes.
    # `nohup` and `&` ignore these, and every child would inherit that. A handler is not inherited.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    # Tests that wait stand together in a few files. Mixed in, they wait while others compute.
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: zlib.crc32(item.nodeid.encode()))


def pytest_collection_finish():
    gc.freeze()  # The modules and tests stay alive, so the collector need not walk them again.


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    # Many tests wait for a time limit or a client, so two more workers keep the cores busy.
    return os.cpu_count() + 2


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    return Template(tmp_path_factory.mktemp("template"))


@pytest.fixture(autouse=True)
def harnez(request, tmp_path_factory, monkeypatch, template):
    # Some tests need all their calls on one day.
    if (until_midnight := -time.time() % 86_400) < 60:
        time.sleep(until_midnight)
    # pytest would list all the earlier folders to number this one.
    folder = tmp_path_factory.mktemp(f"scratch{next(_numbers)}", numbered=False)
    cache = tmp_path_factory.getbasetemp() / "cache"
    if request.node.get_closest_marker("no_shortcuts"):
        scratch = Scratch(folder, cache)
    else:
        scratch = QuickScratch(folder, cache)
        template.use(monkeypatch)
        reuse_engines(monkeypatch)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.project)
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
