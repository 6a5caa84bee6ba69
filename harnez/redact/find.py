"""Apply the built-in rules to a text."""

from __future__ import annotations

import re

from harnez.redact.patterns import PRIVATE_KEY, Rule
from harnez.redact.shell import ShellText, Span, match_end
from harnez.redact.triggers import names_a_secret, triggered_rules
from harnez.redact.values import is_stand_in, read_value

_REST_OF_COMMAND = (
    r"""(?s)(?:(?<=[\s=])(?:'[^']*+'|"(?:[^"\\]++|\\.)*")|\\.|\$\([^()]*+\)|>&|[^\n;|&])*"""
)


def find_secrets(shell: ShellText) -> list[Span]:
    rules = dict.fromkeys(triggered_rules(shell.text))
    spans = [span for rule in rules for span in _apply(rule, shell)]
    if names_a_secret(shell.text):
        from harnez.redact.names import find_named

        spans += find_named(shell)
    return spans


def _apply(rule: Rule, shell: ShellText) -> list[Span]:
    text, pattern = shell.text, re.compile(rule.pattern)
    if rule is PRIVATE_KEY:
        from harnez.redact.private_keys import find_key_bodies

        return find_key_bodies(text) if pattern.search(text) else []
    spans = []
    for at, end in _commands(rule.program, text) if rule.program else [(0, len(text))]:
        while at < end and (found := pattern.search(text, at, end)):
            if "secret" in pattern.groupindex:
                span = found.span("secret")
            else:
                span = read_value(shell, found.end(), found.groupdict().get("quote"))
            if not is_stand_in(shell, span):
                spans.append(span)
            at = max(found.end(), span[1])
    return spans


def _commands(program: str, text: str) -> list[Span]:
    """Return the span of the arguments of each command that runs `program`."""
    starts = re.compile(rf"(?<![\w.-])(?:{program})(?:\.exe)?(?=[ \t])")
    spans, at = [], 0
    while found := starts.search(text, at):
        at = match_end(_REST_OF_COMMAND, text, found.end())
        spans.append((found.end(), at))
    return spans
