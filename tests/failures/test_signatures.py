# ruff: noqa: E501
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.core.hashing import short_hash
from harnez.failures.errors.classes import CLASSES
from harnez.failures.signatures import MAX_TEXT_CHARS
from tests.failures.support import sign

# fmt: off
TOOL_ERRORS = [
    ("Edit", "<tool_use_error>String to replace not found in file.\nString: TypeError: x</tool_use_error>",
     "String to replace not found in file", "edit_mismatch"),
    ("Edit", "Found 3 matches of the string to replace, but replace_all is false.\nString: a",
     "Found <n> match of the string to replace, but replace_all is false", "edit_mismatch"),
    ("Read", "File does not exist. Note: your current working directory is /home/dev/my app.",
     "File does not exist", "missing_file"),
    ("read_file", "File not found: /home/dev/project/missing.txt",
     "File not found: <path>", "missing_file"),
    ("Write", "Claude requested permissions to write to /a/new.txt, but you haven't granted it yet.",
     "Claude requested permissions to write to <path>, but you haven't granted it yet", "permission"),
    ("apply_patch", "apply_patch verification failed: Failed to find expected lines in /a/b.py:\nx",
     "apply_patch verification failed: Failed to find expected lines in <path>", "edit_mismatch"),
    ("mcp__demo__fail", "demo fail", "demo fail", "other"),
    ("mcp__db__query", '{\n "id": 7,\n "error": {"message": "Rate limit hit, retry in 3s"}\n}',
     "Rate limit hit, retry in <n>", "network"),
]
# fmt: on


@pytest.mark.parametrize(("tool", "error", "line", "failure_class"), TOOL_ERRORS)
def test_a_tools_error_is_signed_without_its_particulars(tool, error, line, failure_class):
    assert sign(tool, error, None, False)[1:] == (f"{tool}: {line}", failure_class)


@pytest.mark.parametrize(
    ("exit_code", "expected"),
    [
        (1, ("app: exit 1", "other")),
        (None, ("app: failed", "other")),
        (127, ("app: command not found", "missing_program")),
        (137, ("app: killed", "resource")),
        (-11, ("app: segmentation fault", "crash")),
    ],
)
def test_without_text_the_exit_code_speaks(exit_code, expected):
    assert sign("app", None, exit_code, False)[1:] == expected
    assert sign("app", " \n", exit_code, False)[1:] == expected


def test_a_timeout_ignores_what_was_printed():
    assert sign("make", "error: x", 143, True) == sign("make", None, 124, True)
    assert sign("make", None, 124, True).failure_class == "timeout"


def test_output_that_is_only_data_does_not_split_a_fault():
    assert sign("diff", "a\nb\nc\nd", 1, False) == sign("diff", "e\nf\ng\nh", 1, False)


def test_colours_and_line_endings_make_no_difference():
    plain = sign("git", "a\nfatal: bad object 12ab34cd\n", 128, False)
    assert sign("git", "a\r\n\x1b[31mfatal:\x1b[0m bad object 99ff00aa\r\n", 128, False) == plain


def test_an_id_is_the_same_in_another_process_and_release():
    code = (
        "from harnez.failures.signatures import *;"
        "print(sign(FailedCall('Bash', 'a', None, 'error: b 1', 1, False)).id)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == sign("a", "error: b 2", 1, False).id == "nfgnwnjz0bx7"


FRAGMENTS = ["error: ", "FAILED a::b", "\n", "/", "'", "1", ":", " ", "\x1b[", "\ud800", "{", "E "]
texts = st.text() | st.lists(st.sampled_from(FRAGMENTS)).map("".join)


@given(st.none() | texts, st.none() | texts, st.none() | st.integers(), st.booleans())
def test_any_input_gives_one_short_printable_line(program, error, exit_code, timed_out):
    signature = sign(program, error, exit_code, timed_out)
    assert 0 < len(signature.text) <= MAX_TEXT_CHARS
    assert signature.text.isprintable()
    assert signature.id == short_hash(signature.text)
    assert signature.failure_class in CLASSES
