"""Put other people's text into a line of Markdown, so that it stays text.

It goes into a code span. A backslash would not do: GitHub still links an escaped `@name`, `#12`
or address.
"""

import re

from harnez.core.text import printable

_TOKEN = re.compile(
    r"(?P<open>\(?)(?:`(?P<code>[^`]+)`|(?P<word>[A-Za-z]+(?:[-'][a-z]+)?))(?P<close>[.,:;)]*)(?!\S)"
    r"|\S+"
)


def code_span(text: str) -> str:
    """Return a code span that shows exactly `text`, whatever backticks it holds."""
    line = printable(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " if line.strip() and {line[0], line[-1]} & {"`", " "} else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def sentence(text: str) -> str:
    """Keep a sentence's plain words and its code spans, and make a code span of all else."""

    def safe(token: re.Match[str]) -> str:
        if token["code"]:
            return f"{token['open']}{code_span(token['code'])}{token['close']}"
        return token[0] if token["word"] else code_span(token[0])

    return " ".join(map(safe, _TOKEN.finditer(printable(text))))
