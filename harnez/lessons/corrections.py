"""Tell a correction from other things that a person says, by its English wording."""

import re
from collections.abc import Iterable, Iterator

from harnez.lessons.prompts import Prompt

# What follows this much is pasted material: a log, a file, a specification.
_MAX_READ_CHARS = 600
_CODE = re.compile(r"```.*?(?:```|\Z)|^>.*?$", re.DOTALL | re.MULTILINE)
_START = r"(?:^|[.!?:;,]\s+|\n|\b(?:but|and|so|please)\s+)"
_HARMLESS = re.compile(
    r"\b(?:no (?:problem|worries|rush|thanks|need|idea)|never ?mind|don'?t worry|not sure)\b"
)
_LASTING = re.compile(r"\b(?:from now on|i (?:already )?told you|how many times)\b")
_CORRECTING = re.compile(
    "|".join(
        (
            r"^(?:no+|nope|nah)\s*(?:[,.!:;-]|\u2014|no\b|not\b|use\b|that|the\b|you\b|i\b)",
            r"^(?:wrong|incorrect|wait[,.!]|actually\b|not (?:that|like|there|in|with)\b)",
            rf"{_START}(?:don'?t|do not|never|always|stop|undo|revert)\s+\w",
            r"\b(?:that|this|it)(?:'?s| is| was) not (?:what|how|right|correct|the)\b",
            r"\b(?:that|this|it)(?:'?s| is| was) (?:wrong|incorrect)\b",
            r"\bwrong (?:file|branch|folder|directory|command|one|place|tool|version)\b",
            r"\byou(?:'ve| have| just)? (?:forgot|missed|broke|ignored|skipped|deleted)\b",
            r"\byou (?:keep|didn'?t|did not)\b",
            r"\byou(?: should(?:n'?t| not| have|'ve)| must not|'re not supposed| were supposed)\b",
            r"\bwhy (?:did|are|would|do) you\b",
            r"\bi (?:said|asked (?:you|for)|meant|didn'?t (?:ask|say|want))\b",
            r"\bwe (?:don'?t|do not|never|always|only) (?!have\b|need\b)\w[^.!?\n]*+(?!\?)",
            r"\b(?:use|run)\b[^.?!\n]{1,60}(?:\binstead\b|\brather than\b|, not\b)",
            r"\b(?:next time|in (?:the )?future|going forward|remember to)\b",
        )
    )
)


def corrections(prompts: Iterable[Prompt]) -> Iterator[Prompt]:
    for number, prompt in enumerate(prompts):
        text = _own_words(prompt.text)
        # The first prompt sets the task, and its "don't" corrects nothing yet.
        worded = _LASTING.search(text) or (number and _CORRECTING.search(text))
        if worded or (prompt.interrupts and len(text.split()) > 2):
            yield prompt


def is_worded_as_one(prompt: Prompt) -> bool:
    text = _own_words(prompt.text)
    return bool(_LASTING.search(text) or _CORRECTING.search(text))


def _own_words(prompt: str) -> str:
    text = prompt[:_MAX_READ_CHARS].lower().replace("\u2019", "'")
    return _HARMLESS.sub("", _CODE.sub("", text)).strip()
