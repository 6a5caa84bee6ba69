"""For each rule that names a signature, compare its failure's rate before and after the rule."""

import os
from datetime import UTC, datetime
from typing import Any

from harnez.git import listed
from harnez.lessons import bundles
from harnez.lessons.corpus import Corpus
from harnez.lessons.statistics import Sitting, compare
from harnez.project import Project
from harnez.rule_file import Rule
from harnez.store.sql import Connection, put_rows, shipped_sql

BASELINE_DAYS = 60
_RULES = {"name": "VARCHAR", "signatures": "VARCHAR[]", "since": "TIMESTAMP"}

CAVEAT = (
    "This is an observed association, not an experiment: whatever else changed at the same time "
    "counts too. An opportunity is a call of the program that failed. The worst burst before each "
    "rule is left out, since it would have ended anyway."
)

COLUMNS = (
    "rule",
    "sentence",
    "since",
    "signatures",
    "before_opportunity_count",
    "before_failure_count",
    "before_rate",
    "burst_opportunity_count",
    "burst_failure_count",
    "after_opportunity_count",
    "after_failure_count",
    "after_rate",
    "change",
    "change_low",
    "change_high",
    "master_bytes",
    "architect_bytes",
    "verdict",
)


def effect_rows(connection: Connection, project: Project) -> list[dict[str, Any]]:
    """Return a row of `COLUMNS` for each active rule with a signature; show `CAVEAT` with them.

    A corpus in the project is judged on that project's calls, a shared one on all.
    Raises a `Refusal` if the config does not say where the corpus is.
    """
    corpus = Corpus(project)
    rules = [rule for rule in corpus.rules if rule.active and rule.signatures]
    if not rules:
        return []
    since = {rule.name: (rule.since or _first_seen(rule)).replace(tzinfo=None) for rule in rules}
    listing = [{"name": r.name, "signatures": r.signatures, "since": since[r.name]} for r in rules]
    put_rows(connection, "measured_rules", _RULES, listing)
    scope = {"project_id": None if corpus.is_shared else project.id, "days": BASELINE_DAYS}
    periods: dict[str, tuple[list[Sitting], list[Sitting]]] = {name: ([], []) for name in since}
    found = connection.execute(shipped_sql("lessons/opportunities"), scope).fetchall()
    for name, is_after, *sitting in found:
        periods[name][is_after].append(Sitting(*sitting))
    return [_row(rule, since[rule.name], *periods[rule.name]) for rule in rules]


def _first_seen(rule: Rule) -> datetime:
    """Date a rule that has no `since:` by its first commit, else by its last edit."""
    folder, name = os.path.split(rule.path)
    options = ("--follow", "--no-show-signature", "--format=%at")
    commits = listed(folder, "log", *options, "--", f":(literal){name}")
    return datetime.fromtimestamp(min(map(int, commits), default=os.path.getmtime(rule.path)), UTC)


def _row(
    rule: Rule, since: datetime, before: list[Sitting], after: list[Sitting]
) -> dict[str, Any]:
    found = compare(before, after)
    old, new = found.before.rate, found.after.rate
    values = (
        *(rule.name, rule.sentence, since, rule.signatures),
        *(found.before.opportunities, found.before.failures, old),
        *(found.burst.opportunities, found.burst.failures),
        *(found.after.opportunities, found.after.failures, new),
        None if old is None or new is None else new - old,
        *(found.interval or (None, None)),
        bundles.size(bundles.master_entry(rule)),
        bundles.size(bundles.architect_entry(rule)),
        found.verdict,
    )
    return dict(zip(COLUMNS, values, strict=True))
