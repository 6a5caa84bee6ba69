"""What redaction costs on ordinary text, and that its time is linear on hostile text."""

from __future__ import annotations

import sys
import time
from timeit import Timer

from harnez.redact import fingerprints, redact
from harnez.redact.patterns import CONTEXT_PATTERNS
from harnez.redact.tokens import TOKEN_PATTERNS

ORDINARY = (
    "git status",
    "/tmp/pytest-of-dev/pytest-12/test_a_long_name_of_a_test0/project",
    "cd app && FOO=1 uv run pytest -q tests/test_api.py::test_list | tail -5",
)
SMALL, FACTOR = 4_000, 8
# Linear time gives 1 and quadratic time gives FACTOR; the rest is room for noise.
MAX_GROWTH = 3
FILLERS = ("a", "A1", " ", "'", '"', "\\", "\n", "-", ":", "a.", "$(", "a=")
OPENERS = ("password=", 'token="', "token: ", "--token ", "key=${", "<<E\n", "\x1b]", "secret_")
OPENERS += (
    "| password |",
    "│ token │ a1",
    "password  ",
    "-+-\n",
    "['mysql', ",
    '["a" ',
    "a login b ",
)
OPENERS += ("cat >.pgpass <<E\n", "echo a >.pw ", "password: a ", "token=abcdefg1 ", "token\n")
PIPELINE = "mysql -pabc1 | grep -v token | docker login -u me a1 | echo 'key', > out | "


def seconds(text: str, number: int = 1) -> float:
    timer = Timer(lambda: redact(text), timer=time.process_time)
    return min(timer.repeat(2, number)) / number


def hostile_texts() -> list[tuple[str, str, str]]:
    """Return a start, a unit to repeat and an end, for near misses of every kind."""
    texts = []
    for kind in (*CONTEXT_PATTERNS, *TOKEN_PATTERNS):
        opener = kind.sample.partition("<")[0] or kind.triggers[0]
        end = f" {kind.sample} {'x' * 16}"  # Gets the text past the substring tests.
        fillers = FILLERS if kind in CONTEXT_PATTERNS else ("a", "-")
        texts += [("", opener, end), ("", f"{opener}-", end)]
        texts += [(opener, filler, end) for filler in fillers]
    for opener in OPENERS:
        texts += [("", opener + filler, " token=a") for filler in ("", *FILLERS)]
        texts += [(opener, filler, " token=a") for filler in FILLERS]
    return texts


def main() -> None:
    for text in ORDINARY:
        print(f"{seconds(text, 2000) * 1e6:6.1f} µs  {text}")
    pipeline = PIPELINE * (120_000 // len(PIPELINE))
    print(f"{seconds(pipeline) * 1e3:6.1f} ms  a pipeline of 120 KB that is full of secrets")
    known = fingerprints([f"value-{'7' * length}" for length in range(1, 9)], b"key")
    error = ("Error: no such file or directory: /home/dev/app/main.py\n" * 80)[:4000]
    timer = Timer(lambda: redact(error, (), known, b"key"), timer=time.process_time)
    print(f"{min(timer.repeat(3, 1)) * 1e3:6.1f} ms  an error of 4 KB, searched for 8 values")
    rows = []
    for start, unit, end in hostile_texts():
        small, large = (
            seconds(start + unit * (size // len(unit)) + end) for size in (SMALL, SMALL * FACTOR)
        )
        rows.append((large / small / FACTOR, large / SMALL / FACTOR * 1e6, start, unit))
    print(
        f"\n{len(rows)} hostile texts. Growth is the time a character at {FACTOR} times the size."
    )
    worst = sorted(rows)[-4:] + sorted(rows, key=lambda row: row[1])[-4:]
    for growth, cost, start, unit in dict.fromkeys(worst):
        print(f"growth {growth:4.1f}  {cost:6.2f} µs a character  {start!r} + {unit!r} * n")
    if max(growth for growth, *_ in rows) > MAX_GROWTH:
        sys.exit("Redaction is not linear.")


if __name__ == "__main__":
    main()
