"""Make, extend or retire a rule, and write both halves of each link to its cases."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import write_atomically
from harnez.core.text import quoted
from harnez.lessons import bundles
from harnez.lessons.cases import Proposal, accept, proposal_ids
from harnez.lessons.corpus import Case, Corpus, canonical, nearest
from harnez.textfiles.front_matter import FORMAT, quote_conflicts, render_document, update_document
from harnez.textfiles.rule_file import Rule, as_sentence, read_rule

_NAME = re.compile(r"(?!readme$)[a-z0-9][a-z0-9_-]{0,99}")
_PROPOSAL_ID = re.compile(r"[0-9a-z]{12}")


def compact(
    corpus: Corpus,
    name: str,
    case_names: Sequence[str],
    *,
    sentence: str | None = None,
    trigger: str | None = None,
    audience: str | None = None,
    signatures: Sequence[str] = (),
    status: str | None = None,
    proposals: Sequence[Proposal] = (),
) -> tuple[Rule, list[str]]:
    """Write a rule and its links in a locked corpus. Return the rule and the changed paths.

    `proposals` become cases first, and their ids may stand among `case_names`. Nothing is written
    unless every argument is valid, and an interrupted run can be repeated.
    """
    if proposals:
        open_ids = {proposal.id for proposal in proposals}
        _valid_cases(corpus, name, [c for c in case_names if c.lower() not in open_ids], sentence)
        accept(corpus, proposals)
    cases = _valid_cases(corpus, name, case_names, sentence)
    signatures = [*signatures, *(s for case in cases for s in case.signatures)]
    sentence = sentence and as_sentence(sentence)
    if old := corpus.rules.get(name):
        path = old.path
        wanted = {
            "cases": _joined(old.cases, [case.id for case in cases]),
            "signatures": _joined(old.signatures, signatures),
            "audience": audience or old.audience,
            "status": status or old.status,
        }
        changes = {field: value for field, value in wanted.items() if value != getattr(old, field)}
        body = _body(sentence or old.sentence, trigger or old.trigger)
        is_reworded = body != _body(old.sentence, old.trigger)
        if changes or is_reworded:
            update_document(path, changes, body if is_reworded else None)
    else:
        path = corpus.writable("rules", f"{canonical(name)}.md")
        fields = {
            "version": FORMAT,
            "audience": audience or "agent",
            "status": "active",
            # Cut to seconds, it could come before the failure that the rule was written for.
            "since": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cases": [case.id for case in cases],
            **({"signatures": _joined([], signatures)} if signatures else {}),
        }
        write_atomically(path, render_document(fields, _body(sentence, trigger)))
    rule = read_rule(path, corpus.display_path(path))
    written = [path] if rule != old else []
    for case in cases:
        names = _joined(case.rules, [rule.name])
        if names != case.rules:
            update_document(case.path, {"rule": names if len(names) > 1 else names[0]})
            written.append(case.path)
    corpus.forget_files()
    return rule, written


def _valid_cases(
    corpus: Corpus, name: str, case_names: Sequence[str], sentence: str | None
) -> list[Case]:
    """Return the cases, or raise every mistake in the arguments."""
    if invalid := corpus.rules.invalid.get(canonical(name)):
        raise HarnezError(invalid)
    found = [_find_case(corpus, case) for case in case_names]
    problems = [problem for problem in found if isinstance(problem, Instruction)]
    if name not in corpus.rules:
        problems += _new_rule_problems(corpus, name, sentence)
    if problems:
        raise HarnezError(*problems, exit_code=2)
    return list({case.id: case for case in found if isinstance(case, Case)}.values())


def _body(sentence: str | None, trigger: str | None) -> str:
    # A sentence that looks like a heading would be read as the file's title.
    parts = [re.sub(r"^(?=#+ )", r"\\", sentence or ""), trigger]
    return quote_conflicts("\n\n".join(filter(None, parts)))


def _joined(old: list[str], new: Sequence[str]) -> list[str]:
    known = set(map(canonical, old))
    return old + [name for name in dict.fromkeys(new) if canonical(name) not in known]


def _argument_problem(argument: str, problem: str) -> Instruction:
    return Instruction("harnez lessons compact", argument, problem)


def _new_rule_problems(corpus: Corpus, name: str, sentence: str | None) -> list[Instruction]:
    if not _NAME.fullmatch(canonical(name)):
        problem = f'{quoted(name)} cannot name a rule. Use a few words like "run-tests-with-uv".'
        return [_argument_problem("NAME", problem)]
    if sentence:
        return []
    problem = f'there is no rule {quoted(name)} yet. Add --rule "one sentence that says what to do"'
    if similar := nearest(name, (rule.name for rule in corpus.rules)):
        problem += f", or extend one of: {similar}"
    return [_argument_problem("--rule", f"{problem}.")]


def unknown_ids(corpus: Corpus, names: Sequence[str]) -> list[str]:
    """Return the names that are not cases, and that may be ids of proposals."""
    ids = [name for name in names if _PROPOSAL_ID.fullmatch(name.lower())]
    return [name for name in ids if isinstance(_find_case(corpus, name), Instruction)]


def _find_case(corpus: Corpus, name: str) -> Case | Instruction:
    """Find a case by its id, its path, a slug that only it has, or the id of its proposal."""
    top = os.path.join(corpus.folder, "cases")
    key = canonical(os.path.relpath(os.path.realpath(name), top) if os.path.isfile(name) else name)
    known = [*corpus.cases.valid, *corpus.cases.invalid]
    matches = [key] if key in corpus.cases else [k for k in known if k.endswith(f"/{key}")]
    matches = matches or [canonical(c.id) for c in corpus.cases if key in proposal_ids(c)][:1]
    if len(matches) == 1:
        return corpus.cases.invalid.get(matches[0]) or corpus.cases.valid[matches[0]]
    if matches:
        problem = f"{quoted(name)} is ambiguous. Use one of: {', '.join(matches)}."
        return _argument_problem("--case", problem)
    similar = nearest(key, known)
    suggestion = f"The closest: {similar}" if similar else "Write it with `harnez lessons add`"
    return _argument_problem("--case", f"there is no case {quoted(name)}. {suggestion}.")


def retire(corpus: Corpus, name: str) -> list[str]:
    """Retire a rule and build. Return the changed paths. It stays retired if the build fails."""
    if name not in corpus.rules:
        similar = nearest(name, (rule.name for rule in corpus.rules))
        hint = f"The closest: {similar}" if similar else "This project has none"
        problem = f"there is no rule {quoted(name)}. {hint}."
        raise HarnezError(Instruction("harnez lessons retire", "NAME", problem), exit_code=2)
    with corpus.locked():
        _, written = compact(corpus, name, [], status="retired")
        return [*written, *bundles.build(corpus)]
