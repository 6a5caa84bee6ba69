"""Read the value that follows a name or an option, and tell a secret from a placeholder."""

from __future__ import annotations

import re

from harnez.redact.shell import CLOSING, OPENING, SINGLE_QUOTED, ShellText, Span, match_end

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
    """Drop the punctuation that ends a list or an object, and is no part of its last value."""
    bare = value.rstrip(",}]")
    closers = value[len(bare) :]
    kept = 0  # A bracket that the value itself opened is part of it.
    if "[" in bare:
        kept = closers.find("]") + 1
    if "{" in bare:
        kept = max(kept, closers.rfind("}") + 1)
    return value[: len(bare) + kept]


def is_placeholder(shell: ShellText, span: Span) -> bool:
    """Say whether a value only points to a secret, or marks where one would go."""
    start, end = span
    value = shell.text[start:end]
    if not value or re.fullmatch(_PLACEHOLDER, value) or re.fullmatch(_PATH, value):
        return True
    # Between single quotes, $ecret is more likely a password than a variable.
    literal = shell.roles[start] == SINGLE_QUOTED and shell.roles[start - 1] == OPENING
    variable = _VARIABLE if literal else rf"\$[A-Za-z_]\w*+(?!:\w)|{_VARIABLE}"
    return re.match(_REFERENCE.replace("%s", variable), value) is not None
