"""Read values in a text as a shell would, and replace them without changing how the rest is read.

The text may be a command or a program's output; nothing says which. Taking output for shell does
little harm: at worst the quotes and operators inside a secret are left standing.
"""

import re
from functools import cached_property

Span = tuple[int, int]

# What a character is to the shell. From SYNTAX on, it is never replaced.
PLAIN, SINGLE_QUOTED, ESCAPED, SYNTAX, OPENING, CLOSING = range(6)

_UNQUOTED = r"""(?s)\\.|\$?'|"|\$[({]|<<<|[\n;&|<>()`}]|(?<!\S)#"""
_DOUBLE_QUOTED = r"""(?s)\\.|\$[({]|["`]"""
_HEREDOC = r"""<<-?[ \t]*+["'\\]?([\w-]++)"""

NEXT_PAIR = r"[,;&][\w.-]{1,80}+="
_BARE = (
    rf"""(?:(?!{NEXT_PAIR}|\$\()[^\s;&|<>()"'`\\]|\\[^\n"'nr]"""
    r"|\\[nr](?![\w-]{0,80}+[=:]|[\"']))*"
)
_INSIDE = {
    "'": r"(?:[^'\n\\]++|\\'(?=\w)|\\)*",
    '"': r'(?:[^"\n\\]++|\\.)*',
    '\\"': r'(?:[^"\n\\]++|\\\\\\"|\\[^"\n])*',
    "\\'": r"(?:[^'\n\\]++|\\[^'\n])*",
}
_VARIABLE = r"\$(?:\{[^{}]*+\}|[A-Z_][A-Z0-9_]*+|\d|env:\w++)|%[A-Z_]++%"
_REFERENCE = r"""["'\\]*+(?:\$\(|`|\$?\{\{|\$\{[\w.]++[^\w.}]|(?:%s|["'\\:/_-]|(?<=\\)n)++$)"""
_PLACEHOLDER = (
    r"(?i)[*.…_-]*+|x{3,}|<[^<>]*+>|\{[\w.]*+\}?|%(?:\(\w++\))?s|\[\]?"
    r"|true|false|yes|no|on|off|null|none|nil|undefined"
)
_PATH = r"(?:~|\.\.?|\$\{?\w++\}?|/[a-z][a-z.]{1,11}|/Users|/Volumes)/[\w./@~-]*+|/tmp|/root|/app"


class ShellText:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _parsed(self) -> tuple[bytearray, list[Span]]:
        return _parse(self.text)

    @property
    def roles(self) -> bytearray:
        """The role of each character, and a last PLAIN for the end of the text."""
        return self._parsed[0]

    @property
    def heredocs(self) -> list[Span]:
        """The body of each heredoc."""
        return self._parsed[1]

    def unquoted(self, start: int, end: int) -> str:
        """Return a part of the text as a program would get it from the shell."""
        roles = self.roles
        return "".join(
            self.text[at]
            for at in range(start, end)
            if roles[at] not in (OPENING, CLOSING) and roles[at + 1] != ESCAPED
        )

    def replace(self, spans: list[Span], stand_in: str) -> str:
        """Put `stand_in` in place of each span, around any quotes and operators in it."""
        if not spans:
            return self.text
        text, parts, done = self.text, [], 0
        for start, end in self._merged(spans, stand_in):
            for piece_start, piece_end in self._literal_pieces(start, end):
                parts += [text[done:piece_start], stand_in]
                done = piece_end
        return "".join([*parts, text[done:]])

    def _merged(self, spans: list[Span], stand_in: str) -> list[Span]:
        """Join spans that touch, and widen those that cut an escape or an earlier replacement."""
        earlier = [found.span() for found in re.finditer(re.escape(stand_in), self.text)]
        merged: list[Span] = []
        for start, end in sorted([*spans, *earlier]):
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
            at = _line_end(text, at)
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
        start, end = at, _line_end(text, at)
        if text[start:end].strip() == word:
            roles[start - 1] = SYNTAX
            return start, end
        at = end + 1
    return len(text), at


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def match_end(pattern: str, text: str, at: int) -> int:
    """Return where `pattern` ends if it matches at `at`, else `at`."""
    found = re.compile(pattern).match(text, at)
    return found.end() if found else at


def read_value(shell: ShellText, at: int, quote: str | None = None) -> Span:
    """Return the span of the value at `at`, less its quotes. `quote` is one already open."""
    text = shell.text
    if quote and not text.startswith(quote, at - 1 - len(quote)):
        return at, match_end(_INSIDE[quote], text, at)
    start, end, after = _read_part(shell, at)
    # One shell word can be made of several parts, as in 'it'\''s.
    while after > at and _word_continues(shell, after):
        at = after
        _, end, after = _read_part(shell, at)
    return start, end


def _word_continues(shell: ShellText, at: int) -> bool:
    following = shell.text[at : at + 2]
    if shell.roles[at] == OPENING:
        return following[1:].strip(" \n,:;)]}") != ""
    return shell.roles[at - 1] == CLOSING and (following[:1].isalnum() or following == "\\'")


def _read_part(shell: ShellText, at: int) -> tuple[int, int, int]:
    """Return the start and end of a bare or quoted part, and the position after its quote."""
    text, roles = shell.text, shell.roles
    if text.startswith("\\''", at):
        return at, at + 2, at + 2
    opening = re.compile(r"""[$bfr]?(\\?["'])""").match(text, at)
    if not opening:
        end = match_end(_BARE, text, at)
        return at, at + len(without_closing_brackets(text[at:end])), end
    start, quote = opening.end(), opening[1]
    following = text[start : start + 1]
    if not following.strip() or (roles[start - 1] == CLOSING and following in ";|&)>,+]$"):
        return at, at, at  # The quote ends a string, as in `grep "token=" file`.
    end = roles.find(CLOSING, start) if roles[start - 1] == OPENING else -1
    if end < 0 or text[end] != quote:
        end = match_end(_INSIDE[quote], text, start)
        if quote[0] == "\\" and not text.startswith(quote, end):  # Only an escaped character.
            end = match_end(_BARE, text, start)
    after = end + len(quote) if text.startswith(quote, end) else end
    return start, end, after


def without_closing_brackets(value: str) -> str:
    """Drop the punctuation that ends a list or an object, and is not part of its last value."""
    bare = value.rstrip(",}]")
    closers = value[len(bare) :]
    kept = 0  # A bracket that the value itself opened is part of it.
    if "[" in bare:
        kept = closers.find("]") + 1
    if "{" in bare:
        kept = max(kept, closers.rfind("}") + 1)
    return value[: len(bare) + kept]


def is_placeholder(shell: ShellText, span: Span) -> bool:
    """Tell whether a value only points to a secret, or marks where one would go."""
    start, end = span
    value = shell.text[start:end]
    if not value or re.fullmatch(_PLACEHOLDER, value) or re.fullmatch(_PATH, value):
        return True
    # Between single quotes, $ecret is more likely a password than a variable.
    literal = shell.roles[start] == SINGLE_QUOTED and shell.roles[start - 1] == OPENING
    variable = _VARIABLE if literal else rf"\$[A-Za-z_]\w*+(?!:\w)|{_VARIABLE}"
    return re.match(_REFERENCE.replace("%s", variable), value) is not None
