"""The script in which the client runs each Bash call, and the snippet that we put into it.

source <snapshot> … && <env files, with our snippet>
: && <housekeeping> && eval '<command>' < /dev/null && pwd -P >| <file>
"""

from __future__ import annotations

from harnez.core.text import shell_quote
from harnez.shell.parse import literal

_BEGIN, _END = "{ : harnez-begin; ", "; : harnez-end; }\n"
_EVAL, _AFTER, _NO_INPUT = " && eval ", " && pwd -P >| ", " < /dev/null"


def snippet(body: str) -> str:
    """Make one line that `ClientScript` can find again."""
    return f"{_BEGIN}{body}{_END}"


class ClientScript:
    """`command` is None when the script has a shape that we do not know."""

    def __init__(self, text: str) -> None:
        self.command: str | None = None
        self._before, self._word, self._after = text, "", ""
        end = text.rfind(_AFTER)
        end -= len(_NO_INPUT) if text.endswith(_NO_INPUT, 0, max(end, 0)) else 0
        start = text.find(_EVAL, max(text.find(_END), 0), max(end, 0))
        # Another hook's text may hold an eval too; only the client's is followed by one word.
        while start >= 0 and self.command is None:
            start += len(_EVAL)
            self.command = _one_word(text[start:end])
            if self.command is not None:
                self._before, self._word, self._after = text[:start], text[start:end], text[end:]
            start = text.find(_EVAL, start, end)
        self.has_snippet = self.command is not None and _END in self._before

    def without_harnez(self, command: str | None) -> str:
        """Return the script as it would be without our hooks, line numbers included."""
        if not self.has_snippet or command is None:
            return self._before + self._word + self._after
        before = self._before
        while (start := before.find(_BEGIN)) >= 0 and (end := before.find(_END, start)) >= 0:
            head, tail = before[:start], before[end + len(_END) :].lstrip("\n")
            # Ours was the only env file, so the client's joint goes too.
            before = head + (tail.removeprefix(": && ") if head.endswith("&& ") else tail)
        word = self._word if command == self.command else shell_quote(command)
        return before + word + self._after


def _one_word(text: str) -> str | None:
    if text.startswith("'") and text.endswith("'") and len(text) > 1:
        pieces = text[1:-1].split("'\"'\"'")
        return None if any("'" in piece for piece in pieces) else "'".join(pieces)
    return literal(text) if text.split() == [text] else None
