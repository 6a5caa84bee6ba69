"""Cut a long command down to what the parser reads quickly.

tree-sitter takes quadratic time on long pipelines and on text that does not parse.
"""

from __future__ import annotations

from harnez.core.hashing import short_hash

MAX_CHARS = 6_000
MAX_SYNTAX_CHARS = 600
# What a hook may parse once, to find a marker anywhere in a long script.
_MAX_WHOLE_CHARS = 32_000
_MAX_WHOLE_SYNTAX_CHARS = 1_000
_SYNTAX = "|&;(){}<`$\n"
_MAX_HEREDOCS = 100
_HEREDOC = r"""<<(?<!<<<)-?[ \t]{0,9}\\?['"]?(\w{1,80})"""


def shorten(text: str) -> tuple[str, bool]:
    """Return the text to parse, and whether it still holds every command."""
    if not _fits(text):
        text = _without_heredoc_bodies(text)
    if _fits(text):
        return text, True
    head = _half(text[: MAX_CHARS // 2])
    tail = _half(text[-MAX_CHARS // 2 :][::-1])[::-1]
    return f"{head} {tail}", False


def can_parse_whole(text: str) -> bool:
    limits = _MAX_WHOLE_CHARS, _MAX_WHOLE_SYNTAX_CHARS
    return _fits(text, *limits) or _fits(_without_heredoc_bodies(text), *limits)


def _fits(text: str, max_chars: int = MAX_CHARS, max_syntax_chars: int = MAX_SYNTAX_CHARS) -> bool:
    if len(text) <= max_syntax_chars:
        return True
    return len(text) <= max_chars and sum(map(text.count, _SYNTAX)) <= max_syntax_chars


def _half(text: str) -> str:
    count = 0
    for at, char in enumerate(text):
        count += char in _SYNTAX
        if count > MAX_SYNTAX_CHARS // 2:
            return text[:at]
    return text


def _without_heredoc_bodies(text: str) -> str:
    """A hash stands in for each body, so that two scripts stay apart."""
    import re

    opening, parts, at = re.compile(_HEREDOC), [], 0
    for _ in range(_MAX_HEREDOCS):
        found = opening.search(text, at)
        body = text.find("\n", found.end()) if found else -1
        if not found or body < 0:
            break
        end = re.compile(rf"\n\t*+{found[1]}(?=\r?\n|\Z)").search(text, body)
        if not end:
            break
        parts += [text[at:body], "\n", short_hash(text[body : end.start()])]
        at = end.start()
    return "".join([*parts, text[at:]])
