"""Whatever the disk, the files and the clock do: commands run, data stays, and gaps show."""

import json
import resource
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time

from harnez.ingest.access import catch_up
from harnez.store.recovery import files_set_aside
from tests.hosts.claude_code.samples import Transcript, failure
from tests.maintenance.support import commands, record

pytestmark = pytest.mark.no_shortcuts

ALONE = ["unshare", "--user", "--mount", "--map-current-user", "--keep-caps"]


@pytest.fixture
def disk(harnez, monkeypatch):
    """Put the store on a small disk that only harnez sees. Returns a shell to act on it with."""
    harnez.store.mkdir(parents=True)
    mount = f"mount -t tmpfs -o size=24m,mode=700 tmpfs '{harnez.store}'"
    if not shutil.which("unshare") or harnez.call(*ALONE, "sh", "-c", mount).returncode:
        pytest.skip("needs a mount namespace of its own")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*ALONE, "sh"], **pipes) as holder:

        def shell(script):
            holder.stdin.write(f"STORE='{harnez.store}'; {script}; echo $?\n")
            assert holder.stdout.readline() == "0\n"

        shell(mount)
        call, where = harnez.call, f"--wd={harnez.project}"
        enter = ["nsenter", f"--target={holder.pid}", "-U", "-m", "--preserve-credentials", where]
        monkeypatch.setattr(harnez, "call", lambda *argv, **more: call(*enter, *argv, **more))
        yield shell


def runs(harnez, word, **options):
    done = harnez.shell(f"echo {word}; exit 3", **options)
    assert (done.returncode, done.stdout) == (3, f"{word}\n")
    return done.stderr


def words(harnez):
    return [call["command"].split()[1].rstrip(";") for call in harnez.calls()]


def findings(harnez):
    found = json.loads(harnez.run("doctor", "--format", "json").stdout)
    about_store = (row for row in found if row["check"] in ("store", "gaps"))
    return "\n".join(row["message"] for row in about_store if row["status"] != "ok")


FILL = '! cat /dev/zero >"$STORE/filler" 2>/dev/null'
FAULTS = {
    "full": (FILL, 'rm "$STORE/filler"', "No space left"),
    "read-only": (
        'mount -o remount,bind,ro "$STORE"',
        'mount -o remount,bind,rw "$STORE"',
        "Read-only file system",
    ),
}


@pytest.mark.parametrize(("spoil", "mend", "reason"), FAULTS.values(), ids=FAULTS)
def test_a_store_that_cannot_be_written_loses_nothing(harnez, disk, spoil, mend, reason):
    runs(harnez, "before")
    assert words(harnez) == ["before"]
    harnez.ok("export", "parquet", "earlier")
    disk(spoil)
    long = "x" * 9000  # More than is left of the journal's last page.
    assert reason in runs(harnez, long)
    assert (
        harnez.run("hook", "claude-code", input=json.dumps(failure(harnez, "echo hook"))).returncode
        == 0
    )
    answer = harnez.run("stats", "--format", "json")
    assert json.loads(answer.stdout)[0]["call_count"] == 1
    assert reason in answer.stderr and "lacks the newest calls" in answer.stderr
    found = findings(harnez)
    assert reason in found and "damaged" not in found
    assert reason in harnez.run("prune", "--older-than", "1d").stderr
    refusal = harnez.run("export", "parquet", "team").stderr.splitlines()[-1]
    assert reason in refusal and "export again" in refusal
    harnez.ok("backup", "backup.duckdb")
    disk(mend)
    assert words(harnez) == ["before", long, "hook"]
    disk('! ls "$STORE" | grep -q damaged')


def test_a_disk_that_fills_at_any_point_of_a_batch_or_a_prune_loses_nothing(harnez, disk):
    runs(harnez, "0")
    assert words(harnez) == ["0"]
    for number, room in enumerate(["16k", "300k", "1100k"], start=1):
        disk(f'{FILL}; truncate -s -{room} "$STORE/filler"')
        runs(harnez, number)
        for arguments in (["stats"], ["prune", "--older-than", "1d"]):
            done = harnez.run(*arguments)
            assert "bug" not in done.stderr and "damaged" not in done.stderr
    disk('rm "$STORE/filler"')
    assert words(harnez) == ["0", "1", "2", "3"]


def test_a_damaged_database_stays_in_place_until_there_is_room_for_a_new_one(harnez, disk):
    runs(harnez, "before")
    disk(f'echo junk >"$STORE/harnez.duckdb"; {FILL}')
    refused = harnez.run("stats")
    assert refused.returncode == 1 and "free some space" in refused.stderr
    disk('grep -qx junk "$STORE/harnez.duckdb" && rm "$STORE/filler"')
    assert words(harnez) == ["before"]


def test_where_nothing_can_be_written_the_command_runs_and_says_so(harnez):
    runs(harnez, "before")
    catch_up()

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert "not recorded" in runs(harnez, "lost", preexec_fn=no_room)
    runs(harnez, "after")
    assert words(harnez) == ["before", "after"]
    assert files_set_aside() == []
    assert "calls were not recorded" in findings(harnez)


@pytest.mark.parametrize("is_read_meanwhile", [False, True])
def test_a_torn_journal_line_costs_only_itself(harnez, is_read_meanwhile):
    record("before", "torn")
    (path,) = (harnez.store / "journal").iterdir()
    path.write_bytes(path.read_bytes()[:-30])
    if is_read_meanwhile:
        assert commands() == ["before"]
    record("after")
    assert commands() == ["after", "before"]
    assert "1 broken line" in findings(harnez)


def test_a_torn_line_is_reported_even_if_it_had_to_be_redacted(harnez):
    record("before")
    (path,) = (harnez.store / "journal").iterdir()
    with path.open("a") as journal:
        journal.write('{"v":1,"command":"DB_PASSWORD=hunter2-hunter2 make')
    assert commands() == ["before"]
    assert not any("hunter2" in each.read_text() for each in path.parent.iterdir())
    assert "1 broken line" in findings(harnez)


def test_a_clock_that_steps_back_loses_and_repeats_nothing(harnez):
    transcript = Transcript(harnez).follow()
    for number, back in enumerate([0, 1, 86_400, 30 * 86_400, 0]):
        with freeze_time(datetime.now(UTC) - timedelta(seconds=back)):
            record(f"journal {number}")
            transcript.bash(f"transcript {number}")
            assert len(commands()) == 2 * (number + 1)
    # It stepped back while this one ran.
    record("spans the step", started_at=int(time.time() + 60) * 10**6)
    assert len(commands()) == 11
    assert harnez.sql("SELECT * FROM calls WHERE duration_ms < 0") == []


@pytest.mark.parametrize("change", ["cut", "cut in a line", "rewritten", "replaced"])
def test_a_transcript_that_is_cut_or_replaced_keeps_its_calls(harnez, change):
    transcript = Transcript(harnez).follow()
    transcript.bash("first")
    start = transcript.path.read_bytes()
    transcript.bash("second")
    assert commands() == ["first", "second"]
    if change == "replaced":
        transcript.path.unlink()
    kept = {"cut": start, "cut in a line": start[:-20] + b"\n"}.get(change, b"")
    transcript.path.write_bytes(kept)
    for command in ("third", "third", "third") if change == "rewritten" else ("third",):
        transcript.bash(command)
    assert commands() == ["first", "second", *["third"] * (3 if change == "rewritten" else 1)]
    assert transcript.path.name in findings(harnez)
