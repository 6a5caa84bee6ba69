"""Count the cases and rules, and warn of problems that no other command reports."""

from collections.abc import Iterator
from typing import Any

from harnez.core.errors import Instruction
from harnez.core.known_projects import stored_id
from harnez.hosts import adapters
from harnez.lessons import bundles
from harnez.lessons.buffer import Buffer, read_buffer
from harnez.lessons.corpus import Corpus
from harnez.lessons.samples import unknown_failures
from harnez.textfiles.front_matter import Page
from harnez.textfiles.lessons_folder import SAMPLES_FIELD, states_rule

_RULE_FIELDS = ("audience", "status", "cases", "signatures", SAMPLES_FIELD, "since")


def status(corpus: Corpus) -> tuple[dict[str, Any], list[Instruction]]:
    """Return the figures and the warnings."""
    cases, rules = corpus.cases, corpus.rules
    buffer = read_buffer(corpus.project.id, stored_id(corpus.project))
    waiting = buffer.waiting({case.key for case in cases})
    debt = [case.id for case in cases if not any(name in rules for name in case.rules)]
    figures = {
        "dir": corpus.display_path(corpus.folder),
        "case_count": len(cases.valid.keys() | cases.invalid.keys()),
        "debt_count": len(debt),
        "active_rule_count": sum(rule.active for rule in rules),
        "retired_rule_count": sum(not rule.active for rule in rules),
        "master_rule_count": sum(rule.reaches_masters for rule in rules),
        "master_bytes": bundles.size(bundles.render(corpus)["master"]),
        "ceiling_bytes": bundles.ceiling(corpus).bytes,
        "buffer": _buffer_state(buffer, waiting),
        "observation_count": len(waiting) if buffer.exists else None,
        "debt": debt,
    }
    return figures, list(_warnings(corpus, buffer))


def _buffer_state(buffer: Buffer, waiting: set[str]) -> str:
    if waiting:
        return "waiting"
    return "empty" if buffer.exists else "absent"


def _warnings(corpus: Corpus, buffer: Buffer) -> Iterator[Instruction]:
    yield from corpus.folder_problems() or _corpus_warnings(corpus)
    if not buffer.exists:
        problem = (
            "no correction has ever been observed for this project on this machine. "
            "Have agents run `harnez lessons observe`; `harnez lessons skill` teaches them."
        )
        yield Instruction(buffer.path, "buffer", problem)
    yield from buffer.problems


def _corpus_warnings(corpus: Corpus) -> Iterator[Instruction]:
    yield from corpus.cases.invalid.values()
    for case in corpus.cases:
        if not case.has_front_matter:
            problem = (
                'this case has no front matter, so it names no rule. Start it with two "---" '
                "lines, or link it to a rule with `harnez lessons compact`."
            )
            yield Instruction(corpus.display_path(case.path), "front matter", problem)
    for rule in corpus.rules:
        where = corpus.display_path(rule.path)
        for name, meant in Page(rule.path, where).misspelt_fields(_RULE_FIELDS).items():
            problem = f'harnez reads no such field, so it has no effect. Rename it to "{meant}".'
            yield Instruction(where, name, problem)
    yield from unknown_failures(corpus)
    if not any(rule.reaches_masters for rule in corpus.rules):
        problem = (
            "no rule targets the master bundle, so master agents learn nothing from it. Give "
            "their rules `audience: master` or `all`; without it a rule reaches only the architect."
        )
        yield Instruction(
            corpus.display_path(bundles.bundle_path(corpus, "master")), "audience", problem
        )
    if problems := bundles.build_problems(corpus):
        yield from problems
    elif corpus.rules.valid:
        yield from bundles.stale_files(corpus)
        yield from _loaded_twice(corpus)


def _loaded_twice(corpus: Corpus) -> Iterator[Instruction]:
    entries = list(filter(None, map(bundles.master_entry, corpus.rules)))
    if not entries:
        return
    for host in adapters():
        texts = host.install.loaded_instructions(corpus.root, corpus.root)
        words = [" ".join(text.split()) for text in texts]
        if all(sum(states_rule(text, entry) for text in words) > 1 for entry in entries):
            problem = (
                "it would load the rules from more than one file. If you use it, keep one: "
                "delete a block with its markers, or run `harnez lessons link --remove`."
            )
            yield Instruction(host.title, "rules", problem)
