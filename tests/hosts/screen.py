"""Run a client's interactive screen in tmux. `Client.screen` starts this as a program.

    screen.py STEPS PROGRAM...

STEPS is a JSON list of `["wait", text]`, `["wait_for_file", path]` and `["touch", path]`. A wait
may end with a key, which is pressed meanwhile. This prints each screen that had its text.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_STEP_TIMEOUT = 120


def main():
    steps, *argv = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path has to be short.

        def tmux(*words):
            command = ["tmux", "-S", f"{folder}/tmux", "-f", os.devnull, *words]
            return subprocess.run(command, capture_output=True, text=True).stdout

        def shown():
            return " ".join(tmux("capture-pane", "-p", "-J").split())

        def shows(text):
            if is_shown := text in (screen := shown()):
                print(screen)  # A toast may be gone by the next look.
            return is_shown

        is_done = {"wait": shows, "wait_for_file": os.path.exists}
        tmux("new-session", "-d", "-x", "200", "-y", "60", *argv)
        group = int(tmux("display-message", "-p", "#{pane_pid}"))
        try:
            for action, value, *keys in json.loads(steps):
                deadline = time.monotonic() + _STEP_TIMEOUT
                if action == "touch":
                    Path(value).touch()
                while action != "touch" and not is_done[action](value):
                    assert time.monotonic() < deadline, f"no {value} in: {shown()[-1500:]}"
                    if keys:
                        tmux("send-keys", *keys)
                    time.sleep(0.2)
        finally:
            tmux("kill-server")
            time.sleep(1)
            with suppress(ProcessLookupError):  # Gemini may outlive its terminal.
                os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main()
