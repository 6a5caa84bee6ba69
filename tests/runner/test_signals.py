import os
import pty
import re
import select
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("each_platform")

# It counts signals through the wake-up pipe, which gets a byte for each one that is delivered.
COUNTER = """
import os, signal, time
out, into = os.pipe()
os.set_blocking(into, False)
signal.set_wakeup_fd(into)
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, lambda *_: None)
print("ready", flush=True)
got = os.read(out, 1)
time.sleep(0.5)
os.write(into, b"\\0")
print("got", list(got + os.read(out, 9)[:-1]), flush=True)
raise SystemExit(3)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_reaches_the_child_once_and_cancels_the_call(harnez, send, number):
    options = {"stdout": subprocess.PIPE, "start_new_session": True}
    with harnez.start("exec", "--", sys.executable, "-c", COUNTER, **options) as wrapper:
        assert wrapper.stdout.readline() == "ready\n"
        send(wrapper.pid, number)
        assert wrapper.stdout.read() == f"got [{number.value}]\n"
    assert wrapper.returncode == 3
    assert [call["outcome"] for call in harnez.calls()] == ["cancelled"]


def test_a_child_that_dies_of_the_signal_gives_128_plus_its_number(harnez):
    script = "echo ready; exec sleep 99"
    with harnez.start("exec", "--", "sh", "-c", script, stdout=subprocess.PIPE) as wrapper:
        wrapper.stdout.readline()
        wrapper.terminate()
    assert wrapper.returncode == 143
    assert harnez.stats()["failure_count"] == 0


class Terminal:
    """Runs `harnez exec` as the foreground job of a new terminal."""

    def __init__(self, harnez, *command, caller=None):
        caller = caller or (harnez.program, "exec", "--")
        self.keyboard, screen = pty.openpty()
        login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
        argv = [sys.executable, "-c", login, *caller, *command]
        self.process = subprocess.Popen(argv, stdin=screen, env=harnez.env)
        os.close(screen)
        self.shown = ""

    def expect(self, text):
        while text not in self.shown:
            assert select.select([self.keyboard], [], [], 30)[0], self.shown
            self.shown += os.read(self.keyboard, 1024).decode()

    def finish(self):
        status = self.process.wait(30)
        os.close(self.keyboard)
        return status


def test_ctrl_c_reaches_the_child_once(harnez):
    terminal = Terminal(harnez, sys.executable, "-c", COUNTER)
    terminal.expect("ready")
    os.write(terminal.keyboard, b"\x03")
    terminal.expect("]")
    assert terminal.finish() == 3
    assert "got [2]" in terminal.shown
    assert [call["outcome"] for call in harnez.calls()] == ["cancelled"]


def test_ctrl_c_ends_a_loop_around_exec(harnez):
    loop = "for n in 1 2; do harnez exec -- sh -c 'echo ready; exec sleep 99'; : >went-on; done"
    terminal = Terminal(harnez, loop, caller=("/bin/bash", "-c"))
    terminal.expect("ready")
    os.write(terminal.keyboard, b"\x03")
    assert terminal.finish() == -signal.SIGINT
    assert not (harnez.project / "went-on").exists()


@pytest.mark.needs_linux
def test_a_command_that_signals_its_own_group_was_not_cancelled(harnez):
    harnez.shell("trap '' TERM; kill 0; exit 3", start_new_session=True)
    assert [call["outcome"] for call in harnez.calls()] == ["failed"]


def test_a_child_may_set_the_terminal_and_read_from_it(harnez):
    terminal = Terminal(harnez, "sh", "-c", 'stty -echo; echo ready; read line; echo "<$line>"')
    terminal.expect("ready")
    os.write(terminal.keyboard, b"typed\n")
    terminal.expect("<typed>")
    assert terminal.finish() == 0


@pytest.mark.parametrize("stop", ["kill -STOP $$", "kill -TSTP $$", "kill -TSTP 0"])
def test_a_child_that_stops_gives_the_prompt_back_and_the_limit_waits(harnez, stop):
    for limit in (1, 5, 20):  # On a busy machine, even the running part may take that long.
        terminal = Terminal(harnez, "--norc", "-i", caller=("/bin/bash",))
        command = f"harnez exec --timeout {limit} -- sh -c '{stop}; sleep 0.1; echo went$((1)) on'"
        line = f"{command}; sleep {limit}.2; fg; echo status=$? end$((1)); exit\n"
        os.write(terminal.keyboard, line.encode())
        terminal.expect("end1")
        terminal.finish()
        call = harnez.calls()[-1]
        if call["duration_ms"] < 1000 * limit:
            break
    assert re.search("Stopped.*went1 on.*status=0", terminal.shown, re.DOTALL)
    assert call["outcome"] == "ok" and call["duration_ms"] < 1000 * limit
