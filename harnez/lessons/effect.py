"""For each rule that names a signature, compare its failure's rate before and after the rule."""

import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

from harnez.core.versions import DERIVATION_VERSION
from harnez.failures.samples import covered_signatures
from harnez.hosts import adapters
from harnez.lessons import bundles
from harnez.lessons.corpus import Corpus
from harnez.lessons.statistics import HELPED, Comparison, SessionDay, compare
from harnez.reports.queries import former_signatures
from harnez.store.sql import Connection, Row, put_rows, shipped_sql
from harnez.textfiles.git import git_names
from harnez.textfiles.rule_file import Rule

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


def effect_rows(db: Connection, corpus: Corpus, until: datetime | None = None) -> list[Row]:
    """Return a row of `COLUMNS` for each active rule with a signature; show `CAVEAT` with them.

    A corpus in the project is judged on that project's calls, a shared one on all. Calls from
    `until` on are left out.
    """
    rules = [rule for rule in corpus.rules if rule.active and rule.signatures]
    if not rules:
        return []
    since = {rule.name: (rule.since or _first_seen(rule)).replace(tzinfo=None) for rule in rules}
    former = former_signatures(db)
    listing = [
        {"name": r.name, "signatures": _measured_ids(r, former), "since": since[r.name]}
        for r in rules
    ]
    put_rows(db, "measured_rules", _RULES, listing)
    versions = [{"agent": host.id, "version": host.history.version} for host in adapters()]
    put_rows(db, "adapters", {"agent": "VARCHAR", "version": "INTEGER"}, versions)
    found = _compare(db, since, corpus.project_key, until, only_current=False)
    if helped := [name for name in found if found[name].verdict == HELPED]:
        # Older calls may keep what earlier versions of harnez made of text that is gone. Such a
        # change must not look like a rule that helped, so the claim has to hold without them.
        current = _compare(db, since, corpus.project_key, until, only_current=True)
        found |= {name: current[name] for name in helped}
    return [_row(rule, since[rule.name], found[rule.name]) for rule in rules]


def _measured_ids(rule: Rule, former: list[tuple[str, str]]) -> list[str]:
    """Return a rule's ids and those that they became, which are all that later failures have."""
    covered = covered_signatures(rule)
    return [*covered, *(present for old, present in former if old in covered)]


def _compare(
    db: Connection,
    names: Iterable[str],
    project: str | None,
    until: datetime | None,
    only_current: bool,
) -> dict[str, Comparison]:
    parameters = {
        "project": project,
        "until": until,
        "days": BASELINE_DAYS,
        "only_current": only_current,
        "derivation_version": DERIVATION_VERSION,
    }
    periods: dict[tuple[str, bool], list[SessionDay]] = defaultdict(list)
    rows = db.execute(shipped_sql("lessons/opportunities"), parameters).fetchall()
    for name, is_after, *session_day in rows:
        periods[name, is_after].append(SessionDay(*session_day))
    return {name: compare(periods[name, False], periods[name, True]) for name in names}


def _first_seen(rule: Rule) -> datetime:
    """Date a rule that has no `since:` by its first commit, else by its last edit."""
    folder, name = os.path.split(rule.path)
    options = ("--follow", "--no-show-signature", "--format=%at")
    commits = git_names(folder, "log", *options, "--", f":(literal){name}")
    return datetime.fromtimestamp(min(map(int, commits), default=os.path.getmtime(rule.path)), UTC)


def _row(rule: Rule, since: datetime, found: Comparison) -> Row:
    old, new = found.before.rate, found.after.rate
    low, high = found.interval or (None, None)
    return {
        "rule": rule.name,
        "sentence": rule.sentence,
        "since": since,
        "signatures": covered_signatures(rule),
        "before_opportunity_count": found.before.opportunities,
        "before_failure_count": found.before.failures,
        "before_rate": old,
        "burst_opportunity_count": found.burst.opportunities,
        "burst_failure_count": found.burst.failures,
        "after_opportunity_count": found.after.opportunities,
        "after_failure_count": found.after.failures,
        "after_rate": new,
        "change": None if old is None or new is None else new - old,
        "change_low": low,
        "change_high": high,
        "master_bytes": bundles.size(bundles.master_entry(rule)),
        "architect_bytes": bundles.size(bundles.architect_entry(rule)),
        "verdict": found.verdict,
    }
