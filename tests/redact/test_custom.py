import signal
import subprocess
import sys
import time

import pytest

from harnez.redact import REDACTED, redact
from harnez.redact.custom import PATTERNS_TIMEOUT, is_too_large


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("id ACME-12 and ACME-3", r"ACME-\d+", "id # and #"),
        ("a project x b", "project x", "a # b"),
        ("pin 1234", r"pin \K\d+", "pin #"),
        ("abc", "x*", "abc"),
        ("API_KEY=abc", "[A-Z]{8}", "API_KEY=#"),
        ("echo 'acme x' | tail", "acme.*", "echo '#' | #"),
        (r'echo "a\"b"', r"a\\", 'echo "#b"'),
    ],
)
def test_a_users_pattern_is_masked(text, pattern, expected):
    assert redact(text, [pattern]) == expected.replace("#", REDACTED)


@pytest.mark.parametrize("pattern", ["(a|aa)+$", "((a{999}){999}){999}", "(", "(" * 5000, "(?R)"])
def test_a_pattern_that_cannot_be_applied_masks_the_whole_text(pattern):
    assert redact("ls " + "a" * 80 + "!", [pattern]) == REDACTED


def test_repeats_in_a_row_do_not_make_a_pattern_too_large():
    assert not is_too_large(r"(\w{64}-){4}[{]{128}\d{4096}.{0,1000000}")


def test_a_pattern_for_a_long_token_is_accepted_and_applied():
    pattern = r"acme_[a-z0-9]{32}\.[a-z0-9]{64}\.[a-z0-9]{64}"
    assert not is_too_large(pattern)
    assert (
        redact(f"use acme_{'a' * 32}.{'b' * 64}.{'c' * 64} now", [pattern]) == f"use {REDACTED} now"
    )


def test_time_without_the_processor_does_not_spend_the_budget():
    code = """
from harnez.redact import redact
redact("", ["x"])
while True:
    print(redact("a" * 20 + "!", ["(a|aa)+$"]), flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        try:
            lines = [child.stdout.readline()]
            for _ in range(3):
                time.sleep(0.003)
                child.send_signal(signal.SIGSTOP)
                time.sleep(PATTERNS_TIMEOUT * 1.2)
                child.send_signal(signal.SIGCONT)
            time.sleep(0.1)
        finally:
            child.kill()
        lines += child.stdout.readlines()
    assert set(lines) == {"a" * 20 + "!\n"}
