"""Read one rule of the lessons corpus. The failure tip and `harnez lessons` share this."""

import os
import re
from dataclasses import dataclass
from datetime import datetime

from harnez.core.text import quoted
from harnez.textfiles.front_matter import Page

AUDIENCES = ("master", "agent", "all")
SIGNATURE = re.compile(r"[0-9a-z]{12}")
SIGNATURE_HELP = "is no signature. Use the 12-character id that `harnez failures` shows."

_HEADINGS = re.compile(r"\A(?:\s*#+ .*\n)+")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_SENTENCE_ENDS_A_LINE = re.compile(r"(?<=[.!?])[ \t]*\n(?=[A-Z])")


@dataclass(frozen=True)
class Rule:
    name: str
    path: str
    audience: str
    active: bool
    cases: list[str]
    signatures: list[str]
    since: datetime | None
    sentence: str
    trigger: str

    @property
    def reaches_masters(self) -> bool:
        return self.active and self.audience != "agent"


def read_rule(path: str, where: str) -> Rule:
    """Raises a `HarnezError` that names the file as `where`."""
    page = Page(path, where)
    sentence, trigger = _split(page.body)
    if not sentence:
        raise page.error("body", "there is no rule. Write one sentence below the front matter.")
    return Rule(
        name=os.path.basename(path)[:-3],
        path=path,
        audience=page.choice("audience", AUDIENCES, "agent"),
        active=page.choice("status", ("active", "retired"), "active") == "active",
        cases=page.names("cases"),
        signatures=read_signatures(page),
        since=page.timestamp("since"),
        sentence=sentence,
        trigger=trigger,
    )


def read_signatures(page: Page) -> list[str]:
    signatures = [name.lower() for name in page.names("signatures")]
    for signature in signatures:
        if not SIGNATURE.fullmatch(signature):
            raise page.error("signatures", f"{quoted(signature)} {SIGNATURE_HELP}")
    return signatures


def _split(body: str) -> tuple[str, str]:
    """Return the sentence, on one line, and what follows it."""
    text = _HEADINGS.sub("", body).strip()
    gap = _BLANK_LINE.search(text) or _SENTENCE_ENDS_A_LINE.search(text)
    sentence, rest = (text[: gap.start()], text[gap.end() :]) if gap else (text, "")
    return " ".join(sentence.split()), "\n".join(map(str.rstrip, rest.strip().split("\n")))
