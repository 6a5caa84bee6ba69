import json
import os
import pty
import re
import signal
import subprocess
import threading

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.transcripts import Writer
from harnez.advice import recall_file
from harnez.cli.main import main
from harnez.core.project import find_project
from harnez.doctor.store import check_unread_calls
from harnez.hosts import adapter
from harnez.ingest import files, history
from harnez.ingest.access import reading
from harnez.install.plan import Plan
from tests.daemon.support import add_call, append, call_lines, transcript
from tests.hosts.claude_code.samples import Transcript, payload
from tests.hosts.test_transcripts import asked, rollout
from tests.reports.sessions import NO_YAML
from tests.scratch import CHECKOUT

LONG_AGO = "2024-05-01T10:00:00.000Z"


def run_import(*words, progress=lambda size: None):
    return history.Import(history.find(list(map(str, words))).sources).run(progress)


def commands():
    with reading() as db:
        return sorted(row[0] for row in db.execute("SELECT command FROM calls").fetchall())


def test_old_calls_count_as_failures_but_are_not_rateable(harnez):
    harnez.track()
    add_call(harnez, "one", "make", error="no rule", at=LONG_AGO)
    add_call(harnez, "two", "ls", at=LONG_AGO)
    Plan(adapter("claude-code"), str(harnez.project), "shell").apply()
    said = harnez.ok("import")
    assert said.startswith("2 new calls from 2 of 2 transcripts")
    assert re.search(r"Failures +1 ", said)
    again = harnez.run("import", "Claude-Code", "--format", "json")
    assert again.stderr.startswith("0 new calls from 0 of 2 transcripts")
    (total,) = json.loads(again.stdout)
    assert (total["call_count"], total["rateable_failure_count"]) == (2, 0)


def test_no_prompt_output_or_secret_is_stored(harnez):
    secret = "ghp_" + "a1B2" * 9
    prompt = {"type": "user", "timestamp": LONG_AGO, "message": {"content": "my-private-prompt"}}
    append(transcript(harnez, "one"), json.dumps(prompt) + "\n")
    add_call(harnez, "one", "cat notes", output="my-private-output")
    add_call(harnez, "one", "push", error=f"refused {secret}\n" + "more\n" * 50_000)
    run_import()
    assert not re.search(f"my-private|{secret}".encode(), harnez.stored_bytes())
    (error,) = (call["error"] for call in harnez.calls() if call["error"])
    assert error.startswith("refused [REDACTED]") and len(error) < 5000


def test_broken_lines_are_reported_and_unknown_ones_are_not(harnez):
    path = add_call(harnez, "one", "first")
    append(path, '{"type": "from-the-future"}\n{"torn": \n[1]\n\n')
    add_call(harnez, "one", "second")
    done = harnez.run("import")
    assert done.returncode == 0
    assert done.stderr.startswith(f"{path}:lines — 2 broken lines skipped")
    assert commands() == ["first", "second"]


def test_a_result_whose_call_was_not_read_is_reported(harnez):
    session = Transcript(harnez)
    session.result(session.bash("make"))
    session.line("assistant", message={"content": [{"type": "invocation", "id": "new"}]})
    session.result("new")
    run_import()
    (finding,) = check_unread_calls()
    assert "1 call of the kind" in finding.message and "result without" in finding.message


def test_calls_of_an_unknown_kind_are_named_by_import_and_doctor(harnez):
    header = {"type": "session_meta", "payload": {"id": "one", "cwd": str(harnez.project)}}
    calls = [("hologram_call", "a"), ("hologram_call", "b"), ("hologram_call", "b")]
    calls += [("hologram_call", "c"), ("function_call", "c")]
    lines = [
        {"type": "response_item", "payload": {"type": kind, "call_id": call, "name": "look"}}
        for kind, call in calls
    ]
    path = harnez.project / "one.jsonl"
    path.write_text(
        "".join(f"{json.dumps({**x, 'timestamp': LONG_AGO})}\n" for x in [header, *lines])
    )
    said = "could not read 2 calls of the kind 'hologram_call', the latest in session one"
    assert said in harnez.run("import", str(path)).stderr.replace('"', "'")
    (finding,) = check_unread_calls()
    assert said in finding.message.replace('"', "'")
    assert len(harnez.calls()) == 1


@settings(max_examples=4)
@given(data=st.data())
def test_a_file_that_is_cut_anywhere_is_read_whole_in_the_end(harnez, data):
    session = os.urandom(4).hex()
    text = "".join(call_lines(session, harnez.project, f"{session} {n}") for n in range(2))
    cut = data.draw(st.integers(1, len(text) - 1))
    for part in (text[:cut], text[cut:]):
        append(transcript(harnez, session), part)
        job = history.Import(history.find([]).sources)
        job.run(lambda size: None)
    assert job.broken_lines() == {}
    with reading() as db:
        found = db.execute("SELECT outcome FROM calls WHERE session_id = ?", [session]).fetchall()
    assert found == [("ok",), ("ok",)]


def test_an_import_that_is_interrupted_resumes_where_it_stopped(harnez, monkeypatch):
    monkeypatch.setattr(files, "_BATCH_EVENTS", 2)
    for number in range(6):
        path = add_call(harnez, "one", f"step {number}")
    reports = []

    def interrupt(size):
        reports.append(size)
        if len(reports) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_import(progress=interrupt)
    job = history.Import(history.find([]).sources)
    assert job.size == path.stat().st_size - reports[0]
    assert job.run(lambda size: None) == 4
    assert len(commands()) == 6


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_fix_in_an_early_batch_reaches_the_recall_files(harnez, monkeypatch, is_interrupted):
    monkeypatch.setattr(files, "_BATCH_EVENTS", 3)
    add_call(harnez, "one", "pytest", error=NO_YAML, at="2024-05-01T10:00:00.000Z")
    later = ["pip install pyyaml", "pytest -q", *(f"ls {name}" for name in "abcdef")]
    for minute, command in enumerate(later, 1):
        add_call(harnez, "one", command, at=f"2024-05-01T10:0{minute}:00.000Z")
    reports = []

    def interrupt(size):
        reports.append(size)
        if len(reports) == 3:
            raise KeyboardInterrupt

    if is_interrupted:
        with pytest.raises(KeyboardInterrupt):
            run_import(progress=interrupt)
        assert 3 <= len(commands()) < 9  # The next reader writes the files.
    else:
        assert run_import() == 9
    assert "pip install pyyaml" in str(recall_file.read(find_project().id)["fixes"])


def test_ctrl_c_in_the_middle_of_a_query_is_not_called_a_bug(monkeypatch, capfd):
    def interrupted_query(words):
        db = duckdb.connect(config={"threads": 1})
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        db.execute("SELECT max(hash(range)) FROM range(1e10::BIGINT)")

    monkeypatch.setattr(history, "find", interrupted_query)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(SystemExit, match="130"):
        main(["import"])
    signal.signal(signal.SIGINT, before)
    assert "bug" not in capfd.readouterr().err


def test_progress_adds_up_to_the_size_of_the_files(harnez):
    size = sum(add_call(harnez, f"s{n}", f"step {n}").stat().st_size for n in range(4))
    reports = []
    assert run_import(progress=reports.append) == 4
    assert sum(reports) == size


def test_the_rows_are_the_same_whether_or_not_an_end_is_joined_to_its_start(harnez, monkeypatch):
    original = Writer().session(harnez.home, "project", 150)
    born = json.dumps({"type": "mode", "timestamp": "2026-06-01T00:00:00.000Z"})
    fork = original.read_text().replace(original.stem, "fork")
    append(original.with_stem("fork"), f"{born}\n{fork}")

    def imported(store):
        monkeypatch.setenv("HARNEZ_HOME", str(harnez.root / store))
        run_import()
        with reading() as db:
            events = db.execute("SELECT count(*) FROM internal.events").fetchone()[0]
            return events, db.execute("SELECT * FROM calls ORDER BY id").fetchall()

    few, folded = imported("folded")
    monkeypatch.setattr(files, "join", lambda record, event: False)
    many, apart = imported("apart")
    assert (few, many, len(folded)) == (300, 600, 150)
    assert folded == apart


def test_named_files_and_folders_need_no_host_and_a_copy_adds_nothing(harnez):
    lines = call_lines("one", harnez.project, "make")
    harnez.write("old/a b/One.JSONL", "\ufeff" + lines.replace("\n", "\r\n"))
    harnez.write("copy.txt", lines)
    other = harnez.write("old/other.jsonl", '{"level": "info"}\n')
    done = harnez.run("import", "old", "copy.txt")
    assert done.stdout.startswith("1 new call from 2 of 2 transcripts")
    assert done.stderr.startswith(f"{other}:format — no host's tool calls")


def test_symlinked_folders_are_followed_once_even_in_a_loop(harnez):
    add_call(harnez, "one", "linked", harnez.root / "disk/one.jsonl")
    add_call(harnez, "two", "plain")
    projects = harnez.home / ".claude/projects"
    for name, target in {"a": harnez.root / "disk", "b": "project", "c": ".", "d": "."}.items():
        (projects / name).symlink_to(target)
    names = [str(projects / "a/one.jsonl"), str(projects / "project/two.jsonl")]
    for words in ([], [str(projects)]):
        assert [source.path for source in history.find(words).sources] == names
    assert run_import(projects) == 2


def test_every_file_that_is_skipped_is_counted_and_named(harnez):
    add_call(harnez, "one", "make", harnez.project / "old/one.jsonl")
    reasons = {
        "cut.json": "damaged",
        "notes.md": "name ends in none of",
        "one.jsonl.zst": "without .zst",
        "junk.jsonl.zst": "damaged",
        "package.json": "no host's tool calls",
        "dangling.jsonl": "broken link",
    }
    for name in list(reasons)[:-1]:
        harnez.write(f"old/{name}", "{}" if name == "package.json" else '{"sessionId": ')
    (harnez.project / "old/dangling.jsonl").symlink_to("gone")
    done = harnez.run("import", "old")
    assert done.returncode == 0 and "6 files skipped." in done.stdout
    for name, reason in reasons.items():
        assert re.search(f"/{name}:format — .*{reason}", done.stderr)


def test_of_many_skipped_files_all_are_named_on_request(harnez):
    for number in range(25):
        harnez.write(f"old/{number}.txt")
    brief, full = (harnez.run("import", "old", *flags) for flags in ([], ["--verbose"]))
    assert (brief.stderr.count(".txt:"), full.stderr.count(".txt:")) == (20, 25)
    assert "5 more files" in brief.stderr and "25 files skipped" in brief.stdout


def test_the_wrong_host_for_a_session_without_calls_does_not_cost_its_later_ones(harnez):
    records = rollout(str(harnez.project), "a", *asked("1", "shell", "Exit code: 0", cmd="ls"))
    header, *rest = (f"{json.dumps(record)}\n" for record in records)
    path = harnez.write("rollout.jsonl", header)
    assert "so it was skipped" in harnez.run("import", "gemini", path).stderr
    append(path, "".join(rest))
    run_import(path)
    assert commands() == ["ls"]


def test_a_mistake_in_the_arguments_stores_nothing(harnez):
    os.mkfifo(harnez.project / "pipe")
    mistakes = {"claude": "first: claude-code", "pipe": "not a regular file", "": "is not a file"}
    for word, hint in mistakes.items():
        done = harnez.run("import", word)
        assert done.returncode == 2 and hint in done.stderr
    assert not harnez.store.exists()


def test_without_transcripts_it_says_where_it_looked(harnez):
    assert f"No transcripts in {harnez.home}/.claude/projects" in harnez.ok("import")


def test_a_terminal_gets_a_progress_bar(harnez):
    add_call(harnez, "one", "make")
    ours, theirs = pty.openpty()
    options = {"stdout": subprocess.DEVNULL, "stderr": theirs, "env": {"TERM": "xterm"}}
    with harnez.start("import", **options) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises((OSError, EOFError)):
            while chunk := terminal.read(4096):
                shown += chunk
            raise EOFError
    assert process.returncode == 0 and b"Importing" in shown


def test_the_guides_examples_work(harnez):
    add_call(harnez, "one", "make", harnez.home / "old-laptop/.claude/projects/p/one.jsonl")
    script = re.search(
        r"```sh\n(.*?)```", (CHECKOUT / "docs/reference/import.md").read_text(), re.DOTALL
    )[1]
    assert harnez.call("sh", "-ec", script).returncode == 0
    assert commands() == ["make"]


def test_a_config_that_cannot_be_read_is_named_and_costs_no_imported_text(harnez):
    text = '# café\n[exec]\ntimeout = "10m"\n'
    harnez.configure_user(text.encode("cp1252"))
    Transcript(harnez).bash("make build")
    refused = harnez.run("import")
    assert refused.returncode and "UTF-8" in refused.stderr
    assert "UTF-8" in harnez.run("install", "claude-code").stderr
    start = payload(harnez, "SessionStart", "another")
    assert "UTF-8" in harnez.hook("claude-code", start)["systemMessage"]
    harnez.configure_user(text)
    harnez.ok("import")
    assert [call["command"] for call in harnez.calls()] == ["make build"]
