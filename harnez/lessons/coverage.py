"""Tell which rule covers a failure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.failures.samples import sample_id
from harnez.lessons.corpus import Corpus
from harnez.reports.filters import Filters
from harnez.reports.queries import checkout_of, filtered, former_signatures
from harnez.store.sql import Connection, Row, shipped_sql
from harnez.textfiles.rule_file import Rule

FormerIds = Iterable[tuple[str, str]]
"""Pairs of a former signature id and a present one, as `queries.former_signatures` gives them."""


def with_rules(db: Connection, filters: Filters, rows: Sequence[Row]) -> list[Row]:
    """Add `rule` and `rule_sentence` to rows that have a `signature`.

    A rule is looked for in the projects where its signature failed, this one first.
    """
    here, former = ProjectContext(), former_signatures(db)
    wanted = {"signatures": [row["signature"] for row in rows], "project": here.project_key}
    rules: dict[str, Rule] = {}
    for failing in filtered(db, filters, shipped_sql("lessons/failing_projects"), **wanted)[1]:
        if context := checkout_of(db, failing["project_id"], failing["project"], here):
            rules = covering_rules(active_rules(context.cwd), failing["signatures"], former) | rules
    found = ((row, rules.get(row["signature"])) for row in rows)
    return [
        {**row, "rule": rule and rule.name, "rule_sentence": rule and rule.sentence}
        for row, rule in found
    ]


def covering_rules(
    rules: list[Rule], signatures: Iterable[str], former: FormerIds
) -> dict[str, Rule]:
    """Return the first of `rules` that covers each signature, where one does."""
    found: dict[str, Rule] = {}
    for signature, ids in with_former_ids(signatures, former, rules).items():
        if rule := next((rule for rule in rules if not ids.isdisjoint(rule.signatures)), None):
            found[signature] = rule
    return found


def active_rules(root: str) -> list[Rule]:
    """Return a project's active rules, first those that reach every agent.

    A corpus that cannot be read has none, so that a report still works; `harnez check` says why.
    """
    try:
        rules = [rule for rule in Corpus(find_project(root)).rules if rule.active]
    except (HarnezError, OSError):
        return []
    return sorted(rules, key=lambda rule: not rule.reaches_masters)


def with_former_ids(
    signatures: Iterable[str], former: FormerIds, rules: Iterable[Rule]
) -> dict[str, set[str]]:
    """Return every id by which a file may know each signature, from the store and from samples."""
    sampled = [(sample.signature, sample_id(sample)) for rule in rules for sample in rule.samples]
    earlier = defaultdict(set)
    for old, present in (*former, *sampled):
        earlier[present].add(old)
    return {signature: {signature, *earlier[signature]} for signature in signatures}
