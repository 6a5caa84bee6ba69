"""Run a client's interactive screen in tmux. `Client.screen` starts this as a program.

    screen.py STEPS PROGRAM...

STEPS is a JSON list of `["wait", text]`, `["wait_for_file", path]` and `["press", key]`. This
prints what the screen showed at the end.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

_STEP_TIMEOUT = 60


def main():
    steps, *argv = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path has to be short.

        def tmux(*words):
            command = ["tmux", "-S", f"{folder}/tmux", "-f", os.devnull, *words]
            return subprocess.run(command, capture_output=True, text=True).stdout

        def shown():
            return " ".join(tmux("capture-pane", "-p", "-J").split())

        is_done = {"wait": lambda text: text in shown(), "wait_for_file": os.path.exists}
        tmux("new-session", "-d", "-x", "200", "-y", "60", *argv)
        group = int(tmux("display-message", "-p", "#{pane_pid}"))
        try:
            for action, value in json.loads(steps):
                deadline = time.monotonic() + _STEP_TIMEOUT
                if action == "press":
                    tmux("send-keys", value)
                while action != "press" and not is_done[action](value):
                    assert time.monotonic() < deadline, f"no {value} in: {shown()[-1500:]}"
                    time.sleep(0.2)
            print(shown())
        finally:
            tmux("kill-server")
            time.sleep(1)
            with suppress(ProcessLookupError):  # Gemini may outlive its terminal.
                os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main()
