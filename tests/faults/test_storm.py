"""Many writers, while all that reads their events is killed, paused and locked out."""

import os
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from harnez.daemon import launch
from harnez.ingest.access import catch_up
from harnez.store.connection import database_path
from harnez.store.recovery import files_set_aside
from tests.maintenance.support import record, rows
from tests.scratch import BIN, CHECKOUT, eventually

pytestmark = pytest.mark.no_shortcuts

SEED = os.environ.get("SOAK_SEED", "1")
HARNEZ = BIN / "harnez"
# With no room for a journal, each file is retired under its writers' hands.
RETIRE = "from harnez.ingest import access, journal_files as j; j.KEEP_BYTES = 0; access.catch_up()"
HOLD = """
import sys, time, duckdb
while True:
    try:
        db = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
        break
    except duckdb.IOException:
        time.sleep(0.01)
time.sleep(float(sys.argv[3]))
"""
FAULTS = ("kills", "pauses", "lock-outs")


class Storm:
    def __init__(self, harnez, longest_pause):
        self.harnez = harnez
        self.longest_pause = longest_pause
        self.chance = random.Random(SEED)
        self.started = []
        self.paused = {}
        self.tally = Counter()
        self.daemon = self.start("daemon", HARNEZ, "daemon", "run")

    def start(self, kind, *argv):
        log = self.harnez.root / f"{len(self.started)}.err"
        with log.open("w") as stderr:
            process = subprocess.Popen(
                list(map(str, argv)),
                env={**self.harnez.env, "PYTHONPATH": str(CHECKOUT)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                process_group=0,
            )
        self.started.append((kind, process, log))
        return process

    def running(self, *kinds):
        return [p for kind, p, _ in self.started if kind in kinds and p.poll() is None]

    def start_reader(self):
        backup = self.harnez.root / "backup.duckdb"
        choices = [
            [HARNEZ, "stats"],
            [sys.executable, "-c", RETIRE],
            [sys.executable, "-c", RETIRE],
            [HARNEZ, "backup", backup, "--force"],
            [HARNEZ, "forget", "--session", "decoy"],
            [HARNEZ, "restore", backup] if backup.exists() else [HARNEZ, "log"],
        ]
        argv = self.chance.choice(choices)
        if "forget" in argv:
            record("decoy", session="decoy")
        self.start("reader", *argv)

    def victim(self):
        """Choose a reader, the daemon or its worker, and mostly one that has the database open."""
        found = []
        with suppress(psutil.Error):
            found += [psutil.Process(p.pid) for p in self.running("reader", "daemon")]
            found += psutil.Process(self.daemon.pid).children()
            deadline = time.monotonic() + self.chance.choice([0, 0.5, 0.5])
            while time.monotonic() < deadline:
                for process in found:
                    if any(file.path == database_path() for file in process.open_files()):
                        time.sleep(self.chance.uniform(0, 0.15))
                        self.tally["of these, with the database open"] += 1
                        return process
                time.sleep(0.02)
        return self.chance.choice(found) if found else None

    def kill(self):
        if victim := self.victim():
            with suppress(psutil.Error):
                victim.kill()
                self.tally["kills"] += 1

    def pause(self):
        if not self.paused and (victim := self.victim()):
            with suppress(psutil.Error):
                victim.suspend()
                self.paused[victim] = time.monotonic() + self.pause_length()
                self.tally["pauses"] += 1

    def lock_out(self):
        if not self.running("outsider"):
            self.tally["lock-outs"] += 1
            mode = self.chance.random() < 0.5
            self.start(
                "outsider", sys.executable, "-c", HOLD, database_path(), mode, self.pause_length()
            )

    def lull(self):
        """Let the readers finish, or on a slow machine none would get as far as its work."""
        deadline = time.monotonic() + self.longest_pause
        while self.running("reader") and time.monotonic() < deadline:
            self.resume()
            time.sleep(0.05)

    def pause_length(self):
        return self.longest_pause * self.chance.random() ** 3

    def resume(self, everyone=False):
        for process, until in list(self.paused.items()):
            if everyone or until < time.monotonic():
                del self.paused[process]
                with suppress(psutil.Error):
                    process.resume()

    def step(self):
        self.resume()
        if self.daemon.poll() is not None:
            self.daemon = self.start("daemon", HARNEZ, "daemon", "run")
        launch.wake()
        if len(self.running("reader")) < 3:
            self.start_reader()
        time.sleep(self.chance.uniform(0, 0.6))
        self.chance.choice([self.kill, self.pause, self.lock_out, self.lull])()

    def end(self):
        self.resume(everyone=True)
        for _, process, _ in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def complaints(self):
        """Nothing may go wrong but to be killed, or to give up on a process that it names."""
        for kind, process, log in self.started:
            said = re.sub("The daemon serves .*\n", "", log.read_text())
            status = process.returncode
            self.tally["readers that finished"] += kind == "reader" and status == 0
            excused = [-signal.SIGKILL] if kind in ("reader", "daemon") else []
            gave_up = kind == "reader" and "holds the database" in said
            if not gave_up and (said or status not in (0, *excused)):
                yield process.args[1:4], status, said[-1500:]


@pytest.mark.parametrize(
    ("writers", "each", "seconds", "longest_pause"),
    [
        pytest.param(8, 50, 6, 1, id="quick"),
        pytest.param(64, 313, 150, 9, id="long", marks=pytest.mark.soak),
    ],
)
def test_each_event_is_there_exactly_once(harnez, writers, each, seconds, longest_pause):
    catch_up()
    storm = Storm(harnez, longest_pause)
    try:
        for number in range(writers):
            storm.start(
                "writer", sys.executable, "-m", "tests.faults.writer", f"w{number}", each, seconds
            )
        while storm.running("writer") or not all(storm.tally[fault] for fault in FAULTS):
            storm.step()
        storm.resume(everyone=True)
        eventually(lambda: not storm.running("reader", "outsider"), seconds=120)
    finally:
        storm.end()

    complaints = list(storm.complaints())
    print(f"\n{writers * each:,} calls;", dict(storm.tally))
    stored = rows("SELECT split_part(command, ' ', 2), outcome FROM calls WHERE command <> 'decoy'")
    sent = [(f"w{writer}-{number}", "ok") for writer in range(writers) for number in range(each)]
    assert sorted(stored) == sorted(sent)
    assert rows("SELECT id FROM internal.events GROUP BY id HAVING count(*) > 1") == []
    assert complaints == []
    assert files_set_aside() == []
    gaps = [row for row in harnez.run("doctor").stdout.splitlines() if " gaps " in row]
    assert [row.split()[0] for row in gaps] == ["ok"], gaps


def test_a_paused_reader_is_named_and_recording_goes_on(harnez):
    record("first")
    script = (
        "import os, signal; from harnez.ingest.access import reading\n"
        "with reading(): os.kill(os.getpid(), signal.SIGSTOP)"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as reader:
        try:
            eventually(lambda: psutil.Process(reader.pid).status() == psutil.STATUS_STOPPED)
            assert harnez.shell("echo second").stdout == "second\n"
            refused = harnez.run("stats", timeout=60)
        finally:
            reader.kill()
    assert refused.returncode == 1 and f"(pid {reader.pid})" in refused.stderr
    assert harnez.stats()["call_count"] == 2
