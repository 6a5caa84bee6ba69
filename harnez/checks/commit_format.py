"""Check the subject and the body of one commit message against `[checks.commit]`."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from harnez.checks.mood import wrong_mood
from harnez.checks.reporter import one_of
from harnez.config.checks import Commit
from harnez.core.text import closest, counted, quoted

# Looser than the required form, so that a near miss is told what exactly is wrong.
_SUBJECT = re.compile(
    r"(?P<prefix>\s*(?P<type>[^\s():!]+)\s*+(?:\((?P<scope>[^()]*)\))?\s*+(?P<breaking>!?)\s*:\s*)?"
    r"(?P<summary>.*)"
)
_ARCH_TAG = re.compile(r"\s*arch[-_ ]?tag\s*:\s*(.*)", re.IGNORECASE)


class Finding(NamedTuple):
    field: str
    text: str
    key: str = ""
    """The key of `[checks.commit]` that sets the rule."""


def message_findings(lines: list[str], table: Commit) -> Iterator[Finding]:
    subject = _Subject(lines[0] if lines else "", table)
    yield from subject.findings()
    if lines[1:] and lines[1]:
        text = (
            "line 2 is not empty. Insert a blank line after the subject; without it git reads "
            "both lines as the subject."
        )
        yield Finding("blank-line", text)
    body = "\n".join(lines[1:]).lstrip("\n").split("\n")
    yield from _arch_tag(body, subject.type, table)


class _Subject:
    """The subject line, corrected part by part.

    Each step checks the corrected line, so that following one instruction never causes another.
    """

    def __init__(self, line: str, table: Commit) -> None:
        self.line = unicodedata.normalize("NFC", line)
        self.table = table
        parts = _SUBJECT.match(self.line)
        assert parts is not None
        self.prefix: str = parts["prefix"] or ""
        self.type: str = parts["type"] or ""
        self.scope: str | None = parts["scope"]
        self.breaking: str = parts["breaking"] or ""
        self.summary: str = parts["summary"]

    def findings(self) -> Iterator[Finding]:
        if self.table.types:
            yield from self._punctuation()
            yield from self._type()
        yield from self._scope()
        yield from self._summary()
        yield from self._length()

    def _tidy_prefix(self) -> str:
        scope = f"({self.scope.strip()})" if self.scope and self.scope.strip() else ""
        return f"{self.type}{scope}{self.breaking}: "

    def _punctuation(self) -> Iterator[Finding]:
        tidy = self._tidy_prefix()
        if self.prefix and self.prefix != (tidy if self.summary else tidy.rstrip()):
            text = (
                f"line 1 starts with {quoted(self.prefix)}. Write {quoted(tidy)}; tools read the "
                'form "type(scope): summary" to the letter.'
            )
            yield Finding("prefix", text, "types")

    def _type(self) -> Iterator[Finding]:
        if self.type in self.table.types:
            return
        found = (self.type or self.summary.strip().partition(" ")[0])[:100]
        if self.type:
            wrong = f"line 1 has the unknown type {quoted(self.type)}. Use"
        else:
            wrong = 'line 1 has no type. Start it with "TYPE: ", where TYPE is'
        types, tagged = self.table.types, self.table.arch_tag_types
        if get_close_matches(found.lower(), [name.lower() for name in types]):
            options, self.type = one_of(types, found), closest(found, types)[0]
        else:
            # The intended type is unknown, so say now which types also need a tag.
            types = sorted(types, key=lambda name: name in tagged)
            options, self.type = one_of(types), types[0]
            if tagged and self.type not in tagged:
                need = f'"ArchTag:NAME" on line 1 of the body, where {_tag_choice(self.table)}'
                options += f". With {' or '.join(tagged)}, also put {need}"
        yield Finding("type", f"{wrong} {options}; history is sorted by type.", "types")

    def _scope(self) -> Iterator[Finding]:
        known = self.table.scopes
        if not known or not self.scope:
            return
        for scope in list(dict.fromkeys(map(str.strip, self.scope.split(","))))[:20]:
            if scope not in known:
                text = (
                    f"line 1 has the unknown scope {quoted(scope)}. Leave the scope out or use "
                    f"{one_of(known, scope)}; each part of the project has one name."
                )
                self.scope = self.scope.replace(scope, closest(scope[:100], known)[0], 1)
                yield Finding("scope", text, "scopes")

    def _summary(self) -> Iterator[Finding]:
        if not self.summary.strip():
            text = (
                'line 1 has no summary. Say what the commit does, like "add a retry limit"; a log '
                "shows only this line."
            )
            yield Finding("subject", text)
        elif self.table.imperative and (wrong := wrong_mood(self.summary)):
            text = (
                f"the summary on line 1 starts with {quoted(wrong.word)}. Write "
                f"{quoted(wrong.imperative)}; a subject is an order, saying what the commit does "
                "when applied."
            )
            self.summary = self.summary.replace(wrong.word, wrong.imperative, 1)
            yield Finding("mood", text, "imperative")

    def _length(self) -> Iterator[Finding]:
        limit = self.table.max_subject
        prefix = self._tidy_prefix() if self.table.types or self.scope else self.prefix
        written, corrected = len(self.line), len(prefix + self.summary)
        excess = max(written, corrected) - limit
        if limit and excess > 0:
            grown = f" ({corrected} once corrected)" if corrected > written else ""
            text = (
                f"line 1 has {written} characters{grown} and may have {limit}. Cut "
                f"{counted(excess, 'character')} and move the detail to the body; logs clip long "
                "subjects."
            )
            yield Finding("length", text, "max_subject")


def _tag_choice(table: Commit, found: str = "") -> str:
    known = table.arch_tags
    return f"NAME is {one_of(known, found) if known else 'one word for the kind of change'}"


def _arch_tag(body: list[str], commit_type: str, table: Commit) -> Iterator[Finding]:
    tags = ((n, m[1]) for n, line in enumerate(body, 1) if (m := _ARCH_TAG.match(line)))
    number, name = next(tags, (0, ""))
    needed = commit_type in table.arch_tag_types
    known = table.arch_tags
    if not needed and not (known and number == 1):
        return
    is_known = name in known if known else len(name.split()) == 1
    choice = _tag_choice(table, name)
    fix = quoted(f"ArchTag:{name}", 200) if is_known else f'"ArchTag:NAME", where {choice}'
    if number == 0:
        wrong = (
            f"a {quoted(commit_type)} commit needs a tag on line 1 of the body. After the subject "
            "and a blank line, insert the line"
        )
    elif number > 1:
        wrong = f"the tag is on line {number} of the body. Move it to line 1 of the body, as"
    elif not is_known or body[0] != f"ArchTag:{name}":
        wrong = f"line 1 of the body is {quoted(body[0])}. Replace it with"
    else:
        return
    key = "arch_tags" if known and number and not is_known else "arch_tag_types"
    yield Finding("ArchTag", f"{wrong} {fix}; the tag records why the structure changed.", key)


def passing_message(table: Commit, summaries: Sequence[str]) -> str:
    """Return a message that the check accepts, for a commit that harnez makes itself.

    The first of `summaries` that fits `max_subject` is used, or else the shortest is cut to fit.
    """
    types = sorted(
        table.types or ["chore"],
        key=lambda name: (name in table.arch_tag_types, name != "chore", name != "docs"),
    )
    typed = [f"{name}: {summary}" for summary in summaries for name in types]
    subjects = typed if table.types else [*typed, *summaries]
    limit = table.max_subject or math.inf
    fitting = (subject for subject in subjects if len(subject) <= limit)
    subject = next(fitting, min(subjects, key=len)[: table.max_subject])
    if subject.partition(":")[0] not in table.arch_tag_types:
        return subject
    return f"{subject}\n\nArchTag:{table.arch_tags[0] if table.arch_tags else 'OTHER'}"
