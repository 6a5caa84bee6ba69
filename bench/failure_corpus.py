"""Make the corpus of failure signatures by running commands that fail.

    python -m bench.failure_corpus tuning|held_out [FAULT…]

Faults whose program is not on PATH keep the runs that the corpus already has.
"""

from __future__ import annotations

import importlib
import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench.faults import Fault
from harnez.calls.context import MAX_ERROR_CHARS

CORPUS = Path(__file__).parent.parent / "tests/failures/corpus"
STEMS = ("cart", "billing_report", "user", "sync2", "a_rather_long_name_for_a_module", "orders")
FOLDERS = ("src", "lib/core", "pkg/api/v2", "app")
RUNS = 4
MADE_UP_PROGRAMS = ("rgx", "run.sh", "app", "cd")
PRELUDE = r"""
w() { mkdir -p "$(dirname "$1")"; { yes '' | head -$((N % 23)); printf '%s\n' "${@:2}"; } > "$1"; }
py() { w $D/$F.py "$@"; python $D/$F.py; }
repo() { git init -q -b main; git commit -q --allow-empty -m $ID; }
crate() {
    w Cargo.toml '[package]' "name = '$F'" "version = '0.$M.0'" "edition = '2021'"
    w src/main.rs "$@"
}
"""


class StatusFromPath(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_error(int(self.path.split("/")[1]))

    def log_message(self, *_: object) -> None:
        pass


def run(name: str, fault: Fault, index: int, web: str, root: Path) -> dict[str, object]:
    chance = random.Random(f"{name}{index}")
    folder = root / chance.choice(("work", "code/team")) / f"shop-{chance.getrandbits(24):x}"
    folder.mkdir(parents=True)
    with socket.socket() as closed:  # Bound and not listening, so nobody else can be reached.
        closed.bind(("127.0.0.1", 0))
        variables = {
            "F": STEMS[(len(name) + index) % len(STEMS)],
            "D": FOLDERS[index % len(FOLDERS)],
            "N": chance.randrange(2, 10 ** (index + 1)),
            "M": chance.randrange(1, 99),
            "ID": f"{chance.getrandbits(160):040x}",
            "UUID": uuid.UUID(int=chance.getrandbits(128)),
            "V": "-v" * (index % 2),
            "CLOSED": closed.getsockname()[1],
            "WEB": web,
        }
        done = subprocess.run(
            ["bash", "-c", PRELUDE + fault.script],
            cwd=folder,
            env=environment(root) | {key: str(value) for key, value in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
        )
    if done.returncode == 0:
        sys.exit(f"{name} did not fail. Mend its script; the corpus is unchanged.")
    return {
        "fault": name,
        "class": fault.failure_class,
        "program": fault.program,
        "exit_code": done.returncode,
        "error": excerpt(neutral(done.stdout.decode(errors="replace"), root)),
    }


def environment(root: Path) -> dict[str, str]:
    return {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "HOME": str(root),
        "LANG": "C.UTF-8",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "CARGO_NET_OFFLINE": "true",
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "UV_OFFLINE": "1",
        "DENO_NO_UPDATE_CHECK": "1",
        "GH_NO_UPDATE_NOTIFIER": "1",
        "TURBO_TELEMETRY_DISABLED": "1",
        "TURBO_NO_UPDATE_NOTIFIER": "1",
        "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
        "npm_config_update_notifier": "false",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{who}_NAME": "dev" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "dev@example.com" for who in ("AUTHOR", "COMMITTER")},
    }


def neutral(text: str, root: Path) -> str:
    """Replace the paths of the machine that made the corpus."""
    places = {root: "/home/dev", sys.prefix: "/opt/venv", sys.base_prefix: "/opt/python"}
    for actual, stand_in in (*places.items(), (f"{Path.home()}/", "/home/dev/")):
        text = text.replace(str(actual), stand_in)
    text = re.sub(r"/[\w./-]*/go(?=/src/)", "/opt/go", text)
    text = re.sub(r"/[\w./-]*/lib/ruby/", "/opt/ruby/", text)
    return re.sub(r"(?:\.\./)*[\w./-]*/(?=node_modules/)", "/opt/js/", text).rstrip()


def excerpt(text: str) -> str:
    head = MAX_ERROR_CHARS // 3
    cut = f"{text[:head]}\n[…]\n{text[head - MAX_ERROR_CHARS :]}"
    return text if len(text) <= MAX_ERROR_CHARS else cut


def load(part: str) -> list[dict]:
    path = CORPUS / f"{part}.jsonl"
    return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []


def main() -> None:
    if sys.argv[1:2] not in (["tuning"], ["held_out"]):
        sys.exit(__doc__)
    part, *wanted = sys.argv[1:]
    old, rows = load(part), []
    server = ThreadingHTTPServer(("127.0.0.1", 0), StatusFromPath)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    web = f"http://127.0.0.1:{server.server_port}"
    with server, tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, fault in importlib.import_module(f"bench.faults.{part}").FAULTS.items():
            found = shutil.which(fault.program, path=environment(root)["PATH"])
            if (found or fault.program in MADE_UP_PROGRAMS) and (not wanted or name in wanted):
                rows += [run(name, fault, index, web, root) for index in range(RUNS)]
                print("ran", name, flush=True)
            else:
                rows += [row for row in old if row["fault"] == name]
    CORPUS.mkdir(exist_ok=True)
    lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
    (CORPUS / f"{part}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
