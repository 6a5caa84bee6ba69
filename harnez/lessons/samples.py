"""Give rule files samples of the failures that they name, from the store."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from harnez.calls.context import ProjectContext
from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.failures.samples import make_sample, sample_id
from harnez.failures.signatures import FailedCall
from harnez.lessons.corpus import Corpus
from harnez.redact import redact
from harnez.textfiles.front_matter import render_document, update_document
from harnez.textfiles.lessons_folder import SAMPLES_FIELD
from harnez.textfiles.rule_file import Rule, Sample

# One earlier id may have become many, if it said too little.
_MAX_SAMPLES_OF_ID = 3

Failures = dict[str, dict[str, list[FailedCall]]]
"""Some calls, by the id that a rule lists and then by their present id, the commonest first."""


def add_samples(corpus: Corpus, rules: Iterable[Rule]) -> list[str]:
    """Add the samples that `rules` lack, in a corpus that is locked. Return the changed paths."""
    lacking = [rule for rule in rules if _without_sample(rule)]
    failures = _stored_failures(corpus, lacking) or {}
    written = []
    for rule in lacking:
        new = [s for id_ in _without_sample(rule) for s in _samples(corpus, id_, failures)]
        if new:
            update_document(rule.path, {SAMPLES_FIELD: list(map(_fields, [*rule.samples, *new]))})
            written.append(rule.path)
    corpus.forget_files()
    return written


def unknown_failures(corpus: Corpus) -> Iterator[Instruction]:
    """Report each active rule with ids that have no sample, and that the store does not know."""
    lacking = [rule for rule in corpus.rules if rule.active and _without_sample(rule)]
    if (failures := _stored_failures(corpus, lacking)) is None:
        return
    for rule in lacking:
        if unknown := [id_ for id_ in _without_sample(rule) if id_ not in failures]:
            problem = (
                f"the failures of {', '.join(unknown)} are unknown here, and the rule has no "
                "sample of them. It still loads, but if another release gave that id, it gets no "
                "tip and no measured effect. Run `harnez lessons build` on a machine where they "
                "happened, or add the id that `harnez failures` shows."
            )
            yield corpus.problem(rule.path, "signatures", problem)


def _without_sample(rule: Rule) -> list[str]:
    sampled = {id_ for sample in rule.samples for id_ in (sample.signature, sample_id(sample))}
    return [id_ for id_ in rule.signatures if id_ not in sampled]


def _stored_failures(corpus: Corpus, rules: list[Rule]) -> Failures | None:
    """Look for the rules' ids among the corpus's calls. Return None if the store is unreadable."""
    if not rules or not os.path.isdir(paths.store()):  # A build in CI must not make a store.
        return {}
    # DuckDB is slow to load, and most builds do not need it.
    from harnez.ingest.access import reading
    from harnez.store.sql import shipped_sql

    wanted = [id_ for rule in rules for id_ in _without_sample(rule)]
    try:
        with reading() as db:
            parameters = {"signatures": wanted, "project": corpus.project_key}
            rows = db.execute(shipped_sql("lessons/samples"), parameters).fetchall()
    except HarnezError as error:  # The rules matter more than their samples.
        for problem in error.instructions:
            warn(problem)
        return None
    failures: Failures = defaultdict(lambda: defaultdict(list))
    for listed, present, *call in rows:
        failures[listed][present].append(FailedCall(*call))
    return failures


def _samples(corpus: Corpus, listed: str, failures: Failures) -> Iterator[Sample]:
    """Yield a sample for each signature that the id has become."""
    context = corpus.context
    for present, calls in list(failures.get(listed, {}).items())[:_MAX_SAMPLES_OF_ID]:
        for call in calls:
            sample = make_sample(_redacted(call, context), listed)
            if sample and sample_id(sample) == present and _passes_check(sample, context):
                yield sample
                break


def _redacted(call: FailedCall, context: ProjectContext) -> FailedCall:
    """Redact a call again, since the settings may have changed since the store took its text."""
    command = call.command and redact(call.command, context.settings.patterns)
    if not context.settings["privacy.store_commands"]:
        command = None
    return call._replace(command=command, error=context.redact_error(call.error or ""))


def _passes_check(sample: Sample, context: ProjectContext) -> bool:
    """Tell whether `lessons check` would find no secret in the sample, as YAML writes it."""
    fields = _fields(sample)
    del fields["signature"]
    text = render_document({SAMPLES_FIELD: [fields]}, "")
    return redact(text, context.settings.patterns) == text


def _fields(sample: Sample) -> dict[str, object]:
    defaults = asdict(Sample(""))
    return {name: value for name, value in asdict(sample).items() if value != defaults[name]}
