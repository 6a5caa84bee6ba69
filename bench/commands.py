"""The CPU time of each command, MCP tool and dashboard page on stores of three sizes.

`python -m bench.commands [SIZE...] [WORD...]` takes only those sizes, and only the lines that hold
one of the words. Commands that copy or rewrite a whole store skip the largest unless it is named.
The stores are kept in the temporary folder for the day.
"""

import asyncio
import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from unittest.mock import patch

import psutil
from mcp import Client, StdioServerParameters

from bench.scale import HARNEZ, multiply
from bench.timing import timer
from harnez.core.hashing import short_hash
from harnez.core.versions import DERIVATION_VERSION
from harnez.store.schema import migrations
from harnez.store.sql import shipped_sql
from tests.dashboard.sample import record_sample
from tests.dashboard.serving import read
from tests.scratch import Scratch

SIZES = (500, 50_000, 500_000)
_SEED_CALLS, _CALLS_A_SESSION = 5_000, 41
# `{…}` stands for something in the store.
_COMMANDS = (
    *("stats", "stats --by day", "stats --by task --since 7d", "failures", "failures {signature}"),
    *("advise", "report", "session last", "ticket 117", "timeouts", "log", "show {call}"),
    *("sql 'FROM session_summaries'", "lessons list", "lessons sweep", "lessons effect"),
    *("lessons status", "feedback list", "check", "config", "daemon status", "doctor"),
)
_WRITING = (
    *("install claude-code", "uninstall claude-code", "init --policy direct-to-feedback --yes"),
    *("generate", "advise --apply", "timeouts --apply", "lessons observe 'Run the tests with uv'"),
    *("lessons add 'Bare pytest missed a package'", "lessons learn {signature} 'Use uv run.'"),
    *("lessons sweep --accept", "lessons build", "lessons skill", "lessons check"),
    "feedback report --kind bug --severity low --summary 'A row is missing'",
)
_WHOLE_STORE = (
    *("export parquet {folder}", "stats --from {folder}", "failures --from {folder}"),
    *("report --from {folder}", "lessons effect --from {folder}"),
    *("backup {folder}.duckdb", "forget --session {session} --yes", "restore {folder}.duckdb"),
    "prune --older-than 29d --yes",
)
_PAGES = (
    *("/", "/advice", "/failures", "/failure?id={signature}", "/compare", "/sessions"),
    *("/session?id={session}", "/tickets", "/ticket?id={ticket}", "/lessons", "/calls"),
    "/call?id={call}",
)
_TOOLS = {
    "harnez_stats": {"by": "task"},
    "harnez_failures": {},
    "harnez_advise": {},
    "harnez_feedback_list": {},
    "harnez_feedback": {"kind": "bug", "severity": "low", "summary": "A row is missing"},
    "harnez_rate": {"tool": "Grep", "score": 2, "summary": "It missed the file"},
}
Timings = Iterator[tuple[str, float]]
Wanted = Callable[[str], bool]


def store_of(calls: int) -> Scratch:
    """Return a home with about that many calls: a month of invented work, and copies of it."""
    key = short_hash(str(DERIVATION_VERSION), *map(shipped_sql, migrations().values()))
    top = Path(tempfile.gettempdir(), f"harnez-bench-{os.getuid()}-{date.today()}-{key}")
    top.mkdir(0o700, exist_ok=True)
    root, done = top / str(calls), top / f"{calls}.done"
    if not done.exists():
        shutil.rmtree(root, ignore_errors=True)
    scratch = Scratch(str(root))
    if not done.exists():
        sessions = min(calls, _SEED_CALLS) // _CALLS_A_SESSION
        days = min(sessions, 30)
        with patch.dict(os.environ, scratch.env, clear=True), contextlib.chdir(scratch.project):
            record_sample(scratch, days, sessions // days)
        multiply(scratch, range(1, round(calls / scratch.stats()["call_count"])))
        done.touch()
    return scratch


def commands(scratch: Scratch, lines: tuple[str, ...], names: dict[str, str]) -> Timings:
    for line in lines:
        words = [word.format_map(names) for word in shlex.split(line)]
        # `doctor` and `check` exit 1 when they have something to say.
        script = f'"$@" 2>&1; test $? -le {int(words[0] in ("doctor", "check"))}'
        yield f"harnez {line}", timer(scratch, "sh", "-c", script, "sh", HARNEZ, *words)()


def _cpu(pid: int) -> float:
    return 1000 * sum(psutil.Process(pid).cpu_times()[:2])


def pages(scratch: Scratch, paths: list[str], names: dict[str, str], *flags: str) -> Timings:
    arguments = ("dashboard", "--port", "0", "--no-open", *flags)
    with scratch.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            link = server.stdout.readline().strip()
            read(link, "/lessons")  # The first page loads modules and templates for all.
            for path in paths:
                before = _cpu(server.pid)
                read(link, path.format_map(names))
                yield f"page {path} {' '.join(flags[:1])}", _cpu(server.pid) - before
        finally:
            server.terminate()


async def tools(scratch: Scratch, chosen: list[str]) -> list[tuple[str, float]]:
    taken, others = [], set(psutil.Process().children())
    server = StdioServerParameters(
        command=str(HARNEZ), args=["mcp"], env=scratch.env, cwd=scratch.project
    )
    async with Client(server) as client:
        await client.call_tool("harnez_stats", {})  # The first query loads DuckDB for all.
        (process,) = set(psutil.Process().children()) - others
        for name in chosen:
            before = _cpu(process.pid)
            result = await client.call_tool(name, _TOOLS[name])
            assert not result.is_error, result
            taken.append((f"tool {name}", _cpu(process.pid) - before))
    return taken


def timings(scratch: Scratch, is_wanted: Wanted, whole_store: bool) -> Timings:
    scratch.ok("stats")  # Takes in what an earlier run rated, and any change of the views.
    query = (
        "SELECT id AS call, signature, session_id AS session, ticket FROM calls "
        "WHERE program = 'pytest' AND outcome = 'failed' AND ticket IS NOT NULL LIMIT 1"
    )
    (names,) = scratch.json("sql", query)
    yield from commands(scratch, tuple(filter(is_wanted, _COMMANDS)), names)
    if paths := [path for path in _PAGES if is_wanted(f"page {path}")]:
        yield from pages(scratch, paths, names)
    if chosen := [name for name in _TOOLS if is_wanted(f"tool {name}")]:
        yield from asyncio.run(tools(scratch, chosen))
    if lines := tuple(filter(is_wanted, _WRITING)):
        with _on_a_copy(scratch):
            yield from commands(scratch, lines, names)
    if whole_store and any(map(is_wanted, _WHOLE_STORE)):
        with _on_a_copy(scratch) as folder:
            names["folder"] = f"{folder}/export"
            yield from commands(scratch, _WHOLE_STORE, names)
            yield from pages(scratch, ["/", "/calls"], names, "--from", names["folder"])
            with patch.dict(scratch.env, HARNEZ_HOME=f"{folder}/empty"):
                ((label, taken),) = commands(scratch, ("restore {folder}.duckdb",), names)
            yield f"{label}, new store", taken


@contextlib.contextmanager
def _on_a_copy(scratch: Scratch) -> Iterator[str]:
    """Yield a temporary folder. Afterwards the store and the project are as they were."""
    with tempfile.TemporaryDirectory() as folder:
        store = shutil.copytree(scratch.store, f"{folder}/store")
        project = shutil.copytree(scratch.project, f"{folder}/project", symlinks=True)
        try:
            with patch.dict(scratch.env, HARNEZ_HOME=store):
                yield folder
        finally:
            shutil.rmtree(scratch.project)
            shutil.move(project, scratch.project)


def main(*arguments: str) -> None:
    named = [int(each) for each in arguments if each.isdecimal()]
    words = [each for each in arguments if not each.isdecimal()]
    sizes, table = named or SIZES, dict[str, list[float]]()

    def is_wanted(label: str) -> bool:
        return not words or any(word in label for word in words)

    for calls in sizes:
        scratch = store_of(calls)
        for label, taken in timings(scratch, is_wanted, bool(named) or calls < SIZES[-1]):
            table.setdefault(label, []).append(taken)
    baseline = min(timer(scratch, sys.executable, "-c", "import duckdb")() for _ in range(3))
    print(f'CPU of one run, as a ratio to python -c "import duckdb" ({baseline:.0f} ms)')
    print(f"  {'calls, about':44}" + "".join(f"{calls:>18,}" for calls in sizes))
    for label, values in table.items():
        cells = "".join(f"{value:8.0f} ms {value / baseline:5.1f}x" for value in values)
        print(f"  {label:44}{cells}")


if __name__ == "__main__":
    main(*sys.argv[1:])
