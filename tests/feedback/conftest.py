import shutil

import pytest
from click.testing import CliRunner

from harnez.cli.main import harnez as root
from harnez.instruction import Refusal
from tests.feedback.github_mock import GithubMock


@pytest.fixture
def cli():
    """Run a command in this process and return its output. A refusal is raised."""

    def run(*arguments, **options):
        done = CliRunner().invoke(root, arguments, standalone_mode=False, **options)
        if done.exception:
            raise done.exception
        return done.stdout

    return run


@pytest.fixture
def refused(cli):
    def run(*arguments):
        with pytest.raises(Refusal) as caught:
            cli(*arguments)
        return str(caught.value)

    return run


@pytest.fixture
def github(harnez):
    if not shutil.which("gh"):
        pytest.skip("gh is not installed")
    with GithubMock(harnez) as mock:
        yield mock


@pytest.fixture
def anyio_backend():
    return "asyncio"
