"""Apply the built-in patterns to a text."""

from __future__ import annotations

import re

from harnez.redact.patterns import ACCOUNT_COMMAND, PRIVATE_KEY, SecretPattern
from harnez.redact.shell import ShellText, Span, match_end
from harnez.redact.triggers import (
    has_secret_name,
    lists_as_commands,
    may_write_password,
    secret_name_ends,
    triggered_patterns,
)
from harnez.redact.values import is_placeholder, read_value

_REST_OF_COMMAND = (
    r"""(?s)(?:(?<=[\s=])(?:'[^']*+'|"(?:[^"\\]++|\\.)*")|\\.|\$\([^()]*+\)|>&|[^\n;|&])*"""
)


def find_secrets(shell: ShellText) -> list[Span]:
    spans = _find_in_text(shell)
    if lists_as_commands(shell.text):
        from harnez.redact.argument_lists import ArgumentLists

        lists = ArgumentLists(shell.text)
        spans += map(lists.in_text, _find_by_patterns(ShellText(lists.commands)))
    return spans


def _find_by_patterns(shell: ShellText) -> list[Span]:
    patterns = dict.fromkeys(triggered_patterns(shell.text))
    return [span for pattern in patterns for span in _find_matches(pattern, shell)]


def _find_in_text(shell: ShellText) -> list[Span]:
    spans = _find_by_patterns(shell)
    if has_secret_name(shell.text):
        from harnez.redact.names import find_named
        from harnez.redact.tables import find_in_tables

        spans += find_named(shell) + find_in_tables(shell)
    if may_write_password(shell.text):
        from harnez.redact.password_files import find_password_files

        spans += find_password_files(shell)
    if name_ends := secret_name_ends(shell.text):
        from harnez.redact.nearby import find_nearby

        spans += find_nearby(shell, name_ends)
    return spans


def _find_matches(pattern: SecretPattern, shell: ShellText) -> list[Span]:
    text, regex = shell.text, re.compile(pattern.regex)
    if pattern is PRIVATE_KEY:
        from harnez.redact.private_keys import find_key_bodies

        return find_key_bodies(text) if regex.search(text) else []
    if pattern is ACCOUNT_COMMAND:
        from harnez.redact.account_commands import find_arguments

        return find_arguments(shell, regex)
    spans = []
    regions = _argument_spans(pattern.program, text) if pattern.program else [(0, len(text))]
    for at, end in regions:
        while at < end and (found := regex.search(text, at, end)):
            if "secret" in regex.groupindex:
                span = found.span("secret")
            else:
                span = read_value(shell, found.end(), found.groupdict().get("quote"))
            if not is_placeholder(shell, span):
                spans.append(span)
            at = max(found.end(), span[1])
    return spans


def _argument_spans(program: str, text: str) -> list[Span]:
    """Return the span of the arguments of each command that runs `program`."""
    starts = re.compile(rf"(?<![\w.-])(?:{program})(?:\.exe)?(?=[ \t])")
    spans, at = [], 0
    while found := starts.search(text, at):
        at = match_end(_REST_OF_COMMAND, text, found.end())
        spans.append((found.end(), at))
    return spans
