"""Find the line of each key and list item in TOML text. No TOML library for Python reports it."""

import re
import tomllib
from collections import deque
from typing import NamedTuple

from harnez.checks.data import FieldPath

_TOKEN = re.compile(
    r"""
      "{3} (?: \\. | [^\\] )*? "{3,5} | '{3} .*? '{3,5}
    | " (?: \\. | [^"\\] )* " | ' [^']* '
    | \# [^\n]*
    | \d{4}-\d\d-\d\d [ ] \d [^\s,\]}\#]*    # The only bare value with a space in it.
    | [\[\]{}=,\n] | [^\s\[\]{}=,\#"']+
    """,
    re.VERBOSE | re.DOTALL,
)


class _Token(NamedTuple):
    text: str
    line: int


def toml_line_numbers(text: str) -> dict[FieldPath, int]:
    """Return the line of each field in a text that is valid TOML."""
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        self._tokens: deque[_Token] = deque()
        self._lines: dict[FieldPath, int] = {}
        self._last_index: dict[FieldPath, int] = {}  # Of each `[[array of tables]]`.
        line = 1
        for token in _TOKEN.findall(text):
            if not token.startswith(("#", "\n", ",")):
                self._tokens.append(_Token(token, line))
            line += token.count("\n")

    def read(self) -> dict[FieldPath, int]:
        table: FieldPath = ()
        while self._tokens:
            if self._tokens[0].text == "[":
                table = self._header()
            else:
                self._pair(table)
        return self._lines

    def _skip(self, text: str) -> bool:
        found = self._tokens[0].text == text
        if found:
            self._tokens.popleft()
        return found

    def _key(self, end: str) -> list[str]:
        source = ""
        while not self._skip(end):
            source += self._tokens.popleft().text
        names, value = [], tomllib.loads(f"{source} = 0")
        while isinstance(value, dict):
            name, value = value.popitem()
            names.append(name)
        return names

    def _enter(self, path: FieldPath, name: str | int, line: int) -> FieldPath:
        self._lines.setdefault((*path, name), line)
        return (*path, name)

    def _header(self) -> FieldPath:
        line = self._tokens.popleft().line
        is_array = self._skip("[")
        path: FieldPath = ()
        for name in self._key("]"):
            if path in self._last_index:
                path = (*path, self._last_index[path])
            path = self._enter(path, name, line)
        if not is_array:
            return path
        self._skip("]")
        self._last_index[path] = self._last_index.get(path, -1) + 1
        return self._enter(path, self._last_index[path], line)

    def _pair(self, path: FieldPath) -> None:
        line = self._tokens[0].line
        for name in self._key("="):
            path = self._enter(path, name, line)
        self._value(path)

    def _value(self, path: FieldPath) -> None:
        first = self._tokens.popleft().text
        if first == "{":
            while not self._skip("}"):
                self._pair(path)
        elif first == "[":
            index = 0
            while not self._skip("]"):
                self._value(self._enter(path, index, self._tokens[0].line))
                index += 1
