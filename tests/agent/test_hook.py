import json
import os

import pytest

from harnez.core import launcher
from harnez.hosts import HOSTS
from harnez.install.template import hook_command
from tests.hosts.claude_code.samples import before, failure


@pytest.mark.parametrize(
    "junk", [b"", b"\xff\x00{", b"[]", b"[" * 100_000, b'{"hook_event_name": 7, "session_id": {}}']
)
@pytest.mark.parametrize("host", HOSTS)
def test_junk_gets_exit_0_and_silence(harnez, host, junk):
    done = harnez.run("hook", host, input=junk, text=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("arguments", [[], ["nobody"], ["claude-code", "--what", "--route"]])
def test_unknown_arguments_get_exit_0(harnez, arguments):
    assert harnez.run("hook", *arguments, input="{}").returncode == 0


def test_a_client_that_exits_before_the_answer_is_not_an_error(harnez):
    read_end, write_end = os.pipe()
    os.close(read_end)
    sent = json.dumps({"moment": "before", "session_id": "s", "input": {"command": "HTO=0 ls"}})
    with open(write_end, "w") as stdout:
        options = {"input": sent, "stdout": stdout, "capture_output": False}
        harnez.call(harnez.program, "hook", "opencode", check=True, **options)
    assert not (harnez.store / "harnez.log").exists()


def test_a_payload_past_the_limit_is_dropped(harnez):
    assert harnez.hook("claude-code", failure(harnez, "make", "x" * (33 << 20))) is None
    harnez.hook("claude-code", failure(harnez, "make", "x " * (1 << 20) + "the end"))
    (call,) = harnez.calls()
    assert len(call["error"]) < 4100
    assert call["error"].endswith("the end")


def test_the_installed_command_exits_0_when_harnez_is_gone(harnez, monkeypatch):
    monkeypatch.setattr(launcher, "SCRIPT", "/gone/harnez")
    launcher.write("/gone/python", "/gone/hooks")
    command = hook_command("claude-code", "shell", "before")
    done = harnez.call("/bin/sh", "-c", command, input="{}", env={"PATH": "/nowhere"})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    harnez.call("/bin/sh", "-c", command, input=json.dumps(failure(harnez, "make")))
    assert len(harnez.calls()) == 1, "one that was reinstalled elsewhere is found on PATH"
    assert launcher.target()[1] == launcher.HOOKS_FOLDER


@pytest.mark.parametrize("shell", ["/bin/sh", "bash"])
@pytest.mark.parametrize(("indent", "ending"), [(None, ""), (None, "\n"), (2, "\n")])
def test_the_gate_before_a_call_passes_its_command_on_unchanged(harnez, shell, indent, ending):
    launcher.write()
    command = "echo '  \\ * $x\t" + "".join(map(chr, range(0xA1, 0x200))) + "😀'"
    sent = json.dumps(before(harnez, f"HTO=5m {command}"), ensure_ascii=False, indent=indent)
    hook = hook_command("claude-code", "shell", "before")
    done = harnez.call(shell, "-c", hook, input=sent + ending)
    assert json.loads(done.stdout)["hookSpecificOutput"]["updatedInput"]["command"] == command


@pytest.mark.parametrize("shell", ["/bin/sh", "bash"])
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_python_gets_every_byte_and_line_of_a_payload(harnez, shell, locale, ending):
    python = harnez.write("python", "#!/bin/sh\ncat\n")
    python.chmod(0o755)
    launcher.write(str(python))
    sent = b"HTO=5m \xe2\n\n" + bytes(range(1, 256))
    hook = hook_command("claude-code", "shell", "before")
    done = harnez.call(shell, "-c", hook, input=sent + ending, text=False, env={"LC_ALL": locale})
    assert done.stdout == sent + b"\n"


def test_an_unwritable_store_does_not_cost_a_call_its_marker(harnez):
    harnez.write(harnez.store)
    answer = harnez.hook("claude-code", before(harnez, "HTO=5m make"))
    assert answer["hookSpecificOutput"]["updatedInput"]["timeout"] == 308_000


def test_payloads_of_hosts_that_borrow_claude_codes_hooks_are_left_alone(harnez):
    borrowed = before(harnez, "HTO=5m make")
    assert harnez.hook("claude-code", {**borrowed, "cursor_version": "2"}) is None
    del borrowed["tool_use_id"], borrowed["transcript_path"]
    assert harnez.hook("claude-code", borrowed) is None
    assert not harnez.store.exists()
