"""Mask parts of a text without changing how a shell would read the rest.

The text may be a command or a program's output; nothing says which. Taking output for shell does
little harm: at worst the quotes and operators inside a secret are left standing between masks.
"""

from __future__ import annotations

import re

Span = tuple[int, int]

# What a character is to the shell. From SYNTAX on, it is never masked.
PLAIN, SINGLE_QUOTED, ESCAPED, SYNTAX, OPENING, CLOSING = range(6)

_UNQUOTED = r"""(?s)\\.|\$?'|"|\$[({]|<<<|[\n;&|<>()`}]|(?<!\S)#"""
_DOUBLE_QUOTED = r"""(?s)\\.|\$[({]|["`]"""
_HEREDOC = r"""<<-?[ \t]*+["'\\]?([\w-]++)"""


class ShellText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._roles: bytearray | None = None
        self._heredocs: list[Span] = []

    @property
    def roles(self) -> bytearray:
        """The role of each character, and a last PLAIN for the end of the text."""
        if self._roles is None:
            self._roles, self._heredocs = _parse(self.text)
        return self._roles

    @property
    def heredocs(self) -> list[Span]:
        """The body of each heredoc."""
        if self._roles is None:
            self._roles, self._heredocs = _parse(self.text)
        return self._heredocs

    def unquoted(self, start: int, end: int) -> str:
        """Return a part of the text as a program would get it from the shell."""
        roles = self.roles
        return "".join(
            self.text[at]
            for at in range(start, end)
            if roles[at] not in (OPENING, CLOSING) and roles[at + 1] != ESCAPED
        )

    def mask(self, spans: list[Span], mask: str) -> str:
        """Put `mask` in place of each span, around any quotes and operators in it."""
        if not spans:
            return self.text
        text, parts, done = self.text, [], 0
        for start, end in self._merged(spans, mask):
            for piece_start, piece_end in self._literal_pieces(start, end):
                parts += [text[done:piece_start], mask]
                done = piece_end
        return "".join([*parts, text[done:]])

    def _merged(self, spans: list[Span], mask: str) -> list[Span]:
        """Join spans that touch, and widen those that cut an escape or an earlier mask."""
        masks = [found.span() for found in re.finditer(re.escape(mask), self.text)]
        merged: list[Span] = []
        for start, end in sorted([*spans, *masks]):
            if self.roles[end] == ESCAPED:
                end += 1
            if merged and start <= merged[-1][1]:
                start, last_end = merged.pop()
                end = max(end, last_end)
            merged.append((start, end))
        return merged

    def _literal_pieces(self, start: int, end: int) -> list[Span]:
        pieces = []
        for run in re.compile(rb"[\0-\2]+").finditer(self.roles, start, end):
            literal = self.text[run.start() : run.end()]
            if literal.strip():
                blank = len(literal) - len(literal.lstrip())
                pieces.append((run.start() + blank, run.start() + len(literal.rstrip())))
        return pieces


def _parse(text: str) -> tuple[bytearray, list[Span]]:
    roles = bytearray(len(text) + 1)
    unquoted, double_quoted = re.compile(_UNQUOTED), re.compile(_DOUBLE_QUOTED)
    closers = [""]  # What would end each construct that is open.
    delimiters: list[str] = []  # Of the heredocs that start on the next line.
    heredocs: list[Span] = []
    at = 0
    while found := (double_quoted if closers[-1] == '"' else unquoted).search(text, at):
        start, at, mark = found.start(), found.end(), found[0]
        if mark == "#":
            roles[start] = SYNTAX
            at = line_end(text, at)
        elif mark[0] == "\\" and mark != "\\\n":
            roles[start + 1] = ESCAPED
        elif mark[-1] == "'":
            at = _read_single_quoted(text, roles, start, at)
        elif mark == closers[-1]:
            roles[start] = CLOSING if closers.pop() == '"' else SYNTAX
        elif mark != "}":
            roles[start:at] = bytes([OPENING if mark == '"' else SYNTAX]) * len(mark)
            if mark[-1] in '"({`':
                closers.append({"(": ")", "{": "}"}.get(mark[-1], mark))
            elif mark == "<" and (heredoc := re.compile(_HEREDOC).match(text, start)):
                delimiters.append(heredoc[1])
            elif mark == "\n":
                for word in delimiters:
                    body_end, after = _read_heredoc(text, roles, at, word)
                    heredocs.append((at, body_end))
                    at = after
                delimiters.clear()
    return roles, heredocs


def _read_single_quoted(text: str, roles: bytearray, start: int, at: int) -> int:
    body = r"[^']*+" if at - start == 1 else r"(?s)(?:[^'\\]++|\\.)*"
    end = match_end(body, text, at)
    roles[start:end] = bytes([OPENING] * (at - start)) + bytes([SINGLE_QUOTED]) * (end - at)
    if end < len(text):
        roles[end] = CLOSING
    return end + 1


def _read_heredoc(text: str, roles: bytearray, at: int, word: str) -> tuple[int, int]:
    """Return where the body ends, and where the line of its delimiter does."""
    while at < len(text):
        start, end = at, line_end(text, at)
        if text[start:end].strip() == word:
            roles[start - 1] = SYNTAX
            return start, end
        at = end + 1
    return len(text), at


def line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def match_end(pattern: str, text: str, at: int) -> int:
    """Return where `pattern` ends if it matches at `at`, else `at`."""
    found = re.compile(pattern).match(text, at)
    return found.end() if found else at
