"""Find secrets in tables: beside a secret's name, or in the column below it."""

import re

from harnez.redact.names import PROSE, SURE, UNSURE, certainty_of
from harnez.redact.patterns import PASSWORD_LIKE, RANDOM
from harnez.redact.shell import ShellText, Span, is_placeholder

_BARS = "|│┃║"
_PADDING = " \t\r`'*"
_CELL = rf"[^{_BARS}]++"
_BORDER = r"[\s+:|=\u2500-\u257f-]{3,}+"
_NAME = r"[A-Za-z_][\w.-]{0,80}+(?: [A-Za-z]{1,12}+){0,2}"
_NAME_THEN_VALUE = r"[ \t]*+([A-Za-z_][\w.-]{0,80}+)(?:[ \t]++| ++\| )(\S++)(?:  .*+|\t.*+|[ \r]*+)"
_TYPE_OR_NAME = (
    r"(?i:(?:var)?char|text|bytea|u?int|float)\w{0,4}(?:\(\d++\))?|[A-Z\d]++(?:_[A-Z\d]++)++"
)


def find_in_tables(shell: ShellText) -> list[Span]:
    text, spans, at = shell.text, [], 0
    columns: dict[int, str] = {}  # The names in the present table's first row, by position.
    border, name_then_value = re.compile(_BORDER), re.compile(_NAME_THEN_VALUE)
    lines = text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        start, at = at, at + len(line) + 1
        if border.fullmatch(line):
            continue
        pair = name_then_value.fullmatch(text, start, at - 1)
        if pair and _is_secret(pair[1], pair[2], allow_word=False):
            spans.append(pair.span(2))
        if set(_BARS).isdisjoint(line):
            columns = {}
            continue
        has_border_below = border.fullmatch(following) is not None
        if columns or has_border_below or line.lstrip().startswith(tuple(_BARS)):
            cells = _cells(text, start, at - 1)
            is_header = has_border_below and not columns
            spans += _secret_cells(text, cells, columns, is_header)
            if is_header:
                columns = {number: text[left:right] for number, (left, right) in enumerate(cells)}
    return [span for span in spans if not is_placeholder(shell, span)]


def _cells(text: str, start: int, end: int) -> list[Span]:
    cells = []
    for cell in re.compile(_CELL).finditer(text, start, end):
        left = cell.end() - len(cell[0].lstrip(_PADDING))
        cells.append((left, left + len(cell[0].strip(_PADDING))))
    return cells


def _secret_cells(
    text: str, cells: list[Span], columns: dict[int, str], is_header: bool
) -> list[Span]:
    found, before = [], ""
    for number, (start, end) in enumerate(cells):
        value = text[start:end]
        allow_word = before.isupper() and "_" in before and not is_header
        if _is_secret(before, value, allow_word) or _is_secret(
            columns.get(number, ""), value, False
        ):
            found.append((start, end))
        before = value
    return found


def _is_secret(name: str, value: str, allow_word: bool) -> bool:
    """Tell whether a cell is a secret. With `allow_word` a plain word is, as by DB_PASSWORD."""
    if len(value) < 4 or " " in value or not value.isascii() or not re.fullmatch(_NAME, name):
        return False
    certainty = certainty_of(name)
    if not certainty or value[0] in "[(" or re.fullmatch(_TYPE_OR_NAME, value):
        return False
    if certainty == UNSURE:
        # A column "Key" holds names, and its neighbour "Value" says nothing.
        return name.lower() != "key" and re.search(RANDOM, value) is not None
    if re.match(PASSWORD_LIKE, value) or re.search(RANDOM, value):
        return True
    return allow_word and certainty == SURE and value.lower() not in PROSE
