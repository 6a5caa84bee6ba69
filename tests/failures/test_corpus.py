import re
from collections import defaultdict

import pytest

from bench.failure_corpus import load
from bench.faults import held_out, tuning
from bench.headlines import figures
from bench.signatures import signed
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


@pytest.mark.parametrize("part", ["everyday", "tuning_tools"])
def test_everyday_failures_have_useful_headlines_and_no_pass_is_read_as_one(part):
    shares = {title: int(text.split("(")[1][:-2]) for title, text in figures(part).items()}
    assert shares["Useless headlines"] <= 5
    assert shares["Class `other`"] < 10
    assert shares["Hidden failures found, where the pipe left a sign"] >= 85
    assert shares["Passes read as a failure"] == 0


def test_the_docs_give_every_class(pytestconfig):
    page = (pytestconfig.rootpath / "docs/reference/signatures.md").read_text()
    assert [name for name in CLASSES if f"| `{name}` |" not in page] == []


def test_the_examples_in_the_docs_are_true(pytestconfig):
    page = (pytestconfig.rootpath / "docs/reference/signatures.md").read_text()
    examples = re.findall(r"(?m)^\| `([^`]+)` \| `((\w+): [^`]+)` \|$", page)
    assert len(examples) >= 5
    for error, text, program in examples:
        assert sign(program, error, 1, False).text == text
