"""A scratch home and project in which to run the real `harnez`."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
CHECKOUT = Path(__file__).parent.parent
_OTHER_PROGRAMS = [Path(p).parent for p in map(shutil.which, ("node", "git", "zsh")) if p]
PATH = os.pathsep.join(
    dict.fromkeys(map(str, [BIN, *_OTHER_PROGRAMS, "/usr/local/bin", "/usr/bin", "/bin"]))
)


class Scratch:
    def __init__(self, root, cache=None):
        self.root = Path(root).resolve()
        self.cache = cache or self.root / "cache"
        """For what is slow to copy, unpack or compile. The tests of one process share it."""
        self.home = self.root / "home"
        self.project = self.home / "myproject"
        self.store = self.home / ".local/share/harnez"
        self.program = BIN / "harnez"
        self.project.mkdir(parents=True, exist_ok=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": PATH,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HARNEZ_NO_DAEMON": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "test",
            "GIT_AUTHOR_EMAIL": "test@example.com",
            "GIT_COMMITTER_NAME": "test",
            "GIT_COMMITTER_EMAIL": "test@example.com",
        }

    def variables(self, changes):
        """Return the environment with some changes. A None unsets that variable."""
        return {k: v for k, v in {**self.env, **(changes or {})}.items() if v is not None}

    def _options(self, env, options):
        stdin = {} if "input" in options else {"stdin": subprocess.DEVNULL}
        return {"cwd": self.project, "env": self.variables(env), "text": True, **stdin, **options}

    def call(self, *argv, env=None, **options):
        """Run any program in the project. A None in `env` unsets that variable."""
        options = {"capture_output": True, "timeout": 120, **self._options(env, options)}
        return subprocess.run(list(map(str, argv)), **options)

    def run(self, *arguments, **options):
        return self.call(self.program, *arguments, **options)

    def ok(self, *arguments, **options):
        """Run harnez, insist that it succeeds, and return its stdout."""
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *arguments, env=None, **options):
        argv = list(map(str, [self.program, *arguments]))
        return subprocess.Popen(argv, **self._options(env, options))

    def shell(self, script, *flags, **options):
        return self.run("exec", *flags, "--", "bash", "-c", script, **options)

    def json(self, *arguments, **options):
        return json.loads(self.ok(*arguments, "--format", "json", **options))

    def stats(self, *arguments):
        (total,) = self.json("stats", *arguments)
        return total

    def sql(self, query):
        return self.json("sql", query)

    def calls(self):
        return self.sql("SELECT * FROM calls ORDER BY started_at, id")

    def hook(self, host, payload, *flags, **options):
        """Send a hook its payload and return its answer, or None."""
        answer = self.ok("hook", host, *flags, input=json.dumps(payload), **options)
        return json.loads(answer) if answer.strip() else None

    def git(self, *arguments, **options):
        return self.call("git", *arguments, check=True, **options).stdout

    def write(self, path, content=""):
        """Write a file, relative to the project."""
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def configure(self, text):
        return self.write(".harnez/config.toml", text)

    def configure_user(self, text):
        return self.write(self.home / ".config/harnez/config.toml", text)

    def track(self):
        """Give the project a tracker with one ticket, and return that ticket."""
        self.write("issues/117-rate-command.md", "# Rate command\n")
        return "myproject/117-rate-command"

    def stored_bytes(self):
        return b"\n".join(path.read_bytes() for path in self.store.rglob("*") if path.is_file())


def eventually(condition, seconds=30):
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        now = time.monotonic()
        assert now < deadline, "the condition never held"
        # A costly condition is asked less often, which leaves the cores to what it waits for.
        time.sleep(min(0.02 + 2 * (now - began), 0.2))


def can_sandbox():
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
    return bool(shutil.which("bwrap")) and not subprocess.run(probe, capture_output=True).returncode
