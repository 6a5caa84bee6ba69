"""Open Codex's screen in tmux, once for each of some environments, with its shared server on.

    screens.py URL CODEX PROMPT ENVIRONMENT...

Each environment is a word for `env`. This prints what each screen showed, as JSON.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

_SCREEN_TIMEOUT = 120


def stop_updater(home):
    """The server copies itself into the scratch home, and leaves an updater running from there."""
    for process in psutil.process_iter(["exe"]):
        if Path(process.info["exe"] or os.sep).is_relative_to(home):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def main():
    url, codex, prompt, *environments = sys.argv[1:]
    config = Path.home() / ".codex/config.toml"
    text = config.read_text().replace("daemon_auto_start = false\n", "")
    config.write_text(text.replace('{name = "mock",', f'{{name = "mock", base_url = "{url}/v1",'))
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path has to be short.

        def tmux(*words):
            argv = ["tmux", "-S", f"{folder}/tmux", "-f", os.devnull, *words]
            return subprocess.run(argv, capture_output=True, text=True).stdout

        shown = []
        try:
            for number, variable in enumerate(environments):
                name, deadline = f"screen{number}", time.monotonic() + _SCREEN_TIMEOUT
                window = ("-d", "-s", name, "-x", "300", "-y", "60")
                tmux("new-session", *window, "env", variable, codex, prompt)
                while "done" not in (text := tmux("capture-pane", "-p", "-J", "-t", name)):
                    assert time.monotonic() < deadline, text
                    if "2. Use existing model" in text:
                        tmux("send-keys", "-t", name, "2", "Enter")
                    time.sleep(0.5)
                shown.append(text)
        finally:
            tmux("kill-server")
            subprocess.run([codex, "app-server", "daemon", "stop"], capture_output=True)
            stop_updater(config.parent)
    print(json.dumps(shown))


if __name__ == "__main__":
    main()
