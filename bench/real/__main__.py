"""How the heuristics do on real histories.

    python -m bench.real FOLDER… [--misses]

Figures that need labels count only the calls and fixes that `labels.tsv` has.
"""

from __future__ import annotations

import argparse
import time
from collections import Counter
from pathlib import Path

from bench.real.calls import calls_in
from bench.real.judged import Judged, fixes, judge
from harnez.core.hashing import short_hash
from harnez.core.text import printable
from harnez.shell.classify import classify
from harnez.shell.parse import MAX_CHARS, MAX_SYNTAX_CHARS

LABELS = Path(__file__).with_name("labels.tsv")
TOP = 20
_HOSTILE_UNITS = ("a|", "cat x | ", "a && ", ">", ")", "a=(", "<<a\n", "env ", "$(", "bash -c a;")


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "none labelled"


def print_hidden(calls: list[Judged], labels: dict[str, str], misses: list[str]) -> None:
    found = Counter(each.verdict.result for each in calls if each.verdict)
    masked = sum(each.facts.exit_masked and each.call.status == "ok" for each in calls)
    print(f"Masked calls: {masked}, read as {found['failed']} failed, {found['passed']} passed")
    pairs = Counter()
    for each in calls:
        if label := labels.get(each.call.id):
            result = each.verdict.result if each.verdict else "unknown"
            pairs[label, result] += 1
            if label != result and (label != "no failure" or result == "failed"):
                misses.append(f"{label}, read as {result}: {each.call.command}")
    for result in ("failed", "passed"):
        labelled = sum(count for pair, count in pairs.items() if pair[0] == result)
        claimed = sum(count for pair, count in pairs.items() if pair[1] == result)
        right = pairs[result, result]
        if labelled:
            print(f"  {result}: found {share(right, labelled)}, precision {share(right, claimed)}")
    print(f"  failures called a pass: {pairs['failed', 'passed']}, in {pairs.total()} labelled")


def print_signatures(calls: list[Judged], labels: dict[str, str], misses: list[str]) -> None:
    signatures = Counter(each.signature for each in calls if each.signature)
    other = sum(count for each, count in signatures.items() if each.failure_class == "other")
    print(f"Class `other`: {share(other, signatures.total())}. The commonest headlines:")
    for each, count in sorted(signatures.items(), key=lambda pair: (-pair[1], pair[0]))[:TOP]:
        print(f"  {count:4} {each.text[:140]}")


def print_fixes(calls: list[Judged], labels: dict[str, str], misses: list[str]) -> None:
    found = Counter()
    for failure, row in fixes(calls):
        key = short_hash(failure.call.id, row["fix"])
        found[labels.get(key)] += 1
        if labels.get(key) != "reusable":
            label = labels.get(key, "no label")
            misses.append(f"{label}: {key} {failure.signature.text} <- {row['fix']}")
    reusable = share(found["reusable"], found.total() - found[None])
    print(f"Fixes: {found.total()} offered, true and reusable {reusable}")


def slowest_command() -> float:
    """Return the CPU seconds of `classify` on the worst of some commands made to be slow."""
    seconds = []
    for unit in _HOSTILE_UNITS:
        for count in (MAX_SYNTAX_CHARS, MAX_CHARS // len(unit), 120_000 // len(unit)):
            began = time.process_time()
            classify(unit * count)
            seconds.append(time.process_time() - began)
    return max(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--misses", action="store_true", help="list what differs from its label")
    options = parser.parse_args()
    labels = dict(line.split("\t") for line in LABELS.read_text().splitlines())
    for folder in options.folders:
        calls = [judge(call) for call in calls_in(folder)]
        if not calls:
            parser.error(f"{folder} holds no transcript with a call.")
        print(f"\n{folder.name}: {len(calls):,} calls")
        misses: list[str] = []
        for print_figures in (print_hidden, print_signatures, print_fixes):
            print_figures(calls, labels, misses)
        for miss in misses if options.misses else ():
            print("   ", printable(miss[:200]))
    print(f"\nThe slowest hostile command takes {slowest_command() * 1000:.0f} ms to classify.")


if __name__ == "__main__":
    main()
