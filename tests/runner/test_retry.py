"""The line that says what to run after a timeout."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.calls.context import ProjectContext
from harnez.hosts.hooks import HookEvent
from harnez.hosts.markers import split_markers
from harnez.hosts.reading import without_tips
from harnez.runner.limits import Limit, choose_limit
from harnez.runner.retry import retry_line
from harnez.shell.markers import markers_in_text

ABOVE = "If it needs more time, run the same command again with this line above it: HTO=10m"


def after(command, seconds=60, port=None):
    return retry_line(Limit(seconds, "default", "").expired(port), command, ProjectContext())


@pytest.mark.parametrize(
    ("command", "again"),
    [
        ("./build.sh", "HTO=10m ./build.sh"),
        ("CI=1 npm test 2>&1 | tail\n", "HTO=10m CI=1 npm test 2>&1 | tail"),
        ("cd web && npm test", "cd web && HTO=10m npm test"),
        ("cd web && (make)", "HTO=10m cd web && (make)"),
        ("cd é && HTO=90 make", "cd é && HTO=10m make"),
        ("HARNEZ_TIMEOUT='1s' make", "HTO=10m make"),
        ("export HTO=1s; make", "HTO=10m; export HTO=1s; make"),
        ("time make", "HTO=10m; time make"),
        ("(cd web && make)", "HTO=10m; (cd web && make)"),
        ("for n in 1 2; do make; done", "HTO=10m; for n in 1 2; do make; done"),
        ("f () { make; }; f", "HTO=10m; f () { make; }; f"),
    ],
)
def test_the_line_ends_in_the_whole_command_with_its_marker(harnez, command, again):
    assert after(command) == f"Do not repeat it. If it needs more time, run this instead: {again}"


@pytest.mark.parametrize(
    "command",
    ["", "python3 - <<EOF\nslow()\nEOF", "make " + "all " * 100, "mysql -phunter2", "ls \x1b[2J"],
)
def test_a_command_that_is_long_or_holds_a_secret_is_not_repeated(harnez, command):
    assert after(command) == ABOVE


def test_the_next_limit_is_always_longer(harnez):
    assert after("HTO=10m make", 600).endswith("instead: HTO=20m make")


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("PORT=80 npm start", "as: PORT=80 npm start"),
        ("cd web && npm start", "as: ( cd web && npm start )"),
        ("npm start 2>&1 | head", "as: ( npm start 2>&1 | head )"),
        ("npm start # the API", "ending its line with:"),
    ],
)
def test_a_server_is_sent_to_the_background(harnez, command, ending):
    assert after(command, port=80).endswith(f"{ending} >>server.log 2>&1 &")


def test_where_the_message_misses_the_output_a_tip_has_the_command(harnez):
    hook = HookEvent({"cwd": str(harnez.project)}, "after", "session")
    hook.calls = [{"command": "make", "output": "so far"}]
    hook.note_stop(Limit(60, "default", "harnez's default").expired())
    (tip,) = hook.tips
    assert without_tips(f"so far\n\nharnez tip: {tip}") == "so far"
    assert tip.startswith("stopped after 60s") and tip.endswith("instead: HTO=10m make")


STEPS = (
    "echo a",
    "A=1 echo b",
    "A=1",
    "(echo c)",
    "{ echo d; }",
    "! false",
    "cd .",
    "HTO=1 echo e",
)
STEPS += ("export A=1", "if true; then echo f; fi", "[[ 1 ]]", "env HTO=1 echo g", "'echo' HTO=1")


def test_the_command_has_more_time_and_otherwise_does_the_same(harnez):
    def run(command):
        done = subprocess.run(["bash", "-c", command], capture_output=True)
        return done.returncode, done.stdout

    @settings(max_examples=60)
    @given(
        st.lists(st.sampled_from(STEPS), min_size=1, max_size=3), st.sampled_from([" && ", "; "])
    )
    def holds(steps, joint):
        command = joint.join(steps)
        again = after(command).partition("instead: ")[2]
        markers = markers_in_text(again)
        assert choose_limit(again, markers, None, ProjectContext().settings).seconds == 600
        assert run(again) == run(split_markers(again)[0]) == run(command)

    holds()
