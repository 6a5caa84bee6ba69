"""Transcripts that are compressed, or changed in place."""

import json
from codecs import BOM_UTF8

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.hosts import adapter
from harnez.hosts.reading import parse_leniently
from harnez.ingest import files, history
from harnez.ingest.access import reading
from harnez.ingest.cursors import Cursor, key_of, load_cursors, save_cursors
from harnez.ingest.readers import Lines, zstd
from harnez.store import schema
from harnez.store.database import writing
from tests.daemon.support import append
from tests.hosts.test_transcripts import AT, asked, message, rollout
from tests.ingest.database_host import Database
from tests.ingest.test_history import commands, run_import


def lines(harnez, *names):
    calls = [part for name in names for part in asked(name, "shell", "Exit code: 0", cmd=name)]
    return "".join(f"{json.dumps(line)}\n" for line in rollout(str(harnez.project), "a", *calls))


def compress(path):
    packed = path.with_name(f"{path.name}.zst")
    packed.write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    return packed


def rows(query):
    with reading() as db:
        return db.execute(query).fetchall()


def cursor_of(path):
    with reading() as db:
        return load_cursors(db)[key_of(str(path))]


@pytest.fixture
def path(harnez):
    return harnez.home / ".codex/sessions/2026/rollout-a.jsonl"


def test_a_transcript_is_read_on_from_its_cursor_in_whichever_form_it_has(harnez, path):
    append(path, lines(harnez, "one"))
    assert run_import() == 1
    path.write_text(lines(harnez, "one", "two"))
    packed = compress(path)
    assert run_import() == 1
    assert history.Import(history.find([]).sources).unread == []
    path.write_text(lines(harnez, "one", "two", "three"))  # Codex resumes the session.
    assert packed.exists() and run_import() == 1
    assert commands() == ["one", "three", "two"]
    assert cursor_of(path).restarts == 0


def test_compressing_does_not_bring_in_what_a_deleted_project_had_excluded(harnez, path):
    settings = harnez.configure("privacy.record = false")
    append(path, lines(harnez, "private"))
    run_import()
    settings.unlink()
    compress(path)
    assert run_import() == 0


def test_a_later_adapter_finds_a_transcript_that_has_been_compressed(harnez, path, monkeypatch):
    append(path, lines(harnez, "one"))
    run_import()
    compress(path)
    version = adapter("codex").history.version + 1
    monkeypatch.setattr(adapter("codex").history, "version", version)
    assert rows("SELECT DISTINCT adapter_version FROM internal.events") == [(version,)]


def test_a_cut_archive_gives_what_it_has_and_is_reported(harnez, path, monkeypatch):
    monkeypatch.setattr(files, "_BATCH_EVENTS", 1000)
    append(path, lines(harnez, *(f"step {number}" for number in range(1500))))
    packed = compress(path)
    whole = packed.read_bytes()
    packed.write_bytes(whole[:-20])
    job = history.Import(history.find([str(packed)]).sources)
    assert 0 < job.run(lambda size: None) < 1500
    assert list(job.broken_lines().values()) == [1]
    packed.write_bytes(whole)
    run_import(packed)
    assert (len(commands()), cursor_of(path).restarts) == (1500, 0)


def document(*messages):
    return json.dumps({"sessionId": "s", "startTime": AT, "messages": messages}, indent=2)


@pytest.fixture
def session(harnez):
    harnez.write("../.gemini/tmp/p/.project_root", str(harnez.project))
    return harnez.write("../.gemini/tmp/p/chats/session-1-s.json").resolve()


def test_a_document_is_read_again_whenever_it_is_rewritten(session):
    first, second = message("a", "one", "error", error="no"), message("b", "two", "success")
    versions = [
        document(message("a", "one", "scheduled")),
        document(first, second)[:-30],
        "\ufeff" + document(first, second).replace("\n", "\r\n"),
        document(message("c", "rewound", "success")),
    ]
    broken = []
    for text in versions:
        session.write_text(text)
        run_import()
        broken.append(cursor_of(session).broken_lines)
    assert rows("SELECT tool, outcome, project FROM calls ORDER BY tool") == [
        ("one", "failed", "myproject"),
        ("rewound", "ok", "myproject"),
        ("two", "ok", "myproject"),
    ]
    assert (broken, cursor_of(session).restarts) == ([0, 1, 0, 0], 0)


def test_a_document_and_the_lines_that_it_is_resumed_as_give_each_call_once(session):
    first, second = message("a", "one", "success"), message("b", "two", "success")
    session.write_text(document(first))
    records = [{"sessionId": "s", "startTime": AT}, first, second]
    session.with_suffix(".jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
    assert run_import() == 2


def test_the_content_and_not_the_name_tells_a_document_from_lines(harnez):
    harnez.write("old/a.jsonl", document(message("a", "one", "success")))
    records = [{"sessionId": "t"}, message("b", "two", "success")]
    harnez.write("old/b.json", "".join(f"{json.dumps(record)}\n" for record in records))
    assert run_import(harnez.project / "old") == 2


@pytest.mark.no_shortcuts
def test_a_document_that_an_earlier_release_took_for_broken_lines_is_read(session, monkeypatch):
    session.write_text(document(message("a", "one", "success")))
    first_formats = {number: name for number, name in schema.migrations().items() if number < 3}
    with monkeypatch.context() as earlier:
        earlier.setattr(schema, "migrations", lambda: first_formats)
        earlier.setattr(schema, "create_views", lambda *_: None)
        earlier.setattr(schema, "_views_hash", str)
        with session.open("rb") as file, writing() as db:
            state = '{"host":{"folder":"chats"}}'
            reader = Lines(file, Cursor(key_of(str(session)), state=state))
            list(reader)
            save_cursors(db, [reader.mark()])
    assert run_import() == 1
    assert cursor_of(session).broken_lines == 0


@given(st.text(st.sampled_from("\\ud8c0é\U0001f600\udc00\ud800")), st.booleans())
def test_broken_unicode_costs_only_its_own_characters(text, has_bad_byte):
    text = json.loads(json.dumps(text))  # Two halves that meet are a pair.
    line = BOM_UTF8 + b'["%s", %s]' % (b"\xff" * has_bad_byte, json.dumps(text).encode())
    assert parse_leniently(line) == [
        "\ufffd" * has_bad_byte,
        text.encode(errors="replace").decode(),
    ]


def test_a_database_is_read_from_its_last_change_while_it_is_open(harnez, monkeypatch):
    with Database(harnez, monkeypatch) as database:
        database.put(1, "first", None)
        database.put(2, "second", "ok")
        assert [run_import("gemini"), run_import("gemini")] == [2, 0]
        database.put(3, "first", "failed")
        run_import("gemini")
    assert database.asked_since == [0, 2]
    assert rows("SELECT outcome FROM calls ORDER BY command") == [("failed",), ("ok",)]
