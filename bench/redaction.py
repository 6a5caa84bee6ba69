"""How many secrets redaction misses, what else it takes, what it costs, and that it is linear.

    python -m bench.redaction [FOLDER…] [--show]

Each FOLDER has transcripts of real sessions. No rule may be tuned on `secret_forms.txt`: whoever
does so writes new forms.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from timeit import Timer

from bench.fake_secrets import fill
from bench.real.calls import calls_in
from bench.real.judged import judge
from harnez.failures.signatures import sign
from harnez.redact import REDACTED, fingerprints, redact, secret_values
from harnez.redact.patterns import CONTEXT_PATTERNS

FORMS = Path(__file__).with_name("secret_forms.txt")
FILLINGS = 20
PIECE_CHARS = 8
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
OPENERS += ("Zq039vK8mw2LpXe7 ", "id=Zq039vK8mw2LpXe7/", "zoo lemon ", "API_KEY(", "secret is ")
OPENERS += ("550e8400-e29b-41d4-a716-446655440000-", "sk-", "password>", "passpass", "Zq0_9vK/")
OPENERS += ("cat >.pgpass <<E\n", "echo a >.pw ", "password: a ", "token=abcdefg1 ", "token\n")
OPENERS += ("Summer2024! ", "login aB ", "add_user a ", "-u a -p ", "a1", "aB", "echo >pw ")
PIPELINE = "mysql -pabc1 | grep -v token | docker login -u me a1 | echo 'key', > out | "


def seconds(text: str, number: int = 1, known: Sequence[str] = ()) -> float:
    numbers = count()  # The same text again would be answered from memory.
    timer = Timer(
        lambda: redact(f"{text}\n{next(numbers)}", (), known, b"key"), timer=time.process_time
    )
    return min(timer.repeat(2, number)) / number


def hostile_texts() -> list[tuple[str, str, str]]:
    """Return a start, a unit to repeat and an end, for near misses of every kind."""
    texts = []
    for kind in CONTEXT_PATTERNS:
        opener = kind.sample.partition("<")[0] or kind.triggers[0]
        end = f" {kind.sample}"  # Gets the text past the substring tests.
        texts += [("", opener, end), ("", f"{opener}-", end)]
        texts += [(opener, filler, end) for filler in FILLERS]
    for opener in OPENERS:
        texts += [("", opener + filler, " token=a") for filler in ("", *FILLERS)]
        texts += [(opener, filler, " token=a") for filler in FILLERS]
    return texts


def is_stored(form: str, seed: int) -> bool:
    """Say whether any eight characters in a row of a secret are left, or all of a shorter one."""
    text, secrets = fill(form.replace("⏎", "\n"), seed)
    left = redact(text)
    return any(
        secret[at : at + PIECE_CHARS] in left and secret[at : at + PIECE_CHARS] not in form
        for secret in secrets
        for at in range(max(len(secret) - PIECE_CHARS, 0) + 1)
    )


def report_forms(show: bool) -> None:
    forms = FORMS.read_text().splitlines()
    shares = {form: sum(is_stored(form, n) for n in range(FILLINGS)) / FILLINGS for form in forms}
    stored = sum(shares.values())
    print(f"{stored:.1f} of {len(forms)} forms are stored ({stored / len(forms):.1%})")
    for form, share in shares.items():
        if show and share:
            print(f"  {share:4.0%} {form}")


def report_history(folders: list[Path], show: bool) -> None:
    """Count every command that changes, so as not to judge which of them held a secret."""
    calls = [call for folder in folders for call in calls_in(folder)]
    commands = [call.command for call in calls if call.command]
    began = time.process_time()
    changed = [command for command in commands if redact(command) != command]
    cost = (time.process_time() - began) / len(commands)
    print(
        f"{len(changed)} of {len(commands):,} commands change "
        f"({len(changed) / len(commands):.2%}), at {cost * 1e6:.0f} µs a command"
    )
    for command in changed if show else ():
        at = redact(command).find(REDACTED)
        print(f"  {redact(command)[max(at - 60, 0) : at + 40]!r}")
    ids = []
    for failure in filter(None, (judge(call).failure for call in calls)):
        command, key = failure.command or "", b"key"
        error = redact(failure.error or "", (), fingerprints(secret_values(command), key), key)
        stored = failure._replace(command=failure.command and redact(command), error=error)
        ids.append((sign(failure).id, sign(stored).id))
    plain, redacted = ([pair[side] for pair in ids] for side in (0, 1))
    print(
        f"{len(ids):,} failures have {len(set(plain)):,} signatures as they are, and "
        f"{len(set(redacted)):,} redacted; {sum(old != new for old, new in ids)} get another. Of "
        f"{pairs(plain):,} pairs, {pairs(plain) - pairs(ids)} are split; "
        f"{pairs(redacted) - pairs(ids)} others are joined"
    )


def pairs(groups: list) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(groups).values())


def report_speed() -> None:
    for text in ORDINARY:
        print(f"{seconds(text, 2000) * 1e6:6.1f} µs  {text}")
    pipeline = PIPELINE * (120_000 // len(PIPELINE))
    print(f"{seconds(pipeline) * 1e3:6.1f} ms  a pipeline of 120 KB that is full of secrets")
    known = fingerprints([f"value-{'7' * length}" for length in range(1, 9)], b"key")
    error = ("Error: no such file or directory: /home/dev/app/main.py\n" * 80)[:4000]
    print(f"{seconds(error, 1, known) * 1e3:6.1f} ms  an error of 4 KB, searched for 8 values")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="of transcripts")
    parser.add_argument("--show", action="store_true", help="list the misses and the changes")
    options = parser.parse_args()
    if options.folders:
        report_history(options.folders, options.show)
    else:
        report_forms(options.show)
        report_speed()


if __name__ == "__main__":
    main()
