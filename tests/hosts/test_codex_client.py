import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harnez.hosts import adapter
from tests.hosts.drivers import CLIENTS, EARLY_CODEX, PROMPT, Codex, isolation
from tests.hosts.test_every_client import rows
from tests.hosts.test_transcripts import MOCK_TOKENS, tokens_in

pytestmark = pytest.mark.clients

PATCH = "*** Begin Patch\n*** Update File: notes.txt\n@@\n-{}\n+new\n*** End Patch\n"


@pytest.fixture
def codex(harnez, monkeypatch):
    # The sandbox leaves /tmp writable, so the store must be elsewhere, as a real one is.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as store:
        harnez.env["HARNEZ_HOME"] = store
        monkeypatch.setenv("HARNEZ_HOME", store)
        yield Codex(harnez)


@pytest.mark.parametrize(
    ("sandbox", "flags"),
    [
        ("workspace-write", []),
        ("read-only", []),
        ("read-only", ["--allow-rate"]),
    ],
)
def test_a_rating_from_the_sandbox_is_stored_once(harnez, codex, sandbox, flags):
    ticket = harnez.track()
    harnez.ok("install", "codex", *flags)
    harnez.ok("install", "codex", "--scope", "project")
    commands = [
        'touch "$HARNEZ_HOME/x"',
        "ls missing",
        "harnez rate ls 2 'it gave up' 117",
        'why="no room"; false && harnez rate Bash 5 never; harnez rate touch 1 "$why" && echo on',
        "harnez rate --ok",
    ]
    run = codex.drive(list(map(codex.shell, commands)), "--sandbox", sandbox)
    assert rows(harnez, "exit_code", "score") == [(1, 1), (2, 2), (0, None)]
    assert harnez.sql("SELECT session_id, summary, ticket FROM ratings ORDER BY rated_at") == [
        {"session_id": run.session_id, "summary": summary, "ticket": ticket}
        for summary in ("it gave up", "no room")
    ]
    assert len(harnez.sql("SELECT * FROM heartbeats")) == 1
    assert run.said.count("harnez tip: rate that failure") == 2
    assert "cannot be written" not in run.said
    receipts = 0 if sandbox != "read-only" else 1 if "--allow-rate" in flags else 3
    assert run.said.count("left for the hook") == receipts


def test_code_mode_gives_a_row_for_each_call_of_a_script(harnez, codex):
    harnez.write("notes.txt", "old\n")
    harnez.ok("install", "codex")
    codex.deny("mkdir")

    def script(*calls):
        steps = " ".join(f"await tools.{n}({json.dumps(given)});" for n, given in calls)
        return ("exec", f'// @exec: {{"yield_time_ms": 120000}}\n{steps}')

    turns = [
        script(codex.shell("echo ok"), codex.shell("exit 2"), ("apply_patch", PATCH.format("old"))),
        script(("apply_patch", PATCH.format("private words"))),
        script(codex.shell("mkdir made")),
        script(codex.shell("ls", workdir="/missing")),
        script(codex.shell('touch "$HARNEZ_HOME/x"')),
    ]
    codex.drive(turns, "--model", "gpt-6-sol")
    *others, sandboxed = rows(harnez, "tool", "outcome", "exit_code")
    assert others == [
        ("Bash", "ok", 0),
        ("Bash", "failed", 2),
        ("apply_patch", "ok", None),
        ("apply_patch", "failed", None),
        ("Bash", "denied", None),
        ("Bash", "failed", None),
    ]
    # Codex writes no item, and so no exit status, if the sandbox stops a command at once.
    assert sandboxed in [("Bash", "failed", None), ("Bash", "failed", 1)]
    assert set(rows(harnez, "model")) == {("gpt-6-sol",)}
    assert "private words" not in json.dumps(harnez.calls())
    (path,) = codex.home.glob("sessions/**/*.jsonl")
    assert tokens_in("codex", path) == [MOCK_TOKENS] * (7 if sandboxed[2] else 6)


def test_a_fork_has_only_its_own_calls_and_a_killed_command_is_no_failure(harnez, codex):
    harnez.ok("install", "codex")
    first = codex.drive([codex.shell("sleep 100", **codex.BACKGROUND)])
    fork = codex.drive([codex.shell("true")], "fork", first.session_id)
    (killed, after) = rows(harnez, "outcome", "session_id")
    # Codex sometimes leaves before it has written that end.
    assert killed in [("cancelled", first.session_id), ("unknown", first.session_id)]
    assert after == ("ok", fork.session_id) != ("ok", first.session_id)


ONE_TURN = [["say", PROMPT], ["wait_for_notice", "turn/completed"]]


@pytest.mark.parametrize("mode", ["paginated", "legacy"])
def test_neither_ctrl_c_nor_the_persons_own_command_is_a_failure(harnez, codex, mode):
    harnez.track()
    harnez.ok("install", "codex")
    ctrl_c = ("write_stdin", {"session_id": "@PROCESS@", "chars": "\x03", "yield_time_ms": 30_000})
    turns = [codex.shell("sleep 100", tty=True, **codex.BACKGROUND), ctrl_c, codex.shell("true")]
    own = [["run_own_command", "ls mine"], ["wait_for_notice", "turn/completed"]]
    run = codex.chat(turns, [*own, *ONE_TURN], historyMode=mode)
    assert rows(harnez, "command", "outcome") == [
        ("sleep 100", "cancelled"),
        (None, "ok"),
        ("true", "ok"),
    ]
    assert run.tips == []


def test_a_command_that_goes_on_after_escape_gets_its_real_end(harnez, codex):
    harnez.ok("install", "codex")
    steps = [["say", PROMPT], ["wait_for_file", "began"], ["escape"], ["touch", "go"]]
    steps.append(["wait_for_file", "over"])
    command = "sleep 1; touch began; until [ -e go ]; do sleep 0.1; done; touch over; exit 3"
    codex.chat([codex.shell(command)], [*steps, *ONE_TURN, ONE_TURN[-1]])
    assert rows(harnez, "outcome", "exit_code") == [("failed", 3)]


@pytest.fixture
def early_codex(harnez, codex):
    if not EARLY_CODEX.exists():
        pytest.skip("Codex 0.142.0 is not installed")
    return Codex(harnez, EARLY_CODEX)


@pytest.mark.parametrize("client", ["codex", "early_codex"])
@pytest.mark.parametrize("sandbox", ["workspace-write", "read-only"])
def test_legacy_history_gives_true_ends_tips_and_ratings(harnez, request, client, sandbox):
    codex = request.getfixturevalue(client)
    harnez.track()
    harnez.ok("install", "codex")
    commands = ["echo docs/sandbox.md", "ls missing", "true", "harnez rate ls 2 'not there'", "pwd"]
    turns = list(map(codex.shell, commands))
    if client == "codex":
        run = codex.chat(turns, ONE_TURN, historyMode="legacy", sandbox=sandbox)
    else:
        run = codex.drive(turns, "--sandbox", sandbox)
    assert rows(harnez, "outcome", "score") == [("ok", None), ("failed", 2), *[("ok", None)] * 2]
    (tip,) = run.tips
    assert tip.endswith(f"--call {harnez.calls()[1]['id']}")
    assert not (harnez.store / "harnez.log").exists()


def test_code_mode_in_legacy_history_gives_one_row_for_each_command(harnez, codex):
    harnez.ok("install", "codex")
    sources = [
        'text(await tools.exec_command({cmd: "exit 3"}))',
        'const r = await tools.exec_command({cmd: "no-such-program"}); text(r.output)',
    ]
    turns = [("exec", source) for source in sources]
    codex.chat(turns, ONE_TURN, historyMode="legacy", model="gpt-6-sol")
    assert rows(harnez, "command", "exit_code", "masked_result") == [
        ("exit 3", 3, None),
        ("no-such-program", None, "failed"),
    ]


def test_a_subagent_of_an_early_codex_rates_in_its_parents_session(harnez, early_codex):
    codex = early_codex
    harnez.ok("install", "codex")
    inner = ["exit 4", "harnez rate Bash 1 'gave up'", "touch over"]
    wait = codex.shell("until [ -e over ]; do sleep 0.1; done")
    others = {"Do a part.": list(map(codex.shell, inner))}
    run = codex.drive([codex.subagent("Do a part.")[0], wait], others=others)
    assert (4, 1, run.session_id) in rows(harnez, "exit_code", "score", "session_id")


def listed_hooks(harnez):
    """Ask Codex for its hooks, as its /hooks screen does."""
    address = ["-c", 'model_providers.mock.base_url="http://127.0.0.1/"']
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(harnez.project)]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    argv = [*isolation(), CLIENTS / "codex", *address, "app-server"]
    with subprocess.Popen(argv, env=harnez.env, **pipes) as server:
        print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
        answer = next(a for a in map(json.loads, server.stdout) if a.get("id") == 2)
        server.communicate()
    return answer["result"]["data"][0]["hooks"]


def trust_hooks(harnez, codex):
    trust = '[hooks.state."{key}"]\ntrusted_hash = "{currentHash}"\n'
    entries = [trust.format(**hook) for hook in listed_hooks(harnez)]
    with (codex.home / "config.toml").open("a") as config:
        config.writelines(entries)


def test_untrusted_hooks_are_diagnosed_until_they_are_trusted_and_run(harnez, codex):
    harnez.track()
    harnez.ok("install", "codex")
    host, codex.flags = adapter("codex"), []
    assert codex.drive([codex.shell("exit 1")]).tips == []
    assert rows(harnez, "outcome") == [("failed",)]  # The transcript is read regardless.
    assert ["/hooks" in p.text for p in host.install.diagnose(host.settings_path(None), None)] == [
        True
    ]
    trust_hooks(harnez, codex)
    assert host.install.diagnose(host.settings_path(None), None) == []
    assert len(codex.drive([codex.shell("exit 1")]).tips) == 1


def test_a_rating_over_mcp_lands_in_its_own_one_of_two_chats(harnez, codex):
    harnez.ok("install", "codex", "--mcp")
    with (codex.home / "config.toml").open("a") as config:
        config.write('default_tools_approval_mode = "approve"\nrequired = true\n')
        config.write("startup_timeout_sec = 120\n")
    rate = ("mcp__harnez.harnez_rate", {"tool": "Bash", "score": 2, "summary": "it broke"})
    done = ["wait_for_notice", "turn/completed"]
    steps = [["say", "Hello."], done, ["open_chat"], ["say", "Hello."], done, ["go_to_chat", 0]]
    run = codex.chat([codex.shell("exit 3"), rate], [*steps, ["say", PROMPT], done])
    assert harnez.sql("SELECT session_id FROM ratings") == [{"session_id": run.session_id}]
    assert rows(harnez, "exit_code", "score")[0] == (3, 2)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize(
    ("values", "notices"),
    [
        (["1", "0"], ["harnez is off in every Codex session"] * 2),
        (["0", "1"], [None, "harnez records this session"]),
    ],
)
def test_screens_that_share_a_server_say_that_they_cannot_be_disabled_alone(
    harnez, codex, values, notices
):
    harnez.ok("install", "codex")
    trust_hooks(harnez, codex)
    screens = [sys.executable, str(Path(__file__).parent / "codex/screens.py")]
    variables = [f"HARNEZ_DISABLE={value}" for value in values]
    run = codex.drive([], argv=[*screens, "@URL@", codex.program, PROMPT, *variables])
    for shown, notice in zip(json.loads(run.shown), notices, strict=True):
        assert notice in shown if notice else "HARNEZ_DISABLE" not in shown, shown
