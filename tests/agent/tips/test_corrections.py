"""Tips that end with the agent's own command."""

import pytest

from harnez.agent.hook import respond
from harnez.core.hashing import random_id
from harnez.hosts import adapter
from harnez.ingest.access import catch_up
from harnez.runner.limits import Limit
from tests.reports.sessions import NO_YAML, Agent

ESCAPING_HOSTS = ("gemini", "qwen")


def failed(host_id, command, error, cwd):
    output = f"Output: {error}\nExit Code: 1"
    block = f"Command: {command}\nDirectory: (root)\n{output}"
    event, tool, result = {
        "claude-code": ("PostToolUseFailure", "Bash", {"error": f"Exit code 1\n{error}"}),
        "gemini": ("AfterTool", "run_shell_command", {"tool_response": {"llmContent": output}}),
        "qwen": ("PostToolUseFailure", "run_shell_command", {"error": block}),
    }[host_id]
    call = {"tool_name": tool, "tool_input": {"command": command}, "tool_use_id": random_id()}
    payload = {"hook_event_name": event, "session_id": random_id(), "cwd": str(cwd)}
    return adapter(host_id).hooks.read_hook(payload | call | result)


@pytest.fixture
def tip(harnez):
    def after(command, error, host_id="claude-code"):
        hook = failed(host_id, command, error, harnez.project)
        answer = respond(adapter(host_id), hook, "observe")
        return answer["hookSpecificOutput"]["additionalContext"] if answer else ""

    return after


@pytest.mark.parametrize("host_id", ESCAPING_HOSTS)
def test_a_host_that_escapes_angle_brackets_is_recalled_the_short_form(tip, host_id):
    Agent().fails("pytest").runs("PYTHONPATH=src pytest")
    catch_up()
    assert tip("pytest a", NO_YAML, host_id).endswith("instead: PYTHONPATH=src pytest a")
    assert tip("pytest a 2>&1", NO_YAML, host_id).endswith("use `PYTHONPATH=src pytest`")
    assert tip("pytest a 2>&1", NO_YAML).endswith("instead: PYTHONPATH=src pytest a 2>&1")


@pytest.mark.parametrize("host_id", ESCAPING_HOSTS)
@pytest.mark.parametrize(
    ("command", "port", "ending"),
    [
        ("make", None, "instead: HTO=10m make"),
        ("make 2>&1", None, "this line above it: HTO=10m"),
        ("npm start", 3000, "with your tool's option for that."),
    ],
)
def test_such_a_host_gets_no_angle_bracket_after_a_timeout(harnez, host_id, command, port, ending):
    hook = failed(host_id, command, "", harnez.project)
    hook.note_stop(Limit(60, "default", "").expired(port))
    assert hook.tips[0].endswith(ending)


@pytest.mark.parametrize(
    ("command", "refused", "expected"),
    [
        ("grep -r --include=*.py x | head", "--include=*.py", "grep -r '--include=*.py' x | head"),
        ("rg --glob=*.c --glob *.h x", "--glob=*.c", "rg '--glob=*.c' --glob '*.h' x"),
        ("curl -s http://h/a?b=1", "http://h/a?b=1", "curl -s 'http://h/a?b=1'"),
        ("cd a && find . -name *.x", "*.x", "cd a && find . -name '*.x'"),
        ("cat a; echo === b ===", "===", "cat a; echo '===' b '==='"),
        ("cat app/[id]/page.tsx", "app/[id]/page.tsx", "cat 'app/[id]/page.tsx'"),
        ("grep 'a -x=* b' -r --include=*.c", "--include=*.c", "grep 'a -x=* b' -r '--include=*.c'"),
        ("ls *.go", "*.go", ""),
        ("ls log[0-9]", "log[0-9]", ""),
        ("ls app/[id]/*.tsx", "app/[id]/*.tsx", ""),
        ("grep --include=*.go x *.go", "*.go", ""),
        ("curl http://h/a?b=1&c=2", "http://h/a?b=1", ""),
        ("echo x >> a; find . -name *.x", "*.x", ""),
        ("find . -name *.x || true", "*.x", ""),
        ("find $D -name $N*.x", "a*.x", ""),
        ("curl --password=hunter2hunter2 http://h/a?b=1", "http://h/a?b=1", ""),
    ],
)  # fmt: skip
def test_a_word_that_zsh_refused_is_quoted_where_that_is_the_cure(tip, command, refused, expected):
    error = "== not found" if refused == "===" else f"no matches found: {refused}"
    assert tip(command, f"(eval):1: {error}").partition("Run this instead: ")[2] == expected


def test_a_second_refused_word_gets_its_own_command(harnez):
    host = adapter("claude-code")
    for word in ("*.x", "*.y"):
        error = f"zsh: no matches found: {word}"
        hook = failed(host.id, f"find -name {word}", error, harnez.project)
        hook.session_id = "one"
        text = respond(host, hook, "observe")["hookSpecificOutput"]["additionalContext"]
        assert text.endswith(f"instead: find -name '{word}'")
