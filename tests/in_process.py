"""Run harnez's commands in the test's own process, which saves starting one."""

import json
import os
import time
from contextlib import chdir, contextmanager
from unittest import mock

from click.testing import CliRunner

from harnez.cli.main import harnez as root
from tests.scratch import BIN, Scratch


class QuickScratch(Scratch):
    """A scratch home whose queries (`json`, `stats`, `sql` and `calls`) start no process."""

    def here(self, *arguments, env=None, cwd=None, input=None):
        """As `ok`, but in this process, so an error is raised. Not for `exec`, `hook` or `rate`."""
        if self.program != BIN / "harnez":
            return self.ok(*arguments, env=env, cwd=cwd or self.project, input=input or "")
        with _environment(self._options(env, {})["env"]), chdir(cwd or self.project):
            done = CliRunner().invoke(root, list(map(str, arguments)), input, standalone_mode=False)
        if done.exception:
            raise done.exception
        assert not done.return_value, f"exit code {done.return_value}: {done.output}"
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.here(*arguments, "--format", "json", **options))


@contextmanager
def _environment(variables):
    try:
        with mock.patch.dict(os.environ, variables, clear=True):
            time.tzset()
            yield
    finally:
        time.tzset()
