"""How well signatures group the corpus of real failures. `--misses` lists what goes wrong."""

from __future__ import annotations

import importlib
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import comb

from bench.failure_corpus import load
from harnez.failures.signatures import Signature
from tests.failures.support import sign


def signed(part: str) -> list[tuple[dict, Signature]]:
    faults = importlib.import_module(f"bench.faults.{part}").FAULTS
    return [
        (
            row | {"fault": faults[row["fault"]].same_as or row["fault"]},
            sign(row["program"], row["error"], row["exit_code"], False),
        )
        for row in load(part)
    ]


def pairs(labels: Iterable[object]) -> int:
    return sum(comb(count, 2) for count in Counter(labels).values())


def table_row(part: str) -> str:
    runs = signed(part)
    right = pairs((row["fault"], signature.id) for row, signature in runs)
    precision = right / pairs(signature.id for _, signature in runs)
    recall = right / pairs(row["fault"] for row, _ in runs)
    accuracy = sum(row["class"] == signature.failure_class for row, signature in runs) / len(runs)
    faults, programs = (len({row[key] for row, _ in runs}) for key in ("fault", "program"))
    figures = (faults, programs, len(runs), *(f"{x:.3f}" for x in (precision, recall, accuracy)))
    return f"| `{part}` | {' | '.join(map(str, figures))} |"


def print_misses(part: str) -> None:
    texts, faults = defaultdict(set), defaultdict(set)
    for row, signature in signed(part):
        texts[row["fault"], row["class"]].add((signature.failure_class, signature.text))
        faults[signature.text].add(row["fault"])
    for (fault, label), found in texts.items():
        if len(found) > 1 or any(kind != label or len(faults[text]) > 1 for kind, text in found):
            print(f"{fault} ({label})", *(f"{kind}: {text}" for kind, text in found), sep="\n    ")


def main() -> None:
    print("| Set | Faults | Programs | Runs | Precision | Recall | Class accuracy |")
    for part in ("tuning", "held_out"):
        print(table_row(part))
        if "--misses" in sys.argv:
            print_misses(part)


if __name__ == "__main__":
    main()
