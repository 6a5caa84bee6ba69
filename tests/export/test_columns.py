from contextlib import closing

import duckdb
import pytest

from harnez.export.columns import CALLS, RATINGS, define_column_macros
from harnez.export.folder import reading_from
from harnez.export.otlp import export_otlp
from harnez.export.parquet import export_parquet
from harnez.store.connection import in_memory
from harnez.store.sql import scalar
from tests.export.records import call, checks, rate

SECRET = "sk-" + "ant-api03-" + "Zq7x" * 23


def private_history(harnez):
    """Put `acme` wherever a person or an agent can put text."""
    harnez.track()
    call(
        f"./acme/deploy --token {SECRET}", error="acme: cannot open /srv/acme", ticket="src/acme.py"
    )
    call(r"'C:\acme\tool.exe' x", at=5, model="/models/acme.gguf", subagent_id="acme/agent")
    call("pytest | tail", "ok", at=7, suspect="acme.c:1: error: no")
    call(None, tool="read /srv/acme", error="no acme", at=9, session="/home/acme/session")
    rate("deploy", 1, "acme is down", "ask acme about it")
    rate("--call", "acme", "acme/notes", 2, "acme", at=20)
    checks("failed")


def exported_text(harnez):
    paths = harnez.project.glob("team/*/*/*.parquet")
    return str([duckdb.read_parquet(str(path)).fetchall() for path in paths])


def test_no_text_or_path_leaves_unless_asked_and_no_secret_ever(harnez, receiver):
    private_history(harnez)
    export_parquet("team", include_text=True)
    with_text = exported_text(harnez)
    assert "acme is down" in with_text and str(harnez.project) in with_text
    assert SECRET not in with_text

    export_parquet("team")
    export_otlp(receiver.url)
    assert (len(receiver.spans), len(receiver.events)) == (4, 2)
    for sent in (exported_text(harnez), str(receiver.bodies)):
        assert "deploy" in sent
        assert "acme" not in sent.lower() and str(harnez.home) not in sent


def test_the_reports_work_without_text(harnez):
    private_history(harnez)
    call(at=30, ticket="117")
    export_parquet("team")

    def figures(*source):
        listed = harnez.json("failures", *source)
        return sorted(
            (str(r["signature"]), r["failure_count"], r["hidden_failure_count"]) for r in listed
        )

    assert (0, 1) in [row[1:] for row in figures()]
    assert figures("--from", "team") == figures()
    assert "pytest: missing_module" in harnez.ok("failures", "--from", "team")
    assert "pytest" in harnez.ok("ticket", "117", "--from", "team")
    with reading_from("team") as db:
        assert db.execute("SELECT violation_count, fields FROM check_runs").fetchall() == [
            (1, None)
        ]


def test_rows_that_only_the_export_has_lose_their_text_too(harnez):
    private_history(harnez)
    export_parquet("team", include_text=True)
    (harnez.store / "harnez.duckdb").unlink()
    for path in harnez.store.glob("journal/*"):
        path.unlink()
    export_parquet("team")
    assert "deploy" in exported_text(harnez) and "acme" not in exported_text(harnez)


NAMES = {
    "name_only(?)": (
        ["pytest", "g++", "python3.11", "[", "mcp__github__get_issue", "terminal-4f7k", None],
        ["a/b", "a\\b", "~", "two words", "me@example.com", "KEY=x", "x\n", ""],
    ),
    "project_only(?)": (["api", "My App (old)", "café"], ["/", "a\nb"]),
    "model_only(?)": (
        ["claude-opus-4-1[1m]", "openai/gpt-5", "us.anthropic.claude-v2:0"],
        ["/m/x", "./x", "~/x", "a/b/c", "models/x.gguf", "arn:aws:bedrock:eu:1:profile/x"],
    ),
    "ticket_only(?, 'api')": (
        ["api/117-rate", "api/Fix the cart", "web/12-login", "PROJ-12", "#12", "api/3-v1.2"],
        ["/etc/x", "../x", "src/x.py", "x.py", "api/src/x", "feature/x", "https://x.org/1", "a b"],
    ),
}


@pytest.mark.parametrize("macro", NAMES)
def test_names_leave_as_they_are_and_all_else_as_a_pseudonym_of_its_own(macro):
    kept, hidden = NAMES[macro]
    with closing(duckdb.connect()) as db:
        define_column_macros(db)

        def leaving(names):
            return [scalar(db, f"SELECT {macro.replace('?', '$1::VARCHAR')}", [n]) for n in names]

        assert leaving(kept) == kept
        pseudonyms = leaving(hidden)
        assert [name[:7] for name in set(pseudonyms)] == ["hidden-"] * len(hidden)
        assert leaving(pseudonyms) == pseudonyms


@pytest.mark.parametrize("table", [CALLS, RATINGS], ids=lambda table: table.name)
def test_every_column_of_the_store_has_been_judged(table):
    """Add a new column to `facts`, `names` or `texts`, or reports will find it NULL with --from."""
    with closing(in_memory()) as db:
        stored = {row[0] for row in db.execute(f"DESCRIBE internal.{table.name}").fetchall()}
    listed = f"{table.facts} {table.names} {table.texts}".split()
    private = {"row_hash", "revision", *(["target"] if table is RATINGS else [])}
    assert stored - private == set(listed)
