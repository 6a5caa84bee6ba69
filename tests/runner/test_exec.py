"""`harnez exec` leaves a command's streams, environment and status alone, and records it."""

import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.core.launcher import ENTRY
from tests.scratch import BIN, eventually

pytestmark = pytest.mark.usefixtures("each_platform")


def test_streams_and_status_are_the_commands_own(harnez):
    done = harnez.shell("cat; printf '\\377err' >&2; exit 7", input=b"\x00\xffin", text=False)
    assert (done.stdout, done.stderr, done.returncode) == (b"\x00\xffin", b"\xfferr", 7)
    (call,) = harnez.calls()
    assert call["command"] == "cat; printf '\\377err' >&2; exit 7"
    assert (call["outcome"], call["exit_code"], call["call_type"]) == ("failed", 7, "shell")
    assert (call["tool"], call["program"], call["project"]) == ("Bash", "cat", "myproject")
    assert (call["timeout_s"], call["timeout_source"]) == (60, "default")


def test_statuses_are_those_that_a_shell_gives(harnez):
    harnez.write("plain", "echo hi\n")
    harnez.write("no-shebang", "exit 9\n").chmod(0o755)
    commands = [["no-such-program"], ["./plain"], ["./no-shebang"], ["sh", "-c", "kill -9 $$"]]
    assert [harnez.run("exec", "--", *argv).returncode for argv in commands] == [127, 126, 9, 137]
    calls = harnez.calls()
    assert [call["exit_code"] for call in calls] == [127, 126, 9, 137]
    assert calls[0]["error"] == "no-such-program: command not found"


@pytest.mark.needs_linux  # The sh that hides /proc changes the environment itself.
def test_the_environment_is_untouched_even_without_a_locale(harnez):
    env = {"LANG": None, "ODD": os.fsdecode(b"\xff=\n")}
    wrapped = harnez.run("exec", "--", "env", env=env, text=False).stdout
    assert wrapped == harnez.call("env", env=env, text=False).stdout
    assert b"LC_CTYPE" not in wrapped


@pytest.mark.needs_linux
@pytest.mark.parametrize("before", [[], ["nohup"]])
def test_the_child_gets_the_callers_signal_settings_and_descriptors(harnez, before):
    for probe in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        wrapped = harnez.call(*before, BIN / "harnez", "exec", "--", *probe).stdout
        assert wrapped == harnez.call(*before, *probe).stdout != ""


def test_a_closed_pipe_ends_the_command_quietly(harnez):
    done = harnez.call("bash", "-c", "harnez exec -- yes | head -1; echo ${PIPESTATUS[0]}")
    assert (done.stdout, done.stderr) == ("y\n141\n", "")


def test_closed_streams_stay_closed(harnez):
    script = (
        "{} sh -c 'for n in 0 1 2; do test -e /dev/fd/$n && echo $n >>{}; done; :' <&- >&- 2>&-"
    )
    assert harnez.call("sh", "-c", script.format("harnez exec --", "wrapped")).returncode == 0
    assert not (harnez.project / "wrapped").exists()
    assert harnez.stats()["call_count"] == 1


def test_a_background_child_neither_delays_the_call_nor_dies_with_it(harnez):
    script = "(until [ -e go ]; do sleep 0.05; done; touch lived) >/dev/null 2>&1 & exit 3"
    assert harnez.shell(script).returncode == 3
    harnez.write("go")
    eventually((harnez.project / "lived").exists)


def test_a_killed_wrapper_still_leaves_a_row(harnez):
    assert harnez.shell("kill -9 $PPID").returncode == -9
    assert [call["outcome"] for call in harnez.calls()] == ["unknown"]
    assert harnez.stats()["call_count"] == 0


def test_expected_failure_keeps_its_exit_code_and_is_not_counted(harnez):
    harnez.track()
    assert harnez.shell("HARNEZ_EXPECT_FAILURE=1 sh -c 'exit 7'").returncode == 7
    assert harnez.shell("exit 8", "--expect-failure").returncode == 8
    assert harnez.shell("exit 9", env={"HARNEZ_EXPECT_FAILURE": "1"}).returncode == 9
    harnez.shell("HARNEZ_EXPECT_FAILURE=1 true")
    harnez.shell("false || echo fine")
    assert [(c["call_type"], c["outcome"], c["exit_code"]) for c in harnez.calls()] == [
        ("shell-expected", "expected", 7),
        ("shell-expected", "expected", 8),
        ("shell-expected", "expected", 9),
        ("shell-expected", "ok", 0),
        ("shell", "ok", 0),
    ]
    total = harnez.stats()
    assert (total["call_count"], total["failure_count"], total["unrated_failure_count"]) == (
        5,
        0,
        0,
    )


def test_grep_that_finds_nothing_is_benign_but_one_that_cannot_look_failed(harnez):
    harnez.write("file", "text\n")
    harnez.run("exec", "--", "grep", "absent", "file")
    harnez.run("exec", "--", "grep", "x", "missing-file")
    assert [call["outcome"] for call in harnez.calls()] == ["benign", "failed"]


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        (["--", "HTO=soon", "touch", "ran"], "HTO"),
        (["--", "bash", "-c", "touch ran; HARNEZ_TIMEOUT=-1 true"], "HARNEZ_TIMEOUT"),
        (["--timeout", "2 weeks", "--", "touch", "ran"], "--timeout"),
        (["--timeout", "--", "touch", "ran"], "--timeout"),
        (["--timout", "5", "--", "touch", "ran"], "--timout"),
        (["--"], "COMMAND"),
    ],
)
def test_a_bad_marker_or_flag_keeps_the_command_from_running(harnez, arguments, field):
    done = harnez.run("exec", *arguments)
    assert done.returncode == 125
    assert done.stderr.startswith(f"harnez exec:{field} — ")
    assert done.stderr.endswith(" [harnez]\n")
    assert not (harnez.project / "ran").exists()


def test_a_bad_config_warns_once_and_the_command_runs(harnez):
    harnez.configure('[exec]\ntimeout = "2 weeks"\n')
    first, second = (harnez.run("exec", "--", "echo", "ran") for _ in range(2))
    assert (first.stdout, second.stdout, second.stderr) == ("ran\n", "ran\n", "")
    assert first.stderr.startswith('.harnez/config.toml:exec.timeout — "2 weeks" is not a duration')
    assert [call["timeout_s"] for call in harnez.calls()] == [60, 60]


def test_an_unwritable_store_warns_once_and_its_calls_arrive_later(harnez):
    obstacle = harnez.write(harnez.store)
    first, second = (harnez.run("exec", "--", "echo", "ran") for _ in range(2))
    assert (first.stdout, second.stdout, second.stderr) == ("ran\n", "ran\n", "")
    assert ":store — it cannot be written" in first.stderr
    obstacle.unlink()
    assert harnez.stats()["call_count"] == 2


def test_disabled_means_no_record_and_no_limit(harnez):
    done = harnez.shell("HTO=1ms sleep 0.2; exit 4", env={"HARNEZ_DISABLE": "1"})
    assert (done.returncode, done.stderr) == (4, "")
    assert not harnez.store.exists()


@pytest.mark.needs_linux  # The sh that hides /proc complains of it.
def test_a_command_runs_in_a_folder_that_was_deleted(harnez):
    done = harnez.call("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; harnez exec -- echo ran")
    assert (done.stdout, done.stderr) == ("ran\n", "")


def test_a_huge_command_runs_whole_and_is_stored_cut(harnez):
    assert harnez.shell(f"echo {'x' * 100_000} | wc -c").stdout.strip() == "100001"
    (call,) = harnez.calls()
    assert len(call["command"]) < 17_000
    assert call["command"].endswith("| wc -c")


def test_many_first_writers_on_a_new_store_all_get_their_row(harnez):
    writers = [harnez.start("exec", "--", "echo", n, stdout=subprocess.DEVNULL) for n in range(24)]
    assert [writer.wait() for writer in writers] == [0] * 24
    assert sorted(call["command"] for call in harnez.calls()) == sorted(
        f"echo {n}" for n in range(24)
    )
    assert harnez.store.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("arguments", [["exec", "--", "true"], ["rate", "Bash", "1", "it broke"]])
def test_the_hot_path_loads_no_heavy_module(harnez, arguments):
    harnez.configure('[exec]\ntimeout = "5m"\n')
    harnez.ok(*arguments)
    done = harnez.call(sys.executable, "-I", "-S", "-X", "importtime", ENTRY, *arguments)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "harnez.journal.writer" in loaded
    assert not loaded & {"re", "json", "typing", "enum", "tomllib", "site", "click", "duckdb"}


_SIMPLE = st.sampled_from(
    [
        "echo 'a  b' \"$0\" $#",
        "false",
        "exit 3",
        "HTO=1h env | grep -c HTO",
        "printf 'x\\0y' >&2",
        "cat <<EOF\nHTO=bad\nEOF\n:",
        "case k in k) true;; esac",
        "pwd 2>&1",
        "no-such-program",
        "read line; echo $line",
        "kill -TERM $$",
    ]
)


@settings(max_examples=25)
@given(st.lists(st.tuples(_SIMPLE, st.sampled_from([";", "&&", "||", "\n"])), max_size=4), _SIMPLE)
def test_generated_commands_behave_as_under_the_bare_shell(harnez, steps, last):
    script = " ".join(f"{command} {operator}" for command, operator in steps) + f" {last}"
    bare = harnez.call("bash", "-c", script, input="one\ntwo\n")
    wrapped = harnez.shell(script, input="one\ntwo\n")
    status = bare.returncode if bare.returncode >= 0 else 128 - bare.returncode
    assert (wrapped.stdout, wrapped.stderr, wrapped.returncode) == (
        bare.stdout,
        bare.stderr,
        status,
    )
