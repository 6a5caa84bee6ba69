"""Go from a failure to a rule that every agent loads, in one step."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.project import find_project
from harnez.core.text import quoted
from harnez.ingest.access import reading
from harnez.lessons import bundles
from harnez.lessons.cases import add_case, clean_evidence, clean_signatures, clean_text, key_of
from harnez.lessons.compact import compact
from harnez.lessons.corpus import Corpus, canonical
from harnez.lessons.coverage import FormerIds, active_rules, covering_rules, with_former_ids
from harnez.lessons.failures import known_failures
from harnez.lessons.link import has_link
from harnez.lessons.samples import add_samples
from harnez.reports.failures import one_failure
from harnez.reports.filters import Filters
from harnez.reports.queries import former_signatures
from harnez.store.sql import Connection
from harnez.textfiles.documents import slugify
from harnez.textfiles.lessons_folder import is_page
from harnez.textfiles.rule_file import SIGNATURE, Rule, as_sentence

_COMMAND = "harnez lessons learn"


class Learned(NamedTuple):
    rule: Rule
    written: list[str]
    """The files that changed, from the project's root. The same call again changes none."""


def learn_failure(corpus: Corpus, wanted: str, sentence: str | None) -> Learned:
    """Make a rule for the failure that `wanted` names.

    Without a `sentence`, the failure keeps the one that it has, or else gets its known fix.
    """
    with reading() as db:
        signature = _signature_id(db, wanted, corpus.project_key)
        failure = known_failures(db, [signature], corpus.project_key).get(signature)
        former = former_signatures(db)
    unknown = f"no failure in this project has the id {signature}"
    if sentence is None:
        rule = covering_rules(active_rules(corpus.root), [signature], former).get(signature)
        sentence = rule.sentence if rule else failure.fix_sentence() if failure else None
    if sentence is None:
        reason = f"no fix is known for {signature}" if failure else unknown
        problem = f'{reason}. Say what to do: {_COMMAND} {signature} "SENTENCE".'
        raise HarnezError(Instruction(_COMMAND, "SENTENCE", problem), exit_code=2)
    if not failure:
        warn(Instruction(_COMMAND, "SIGNATURE", f"{unknown}. Check it with `harnez failures`."))
    evidence = [f"It failed with: {failure.text}", *failure.evidence()] if failure else []
    return learn(corpus.root, [signature], sentence, evidence, former=former, overwrite=True)


def _signature_id(db: Connection, wanted: str, project: str | None) -> str:
    """Find a signature as `harnez failures` does. An id that the store lacks is taken as it is."""
    try:
        return str(one_failure(db, Filters(project_id=project), wanted)["signature"])
    except HarnezError as error:
        if SIGNATURE.fullmatch(wanted.strip().lower()):
            return wanted.strip().lower()
        problem = error.instructions[0].text.replace("among the calls that match", "here")
        raise HarnezError(Instruction(_COMMAND, "SIGNATURE", problem), exit_code=2) from None


def learn(
    root: str,
    signatures: Sequence[str],
    sentence: str,
    evidence: Sequence[str] = (),
    *,
    former: FormerIds = (),
    overwrite: bool = False,
) -> Learned:
    """Write a case and a rule for every audience in the project at `root`, and build.

    A rule with the same sentence gains the signatures. Only with `overwrite` does a rule for just
    these failures get the new sentence, or a retired rule come back. Text is redacted here.
    A `HarnezError` comes before anything is written.
    """
    if not os.path.isdir(root):
        problem = "there is no such folder. Run this in a checkout of the project."
        raise HarnezError(Instruction(root, "project", problem))
    corpus = Corpus(find_project(root))
    sentence = as_sentence(clean_text(corpus.context, sentence, "learn", "SENTENCE"))
    signatures = clean_signatures(signatures, "learn")
    with corpus.locked():
        ids = with_former_ids(signatures, former, corpus.rules)
        old = _rule_to_extend(corpus, sentence, ids, overwrite)
        if old and not old.active and not overwrite:
            problem = (
                "this rule was retired, so it is left alone. To revive it, set `status: active` "
                "and run `harnez lessons build`."
            )
            warn(corpus.problem(old.path, "status", problem))
            return Learned(old, [])
        name = old.name if old else _new_name(corpus, sentence)
        new_blocks = _new_blocks(corpus)
        _require_a_build(corpus, name, sentence, new_blocks)
        cases = _cases_about(corpus, sentence, ids)
        if not cases:
            lines = clean_evidence(corpus.context, evidence)
            cases = [add_case(corpus, sentence, evidence=lines, source="learn", signatures=[*ids])]
        rule, written = compact(
            corpus,
            name,
            cases,
            sentence=sentence,
            audience=old.audience if old and old.audience != "agent" else "all",
            signatures=list(ids),
            status="active",
        )
        written += [path for path in add_samples(corpus, [rule]) if path not in written]
        written += bundles.build(corpus, into=new_blocks)
    if old and key_of(old.sentence) != key_of(sentence):
        problem = (
            f"this failure had a rule, which said {quoted(old.sentence, 400)}. To keep that, "
            "give both in one sentence."
        )
        warn(corpus.problem(old.path, "sentence", problem))
    return Learned(rule, list(map(corpus.display_path, written)))


def _rule_to_extend(
    corpus: Corpus, sentence: str, ids: dict[str, set[str]], overwrite: bool
) -> Rule | None:
    known = set().union(*ids.values())
    same_words = [rule for rule in corpus.rules if key_of(rule.sentence) == key_of(sentence)]
    same_failures = [
        rule
        for rule in corpus.rules
        if rule.signatures and known >= {*rule.signatures} and (overwrite or not rule.active)
    ]
    return min([*same_words, *same_failures], key=lambda rule: not rule.active, default=None)


def _new_name(corpus: Corpus, sentence: str) -> str:
    slug = slugify(sentence.partition("\n")[0], "rule", limit=50)
    name, numbers = slug, count(2)
    while name in corpus.rules or not is_page(f"{name}.md"):
        name = f"{slug}-{next(numbers)}"
    return name


def _new_blocks(corpus: Corpus) -> list[str]:
    """Return the files that are to get a block. Beside a link, it would give each rule twice."""
    if not corpus.settings.add_block or not corpus.is_the_projects or has_link(corpus):
        return []
    if bundles.files_with_block(corpus) or not corpus.is_committed_with_project:
        return []
    return bundles.default_files(corpus)


def _require_a_build(corpus: Corpus, name: str, sentence: str, new_blocks: list[str]) -> None:
    """Try the rule in memory, so that one which cannot be built leaves no file behind."""
    draft = corpus.rules.get(name) or Rule(name, "", "all", True, [], [], None, sentence, "")
    corpus.rules.valid[canonical(name)] = replace(
        draft, audience="all", active=True, sentence=sentence
    )
    if problems := bundles.build_problems(corpus):
        raise HarnezError(*problems)
    bundles.outdated_files(corpus, new_blocks)  # It raises for broken markers.
    corpus.forget_files()


def _cases_about(corpus: Corpus, sentence: str, ids: dict[str, set[str]]) -> list[str]:
    """Return the cases that are evidence for this already, if they leave no failure out."""
    known = set().union(*ids.values())
    cases = [
        case
        for case in corpus.cases
        if case.key == key_of(sentence) or not known.isdisjoint(case.signatures)
    ]
    named = {signature for case in cases for signature in case.signatures}
    return [case.id for case in cases] if all(each & named for each in ids.values()) else []
