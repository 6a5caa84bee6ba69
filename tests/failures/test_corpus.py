import re
from collections import defaultdict

import pytest

from bench.check_corpus import table_rows
from bench.failure_corpus import load
from bench.faults import held_out, tuning
from bench.headlines import HALVES, figures
from bench.signatures import signed, table_row
from harnez.failures.errors.classes import CLASSES
from tests.failures.support import sign


def test_each_tuning_fault_has_its_class_and_one_signature_of_its_own():
    runs, faults = signed("tuning"), defaultdict(set)
    for row, signature in runs:
        assert signature.failure_class == row["class"], row["fault"]
        faults[signature.text].add(row["fault"])
    names = {fault.same_as or name for name, fault in tuning.FAULTS.items()}
    assert sorted(map(list, faults.values())) == sorted([name] for name in names)


@pytest.mark.parametrize(("part", "module"), [("tuning", tuning), ("held_out", held_out)])
def test_the_corpus_holds_the_listed_faults(part, module):
    labels = {row["fault"]: row["class"] for row in load(part)}
    assert labels == {name: fault.failure_class for name, fault in module.FAULTS.items()}


def test_the_docs_give_the_current_figures_and_every_class(pytestconfig):
    page = (pytestconfig.rootpath / "docs/accuracy.md").read_text()
    assert table_row("tuning") in page
    assert table_row("held_out") in page
    assert "\n".join(table_rows()) in page
    first, second = map(figures, HALVES)
    for title in first:
        assert re.search(
            rf"\| {title} \|[^|]+{re.escape(f'| {first[title]} | {second[title]} |')}", page
        )
    page = (pytestconfig.rootpath / "docs/signatures.md").read_text()
    assert [name for name in CLASSES if f"| `{name}` |" not in page] == []


def test_the_examples_in_the_docs_are_true(pytestconfig):
    page = (pytestconfig.rootpath / "docs/signatures.md").read_text()
    examples = re.findall(r"(?m)^\| `([^`]+)` \| `((\w+): [^`]+)` \|$", page)
    assert len(examples) >= 5
    for error, text, program in examples:
        assert sign(program, error, 1, False).text == text
