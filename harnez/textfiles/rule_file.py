"""Read one rule of the lessons corpus. The failure tip and `harnez lessons` share this."""

import os
import re
from dataclasses import dataclass, field
from datetime import datetime
from textwrap import indent

from harnez.core.text import quoted
from harnez.textfiles.front_matter import Page
from harnez.textfiles.lessons_folder import SAMPLES_FIELD

AUDIENCES = ("master", "agent", "all")
SIGNATURE = re.compile(r"[0-9a-z]{12}")
SIGNATURE_HELP = "is not a signature. Use the 12-character id that `harnez failures` shows."

_HEADINGS = re.compile(r"\A(?:\s*#+ .*\n)+")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_SENTENCE_ENDS_A_LINE = re.compile(r"(?<=[.!?])[ \t]*\n(?=[A-Z])")
# A line that ends in a colon announces what is below it: fenced code, indented code, or a list.
_ANNOUNCED = re.compile(
    r""":[*_]*\n+(?P<block>
        [ ]{0,3}(?P<fence>`{3,}|~{3,}).*\n(?:.*\n)*?[ ]*(?P=fence)[`~]*$
        | (?:[ ]{4}|\t).*(?:\n+(?:[ ]{4}|\t).*)*
        | [ ]{0,3}(?:[-*+]|\d+[.)])[ ].*(?:\n+(?:[-*+][ ]|\d+[.)][ ]|[ \t]).*)*
    )""",
    re.VERBOSE | re.MULTILINE,
)
_FIRST_COLON = re.compile(r":[*_]*$", re.MULTILINE)


@dataclass(frozen=True)
class Sample:
    """As much of a failed call as its signature needs."""

    signature: str
    """The id among the rule's `signatures` that it stands for."""
    tool: str = "Bash"
    command: str | None = None
    error: list[str] = field(default_factory=list)
    """Its lines."""
    exit_code: int | None = None
    timed_out: bool = False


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
    """One line, and below it the code or the list that the line announces."""
    trigger: str
    samples: list[Sample] = field(default_factory=list)

    @property
    def status(self) -> str:
        return "active" if self.active else "retired"

    @property
    def reaches_masters(self) -> bool:
        return self.active and self.audience != "agent"


def master_entry(rule: Rule) -> str:
    """Return its item in a Markdown list. Only an item's first line starts at the margin."""
    return f"- {indent(rule.sentence, '  ').lstrip()}\n"


def read_rule(path: str, where: str) -> Rule:
    """Read a rule file, or raise a `HarnezError` that names it as `where`."""
    page = Page(path, where)
    sentence, trigger = _split(page.body)
    if not sentence:
        raise page.error("body", "there is no rule. Write one sentence below the front matter.")
    signatures = read_signatures(page)
    return Rule(
        name=os.path.basename(path)[:-3],
        path=path,
        audience=page.choice("audience", AUDIENCES, "agent"),
        active=page.choice("status", ("active", "retired"), "active") == "active",
        cases=page.names("cases"),
        signatures=signatures,
        since=page.timestamp("since"),
        sentence=sentence,
        trigger=trigger,
        # Taking an id off the list is enough to end its cover.
        samples=[s for s in page.records(SAMPLES_FIELD, Sample) if s.signature in signatures],
    )


def read_signatures(page: Page) -> list[str]:
    signatures = [name.lower() for name in page.names("signatures")]
    for signature in signatures:
        if not SIGNATURE.fullmatch(signature):
            raise page.error("signatures", f"{quoted(signature)} {SIGNATURE_HELP}")
    return signatures


def as_sentence(text: str) -> str:
    """Put what someone typed on one line, but for the code or the list that it announces."""
    text = _without_trailing_spaces(text)
    if announced := _announced(text, len(text)):
        line, block, rest = announced
        # Below the block, more words would be read back as the trigger.
        words = [*rest.split(), *line.split()]
        return f"{' '.join(words)}\n\n{block}"
    return " ".join(text.split())


def _split(body: str) -> tuple[str, str]:
    """Return the sentence and what follows it."""
    text = _without_trailing_spaces(_HEADINGS.sub("", body))
    gap = _BLANK_LINE.search(text) or _SENTENCE_ENDS_A_LINE.search(text)
    if announced := _announced(text, gap.start() if gap else len(text)):
        line, block, rest = announced
        return f"{' '.join(line.split())}\n\n{block}", rest.strip()
    sentence, rest = (text[: gap.start()], text[gap.end() :]) if gap else (text, "")
    return " ".join(sentence.split()), rest.strip()


def _announced(text: str, end: int) -> tuple[str, str, str] | None:
    """Split a text into words, the block that they announce before `end`, and the rest."""
    colon = _FIRST_COLON.search(text, 0, end)
    found = colon and _ANNOUNCED.match(text, colon.start())
    return (text[: colon.end()], found["block"], text[found.end() :]) if colon and found else None


def _without_trailing_spaces(text: str) -> str:
    return "\n".join(map(str.rstrip, text.strip().split("\n")))
