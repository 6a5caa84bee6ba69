"""Drive Claude Code's interactive screen in tmux, against the mock model."""

import json
import re
import tempfile
import time
from contextlib import contextmanager

from tests.hosts.claude_driver import CLIENT, mock_model


class Screen:
    def __init__(self, scratch, socket, env, run):
        self._scratch, self._socket, self._env = scratch, socket, env
        self.run = run

    def tmux(self, *words):
        argv = ("tmux", "-S", self._socket, "-f", "/dev/null", *words)
        return self._scratch.call(*argv, env=self._env).stdout

    def text(self):
        return self.tmux("capture-pane", "-p", "-J")

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(0.3)

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        # The client takes an Enter that it reads with the text for part of a paste.
        self.wait_for(lambda: re.search(rf"[\u276f!]\s+{re.escape(line)}", self.text()))
        self.press("Enter")

    def wait_for(self, wanted, seconds=120):
        """`wanted` is text on the screen, or a function."""
        deadline = time.monotonic() + seconds
        while not (wanted() if callable(wanted) else wanted in self.text()):
            assert time.monotonic() < deadline, self.text()
            time.sleep(0.1)


def onboard(scratch):
    onboarded = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {str(scratch.project): {"hasTrustDialogAccepted": True}},
    }
    scratch.write(scratch.home / ".claude.json", json.dumps(onboarded))


@contextmanager
def claude_screen(scratch, turns, env=None):
    onboard(scratch)
    # A socket's path has to be short.
    with mock_model(turns) as (run, model_env), tempfile.TemporaryDirectory() as folder:
        screen = Screen(scratch, f"{folder}/tmux", model_env | (env or {}), run)
        screen.tmux("new-session", "-d", "-x", 150, "-y", 60, CLIENT, "--permission-mode", "manual")
        try:
            screen.wait_for("\u276f")
            time.sleep(1)
            yield screen
        finally:
            screen.tmux("kill-server")
