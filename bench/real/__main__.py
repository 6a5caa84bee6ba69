"""How the heuristics do on real histories.

    python -m bench.real FOLDER… [--misses]

Figures that need labels count only the calls, headlines and fixes that `labels.tsv` has.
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
from harnez.failures.signatures import sign
from harnez.shell.classify import classify
from harnez.shell.shorten import MAX_CHARS, MAX_SYNTAX_CHARS

LABELS = Path(__file__).with_name("labels.tsv")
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
            if label != result:
                misses.append(f"{label}, read as {result}: {each.call.command}")
    for result in ("failed", "passed"):
        labelled = sum(count for pair, count in pairs.items() if pair[0] == result)
        claimed = sum(count for pair, count in pairs.items() if pair[1] == result)
        right = pairs[result, result]
        print(f"  {result}: found {share(right, labelled)}, precision {share(right, claimed)}")
    print(f"  failures called a pass: {pairs['failed', 'passed']}, in {pairs.total()} labelled")


def print_signatures(calls: list[Judged], labels: dict[str, str], misses: list[str]) -> None:
    failures = [each for each in calls if each.failure and each.call.status != "ok"]
    signed = [sign(each.failure) for each in failures]
    classes = Counter(signature.failure_class for signature in signed)
    paths = {signature.id for signature in signed if signature.failure_class == "missing_file"}
    print(
        f"Signatures: class `other` {share(classes['other'], len(signed))}, "
        f"{classes['lint']} `lint`, {len(paths)} signatures of `missing_file`"
    )
    hidden = [each for each in calls if each.signature and each.call.status == "ok"]
    # Another repository may share a headline or two, which are no sample of it.
    is_sample = any(each.call.id in labels for each in calls)
    for title, group in (("reported", failures), ("hidden", hidden)):
        judged = [each.signature for each in group if is_sample and each.signature.id in labels]
        useless = [signature.text for signature in judged if labels[signature.id] == "useless"]
        print(f"  useless headlines of {title} failures: {share(len(useless), len(judged))}")
        misses += [f"useless: {text}" for text in dict.fromkeys(useless)]
        misses += dict.fromkeys(
            f"no label: {each.signature.id} {each.signature.text}"
            for each in group
            if judged and each.signature.id not in labels
        )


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
