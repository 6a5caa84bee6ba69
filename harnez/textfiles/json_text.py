"""Add to and remove from JSON text, leaving every other byte, comments included, as it was."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Path = Sequence[str | int]

_STRING = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(_STRING + r'|//[^\n]*|/\*.*?\*/|[{}\[\]:,]|[^\s{}\[\]:,"/]+|\S', re.S)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")


@dataclass
class _Node:
    start: int
    """Where the value starts, or in an object its key."""
    opening: int
    end: int = 0
    key: str | None = None
    items: list["_Node"] = field(default_factory=list)


class JsonText:
    """JSON text that may have comments. Any other fault in it raises `json.JSONDecodeError`."""

    def __init__(self, text: str, *, trailing_commas: bool = False) -> None:
        self._trailing_commas = trailing_commas
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.M)
        self._indent = indented[1] if indented else "  "
        self._set(text)

    def _set(self, text: str) -> None:
        self.text = text
        self._bare = _TOKEN.sub(_blank_if_comment, text)
        self.has_comments = self._bare != text
        strict = _TRAILING_COMMA.sub(r"\1", self._bare) if self._trailing_commas else self._bare
        self.value: Any = json.loads(strict)

    def get(self, path: Path) -> Any:
        """Return the value at `path`, or None."""
        value = self.value
        for step in path:
            if not value:
                return None
            value = value.get(step) if isinstance(value, dict) else value[step]
        return value

    def _find(self, path: Path) -> _Node:
        tokens = _TOKEN.finditer(self._bare)
        node = _parse(next(tokens), tokens)
        for step in path:
            # Of two equal keys the last one counts, as it does for json.loads.
            by_key = {item.key: item for item in node.items}
            node = node.items[step] if isinstance(step, int) else by_key[step]
        return node

    def add(self, path: Path, value: Any, key: str | None = None, *, first: bool = False) -> None:
        """Add `value` to the list at `path`, or under `key` to the object there."""
        node, outer = self._find(path), self._newline + self._indent * len(path)
        inner = outer + self._indent
        item = json.dumps(value, indent=self._indent, ensure_ascii=False).replace("\n", inner)
        item = inner + (item if key is None else f"{json.dumps(key)}: {item}")
        if node.items and not first:
            at, item = node.items[-1].end, f",{item}"
        else:
            at = node.opening + 1
            if node.items:
                item += ","
            elif "\n" not in self.text[node.opening : node.end]:
                item += outer
        self._set(self.text[:at] + item + self.text[at:])

    def remove(self, path: Path) -> None:
        parent, node = self._find(path[:-1]), self._find(path)
        index, text = parent.items.index(node), self.text
        start, end = len(text[: node.start].rstrip()), node.end
        if text[start - 1 : start] != self._bare[start - 1 : start]:
            start = node.start  # The line break before it ends a comment.
        if index:
            comma = self._bare.rindex(",", 0, node.start)
            self._set(text[:comma] + text[comma + 1 : start] + text[end:])
        elif len(parent.items) > 1:
            comma = self._bare.index(",", end)
            self._set(text[:start] + text[end:comma] + text[comma + 1 :])
        else:
            if (comma := self._bare.find(",", end, parent.end)) >= 0:
                text, parent.end = text[:comma] + text[comma + 1 :], parent.end - 1
            is_blank = not (text[parent.opening + 1 : start] + text[end : parent.end - 1]).strip()
            self._set(text[:start] + text[parent.end - 1 if is_blank else end :])


def _blank_if_comment(token: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", token[0]) if token[0].startswith(("//", "/*")) else token[0]


def _parse(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(token.start(), token.start(), token.end())
    while token[0] in "{[" and (inner := next(tokens)):
        node.end = inner.end()
        if inner[0] in "}]":
            break
        if inner[0] == ",":
            continue
        if token[0] == "{":
            next(tokens)
            item = _parse(next(tokens), tokens)
            item.start, item.key = inner.start(), json.loads(inner[0])
        else:
            item = _parse(inner, tokens)
        node.items.append(item)
    return node
