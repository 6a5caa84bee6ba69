"""Read a list of arguments, as Python, Go and JSON print one, as the command it is."""

from __future__ import annotations

import re
from bisect import bisect_right

from harnez.redact.shell import Span

_ITEM = (
    r"""'((?:[^'\\\n]|\\.){0,2000}+)'|"((?:[^"\\\n]|\\.){0,2000}+)"|\\"([^"\\\n]{0,2000}+)\\\""""
)
_TYPED = rf"(?:b|\w{{0,10}}Path\()?(?:{_ITEM})(?:\)(?=,))?"
_LIST = rf"[\[(]\s{{0,40}}+(?:{_TYPED}(?:,\s{{0,40}}+\[?| ))++(?:{_TYPED})?"


class ArgumentLists:
    """`commands` has a line for each list in a text."""

    def __init__(self, text: str) -> None:
        self._starts: list[int] = []  # Of each argument, in `commands`.
        self._sources: list[Span] = []  # Of each argument, in the text.
        parts, length = [], 0
        for found in re.finditer(_LIST, text):
            for item in re.compile(_ITEM).finditer(text, *found.span()):
                start, end = item.span(item.lastindex or 0)
                argument = text[start:end]
                if re.fullmatch(r"[\w@%+=:,./!#^*~-]++", argument):
                    offset, word = 0, argument
                elif option := re.match(r"-\w(?=.)", argument):
                    offset, word = 0, option[0] + re.sub(r"\W", "_", argument[2:])
                else:
                    offset, word = 1, "'" + argument.replace("'", "_") + "'"
                self._starts.append(length + offset)
                self._sources.append((start, end))
                parts.append(f"{word} ")
                length += len(word) + 1
            parts.append("\n")
            length += 1
        self.commands = "".join(parts)

    def in_text(self, span: Span) -> Span:
        """Map a span of `commands` to the text, within the argument in which it starts."""
        start, end = span
        number = max(bisect_right(self._starts, start) - 1, 0)
        source_start, source_end = self._sources[number]
        shift = source_start - self._starts[number]
        return min(start + shift, source_end), min(end + shift, source_end)
