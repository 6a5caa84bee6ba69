"""Check the corpus for broken links, deleted cases, secrets and stale bundles."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from tempfile import TemporaryDirectory

from harnez.calls.context import ProjectContext
from harnez.config.load import load_config
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.project import Project
from harnez.core.text import closest, quoted
from harnez.lessons import bundles
from harnez.lessons.corpus import Corpus, canonical
from harnez.lessons.instructions_block import existing_files, file_names, files_with_block
from harnez.redact import redact
from harnez.textfiles.git import git_names, git_output, nearest_folder
from harnez.textfiles.lessons_folder import is_page

# Comparing a name with thousands of others is slow, so only the first few mistakes get it.
_MAX_SUGGESTIONS = 10
# Fields in which harnez writes ids, which may look random; a list may go on below its field.
_OWN_IDS = re.compile(
    r"(?m)^(?:signatures?|cases|rule):.*(?:\n *- \S+$)*|^[ -]+signature: '?\w{12}'?$"
)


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
        return _unbuilt(corpus, "commit the result")
    with _staged_corpus(corpus) as copy:
        return _unbuilt(copy, "`git add` this file together with the rules")


def _unbuilt(corpus: Corpus, then: str) -> list[Instruction]:
    is_built = any(os.path.exists(bundles.bundle_path(corpus, r)) for r in bundles.CLASSES)
    if not (corpus.rules.valid or is_built or files_with_block(corpus)):
        return []  # Cases alone need no build.
    fix = f"Run `harnez lessons build` and {then}, since agents load it."
    return bundles.build_problems(corpus) or bundles.stale_files(corpus, fix)


def corpus_problems(corpus: Corpus) -> list[Instruction]:
    deleted = _deleted_cases(corpus)
    return [
        *corpus.rules.invalid.values(),
        *corpus.cases.invalid.values(),
        *deleted.values(),
        *_rule_link_problems(corpus, set(deleted)),
        *_case_link_problems(corpus),
        *_secret_problems(corpus),
    ]


def _secret_problems(corpus: Corpus) -> Iterator[Instruction]:
    """Name each file that redaction would change, and the line, but never the secret."""
    patterns = ProjectContext(corpus.project.root).settings.patterns
    for path in [*(rule.path for rule in corpus.rules), *(case.path for case in corpus.cases)]:
        text = _OWN_IDS.sub(lambda ids: "\n" * ids[0].count("\n"), read_text(path))
        if (redacted := redact(text, patterns)) != text:
            pairs = zip_longest(text.split("\n"), redacted.split("\n"))
            line = next(number for number, (old, new) in enumerate(pairs, 1) if old != new)
            problem = (
                "this looks like a secret, and the file is meant to be shared. Put `[REDACTED]` "
                "or a variable such as `$TOKEN` in its place. If it is real and was committed, "
                "revoke it, since git's history keeps it."
            )
            yield Instruction(corpus.display_path(path), f"line {line}", problem)


def _compact(rule: str, case: str) -> str:
    return f"`{shlex.join(['harnez', 'lessons', 'compact', rule, '--case', case])}`"


def _rule_link_problems(corpus: Corpus, deleted: set[str]) -> Iterator[Instruction]:
    unknown = 0
    for rule in corpus.rules:
        for name in rule.cases:
            case = corpus.cases.get(name)
            if case and canonical(rule.name) not in map(canonical, case.rules):
                problem = (
                    f"the rule {quoted(rule.name)} lists this case, which does not name it. "
                    f"Run {_compact(rule.name, case.id)} to write both halves of the link."
                )
                yield Instruction(corpus.display_path(case.path), "rule", problem)
            elif name not in corpus.cases and canonical(name) not in deleted:
                unknown += 1
                options = [case.id for case in corpus.cases] if unknown <= _MAX_SUGGESTIONS else []
                problem = f"there is no case {quoted(name)}. {_suggestion(name, options)}"
                yield Instruction(corpus.display_path(rule.path), "cases", problem)


def _case_link_problems(corpus: Corpus) -> Iterator[Instruction]:
    lists = {rule.name: set(map(canonical, rule.cases)) for rule in corpus.rules}
    unknown = 0
    for case in corpus.cases:
        for name in case.rules:
            rule = corpus.rules.get(name)
            if rule and canonical(case.id) not in lists[rule.name]:
                problem = (
                    f"the case {quoted(case.id)} names this rule, which does not list it. "
                    f"Run {_compact(rule.name, case.id)} to write both halves of the link."
                )
                yield Instruction(corpus.display_path(rule.path), "cases", problem)
            elif name not in corpus.rules:
                unknown += 1
                options = list(lists) if unknown <= _MAX_SUGGESTIONS else []
                problem = f"there is no rule {quoted(name)}. {_suggestion(name, options)}"
                yield Instruction(corpus.display_path(case.path), "rule", problem)


def _suggestion(name: str, options: list[str]) -> str:
    nearest = ", ".join(closest(name[:100], options)[:3])
    return f"Remove it here, or name one that exists{f': {nearest}' if nearest else ''}."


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
            deleted[canonical(case)] = Instruction(corpus.display_path(path), "file", problem)
    return deleted


@contextmanager
def _staged_corpus(corpus: Corpus) -> Iterator[Corpus]:
    """Yield a copy without the cases, made from git's index."""
    wanted = [corpus.folder, *file_names(), *existing_files(corpus)]
    scope = [f":(literal){path}" for path in wanted]
    scope.append(f":(literal,exclude){os.path.join(corpus.folder, 'cases')}")
    names = git_output(corpus.root, "ls-files", "-z", "--", *scope).split("\0")[:-1]
    with TemporaryDirectory(prefix="harnez-staged-") as folder:
        top = os.path.realpath(folder)
        git_output(corpus.root, "checkout-index", f"--prefix={top}/", "--", *dict.fromkeys(names))
        yield corpus.copied_to(top)
