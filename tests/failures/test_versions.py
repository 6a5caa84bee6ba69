"""A change of rules must come with a new version."""

from bench.failure_corpus import load
from harnez.core.hashing import short_hash
from harnez.core.versions import DERIVATION_VERSION
from harnez.failures.signatures import FailedCall, sign
from harnez.shell.classify import classify

FORMS = [
    "{} -q",
    "cd api && A=1 {} test 2>&1 | tail -5",
    "git add . && timeout -k 1 5 uv run --with x {} build",
    "bash -lc 'echo start; {} run lint || true'",
    "rtk {} check; mise run test",
    "python3 -m {} > out.txt",
    "test -f x && sudo -u me {} -Ei s/a/b/ f",
]
FAILURES = [
    FailedCall("Bash", row["program"], command, row["error"], row["exit_code"], False)
    for number, row in enumerate([*load("tuning"), *load("held_out")])
    for command in [FORMS[number % len(FORMS)].format(row["program"])]
]
DERIVATION = (5, "jtprwavq1vhs")


def test_the_derivation_version_rises_with_its_rules():
    facts = (repr(vars(classify(call.command))) for call in FAILURES)
    found = short_hash(*facts, *(repr(sign(call)) for call in FAILURES))
    assert (DERIVATION_VERSION, found) == DERIVATION, "raise DERIVATION_VERSION, then update this"
