"""Tell which rule covers a failure."""

from collections import defaultdict
from collections.abc import Iterable

from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.lessons.corpus import Corpus
from harnez.textfiles.rule_file import Rule

FormerIds = Iterable[tuple[str, str]]
"""Pairs of a former signature id and a present one, as `queries.former_signatures` gives them."""


def covering_rules(root: str, signatures: Iterable[str], former: FormerIds = ()) -> dict[str, Rule]:
    """Return the active rule of the project at `root` for each signature that has one.

    Where several do, one that reaches every agent wins. A report is worth more than this note in
    it, so a corpus that cannot be read covers nothing; `harnez check` says why.
    """
    try:
        rules = [rule for rule in Corpus(find_project(root)).rules if rule.active]
    except (HarnezError, OSError):
        return {}
    rules.sort(key=lambda rule: not rule.reaches_masters)
    found: dict[str, Rule] = {}
    for signature, ids in with_former_ids(signatures, former).items():
        if rule := next((rule for rule in rules if not ids.isdisjoint(rule.signatures)), None):
            found[signature] = rule
    return found


def with_former_ids(signatures: Iterable[str], former: FormerIds) -> dict[str, set[str]]:
    """Return every id by which a file may know each signature."""
    earlier = defaultdict(set)
    for old, present in former:
        earlier[present].add(old)
    return {signature: {signature, *earlier[signature]} for signature in signatures}
