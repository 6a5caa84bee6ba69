"""Find what is wrong in the corpus: the errors of `check`, and the warnings of `status`."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import count, zip_longest
from tempfile import TemporaryDirectory
from typing import Any

from harnez.config.load import load_config
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.known_projects import stored_id
from harnez.core.project import Project
from harnez.core.text import quoted
from harnez.hosts import adapters
from harnez.lessons import bundles
from harnez.lessons.buffer import Buffer, read_buffer
from harnez.lessons.bundles import existing_files, file_names, files_with_block
from harnez.lessons.corpus import Corpus, canonical, nearest
from harnez.lessons.samples import unknown_failures
from harnez.redact import redact
from harnez.textfiles.front_matter import Page
from harnez.textfiles.git import git_names, git_output, nearest_folder
from harnez.textfiles.lessons_folder import SAMPLES_FIELD, is_page, states_rule

# Comparing a name with thousands of others is slow, so only the first few mistakes get it.
_MAX_SUGGESTIONS = 10
# Fields in which harnez writes ids, which may look random; a list may go on below its field.
_OWN_IDS = re.compile(
    r"(?m)^(?:signatures?|cases|rule):.*(?:\n *- \S+$)*|^(?:[ -]+signature|proposal): '?\w{12}'?$"
)
_PROJECT_FIELD = re.compile(r"(?m)^project:.*")

_RULE_FIELDS = ("audience", "status", "cases", "signatures", SAMPLES_FIELD, "since")


def check_lessons(project: Project, staged: bool = False) -> list[Instruction]:
    """Return every problem in a project's corpus; none if it has no corpus.

    A mistake in the config is left to the config's own check. With `staged`, the bundles are
    compared with the rules as the next commit will have them both.
    """
    try:
        corpus = Corpus(project)
        found = [*corpus_problems(corpus), *_bundle_problems(corpus, staged)]
        return list({str(problem): problem for problem in found}.values())
    except HarnezError as error:
        known = set(map(str, load_config(project).problems))
        return [problem for problem in error.instructions if str(problem) not in known]


def _bundle_problems(corpus: Corpus, staged: bool) -> list[Instruction]:
    if not os.path.isdir(corpus.folder) and not files_with_block(corpus):
        return []
    if not staged or not corpus.is_committed_with_project:
        return bundles.unbuilt(corpus) if _needs_a_build(corpus) else []
    with TemporaryDirectory(prefix="harnez-staged-") as folder:
        copy = _staged_copy(corpus, os.path.realpath(folder))
        then = "`git add` this file together with the rules"
        return bundles.unbuilt(copy, then) if _needs_a_build(copy) else []


def _needs_a_build(corpus: Corpus) -> bool:
    """Tell whether there is a rule, a bundle or a block. Cases alone need no build."""
    is_built = any(os.path.exists(bundles.bundle_path(corpus, r)) for r in bundles.CLASSES)
    return bool(corpus.rules.valid or is_built or files_with_block(corpus))


def _staged_copy(corpus: Corpus, top: str) -> Corpus:
    """Copy all but the cases from git's index into the folder `top`."""
    wanted = [corpus.folder, *file_names(), *existing_files(corpus)]
    scope = [f":(literal){path}" for path in wanted]
    scope.append(f":(literal,exclude){os.path.join(corpus.folder, 'cases')}")
    names = git_output(corpus.root, "ls-files", "-z", "--", *scope).split("\0")[:-1]
    git_output(corpus.root, "checkout-index", f"--prefix={top}/", "--", *dict.fromkeys(names))
    return corpus.copied_to(top)


def corpus_problems(corpus: Corpus) -> list[Instruction]:
    """Return the invalid files, deleted cases, broken links and secrets."""
    deleted = _deleted_cases(corpus)
    return [
        *corpus.rules.invalid.values(),
        *corpus.cases.invalid.values(),
        *deleted.values(),
        *_link_problems(corpus, set(deleted)),
        *_secret_problems(corpus),
    ]


def _secret_problems(corpus: Corpus) -> Iterator[Instruction]:
    """Name each file that redaction would change, and the line, but never the secret."""
    patterns = corpus.context.settings.patterns
    for path in [*(rule.path for rule in corpus.rules), *(case.path for case in corpus.cases)]:
        text = _OWN_IDS.sub(lambda ids: "\n" * ids[0].count("\n"), read_text(path))
        # A name such as `advent2024` has the shape of a password.
        project = _PROJECT_FIELD.search(text)
        if project and redact(project[0], patterns, is_name=True) == project[0]:
            text = _PROJECT_FIELD.sub("", text, count=1)
        if (redacted := redact(text, patterns)) != text:
            pairs = zip_longest(text.split("\n"), redacted.split("\n"))
            line = next(number for number, (old, new) in enumerate(pairs, 1) if old != new)
            problem = (
                "this looks like a secret, and the file is meant to be shared. Put `[REDACTED]` "
                "or a variable such as `$TOKEN` in its place. If it is real and was committed, "
                "revoke it, since git's history keeps it."
            )
            yield corpus.problem(path, f"line {line}", problem)


def _link_problems(corpus: Corpus, deleted: set[str]) -> Iterator[Instruction]:
    """Report each link between a rule and a case that lacks its other half, or leads nowhere."""
    listed = {rule.name: set(map(canonical, rule.cases)) for rule in corpus.rules}
    mistakes = count()

    def unknown(kind: str, name: str, options: Iterable[str]) -> str:
        similar = nearest(name, options) if next(mistakes) < _MAX_SUGGESTIONS else ""
        fix = f"Remove it here, or name one that exists{f': {similar}' if similar else ''}."
        return f"there is no {kind} {quoted(name)}. {fix}"

    for rule in corpus.rules:
        for name in rule.cases:
            case = corpus.cases.get(name)
            if case and canonical(rule.name) not in map(canonical, case.rules):
                problem = f"the rule {quoted(rule.name)} lists this case, which does not name it."
                yield corpus.problem(case.path, "rule", f"{problem} {_mend(rule.name, case.id)}")
            elif name not in corpus.cases and canonical(name) not in deleted:
                problem = unknown("case", name, (each.id for each in corpus.cases))
                yield corpus.problem(rule.path, "cases", problem)
    for case in corpus.cases:
        for name in case.rules:
            named = corpus.rules.get(name)
            if named and canonical(case.id) not in listed[named.name]:
                problem = f"the case {quoted(case.id)} names this rule, which does not list it."
                yield corpus.problem(named.path, "cases", f"{problem} {_mend(named.name, case.id)}")
            elif name not in corpus.rules:
                yield corpus.problem(case.path, "rule", unknown("rule", name, listed))


def _mend(rule: str, case: str) -> str:
    command = shlex.join(["harnez", "lessons", "compact", rule, "--case", case])
    return f"Run `{command}` to write both halves of the link."


def _deleted_cases(corpus: Corpus) -> dict[str, Instruction]:
    """Find the cases that the index or any commit of this branch had."""
    top = os.path.join(corpus.folder, "cases")
    folder = nearest_folder(corpus.folder)
    scope = ("--", f":(literal){os.path.relpath(top, folder)}")
    history = ("--full-history", "--no-renames", "--diff-filter=AM", "--no-show-signature")
    last_seen = dict.fromkeys(git_names(folder, "ls-files", *scope), "")
    commit = ""
    for line in git_names(
        folder, "log", *history, "--relative", "--name-only", "--format=/%h", *scope
    ):
        if line.startswith("/"):
            commit = f"{line[1:]} "
        else:
            last_seen.setdefault(line, commit)
    deleted = {}
    for name, commit in sorted(last_seen.items()):
        path = os.path.join(folder, name)
        case = os.path.relpath(path, top) if not os.path.lexists(path) else ""
        if case and is_page(os.path.basename(case)) and case not in corpus.cases:
            there = f"-C {shlex.quote(folder)}"
            problem = (
                "git had this case, and it is gone. Cases are evidence and are never deleted or "
                f"renamed; restore it with `git {there} checkout {commit}-- {shlex.quote(name)}`."
            )
            deleted[canonical(case)] = corpus.problem(path, "file", problem)
    return deleted


def corpus_status(corpus: Corpus) -> tuple[dict[str, Any], list[Instruction]]:
    """Count the cases and rules. Also return the warnings that no other command gives."""
    cases, rules = corpus.cases, corpus.rules
    buffer = read_buffer(corpus.project.id, stored_id(corpus.project))
    waiting = {seen.id for seen in buffer.observations} - buffer.dismissed - {c.key for c in cases}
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
        "buffer": "waiting" if waiting else "empty" if buffer.exists else "absent",
        "observation_count": len(waiting) if buffer.exists else None,
        "debt": debt,
    }
    return figures, list(_warnings(corpus, buffer))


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
            yield corpus.problem(case.path, "front matter", problem)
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
        yield corpus.problem(bundles.bundle_path(corpus, "master"), "audience", problem)
    yield from bundles.unbuilt(corpus) if corpus.rules.valid else bundles.build_problems(corpus)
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
