"""Find the open entries whose summary is like a new one's."""

import re
from collections.abc import Iterable
from operator import itemgetter

from harnez.feedback.entry import FeedbackEntry
from harnez.feedback.folder import StoredEntry

MAX_SIMILAR = 3
MIN_SIMILARITY = 0.65

# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_DOUBLED_LETTER = re.compile(r"([a-z])\1$")
_STOP_WORDS = """
    a an and are as at be by do does for from has if in is it its of on or s should that the this
    to was when with
"""


def similar_entries(entry: FeedbackEntry, entries: Iterable[StoredEntry]) -> list[StoredEntry]:
    """Return the most alike first. Closed entries are left out."""
    scores = [
        (similarity(entry.summary, stored.entry.summary), stored)
        for stored in entries
        if stored.entry.status in ("open", "acknowledged") and stored.entry.id != entry.id
    ]
    scores.sort(key=itemgetter(0), reverse=True)
    return [stored for score, stored in scores[:MAX_SIMILAR] if score >= MIN_SIMILARITY]


def similarity(one: str, other: str) -> float:
    """Return the share of their words that two texts have in common (Dice's coefficient)."""
    first, second = _stems(one), _stems(other)
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0


def _stems(text: str) -> set[str]:
    words = set(_WORD.findall(text.casefold())).difference(_STOP_WORDS.split())
    return {_DOUBLED_LETTER.sub(r"\1", _ENDING.sub("", word)) for word in words}
