"""Find the body of a private key, also when one end is cut off or its lines have prefixes."""

from __future__ import annotations

import re
from itertools import pairwise

from harnez.redact.shell import Span

_BREAK = r"(?:\s|\\{1,2}[nr])"
_BASE64 = r"[A-Za-z0-9+/]"
_LONG_LINE = rf"(?:\\[nr])?({_BASE64}{{40,}}+=*)"
# A short line is known by what is beside it: a marker, or the point where the text was cut.
_FIRST_LINE = rf"BEGIN[A-Z0-9 ]{{1,30}}KEY(?: BLOCK)?-----{_BREAK}{{1,40}}({_BASE64}{{8,}}+)"
_CUT_LINE = rf"(?:\A|\[…\]\n)({_BASE64}++)\r?\n{_BASE64}{{40}}"
_NEXT_LINE = rf"{_BREAK}{{1,40}}({_BASE64}++(?:=+|(?=\s*+(?:\Z|\[…\])))|={_BASE64}{{4}})"
_LAST_LINE = (
    rf"(?:\\[nr]|(?<![\w+/=\\]))((?:{_BASE64}|=){{2,}}+)(?:\\{{1,2}}[nr]|\s)[^A-Za-z]{{0,40}}?"
    r"(?:[\w./-]{1,100}[:-]\d{1,6}[:-])?-----END [A-Z0-9 ]{0,30}PRIVATE KEY"
)
_HEREDOC_END = r"[A-Z_]{1,12}"


def find_key_bodies(text: str) -> list[Span]:
    """Call this only for a text that holds a private key's BEGIN or END line."""
    short_lines = (_FIRST_LINE, _CUT_LINE, _LAST_LINE)
    spans = [line.span(1) for pattern in short_lines for line in re.finditer(pattern, text)]
    for line in re.finditer(_LONG_LINE, text):
        if line[1].islower() or line[1].isdigit():  # A hash or a path.
            continue
        spans.append(line.span(1))
        last = re.compile(_NEXT_LINE).match(text, line.end())
        if last and not re.fullmatch(_HEREDOC_END, last[1]):
            spans.append(last.span(1))
    # Lines that follow each other become one span, and so one mask where quoting allows.
    spans.sort()
    gaps = [(end, start) for (_, end), (start, _) in pairwise(spans)]
    return spans + [gap for gap in gaps if re.compile(f"{_BREAK}+").fullmatch(text, *gap)]
