"""Find which of many phrases a text holds."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Collection, Iterable

# A hook reads too few texts for a pattern to pay for its compiling; an import reads many.
TEXTS_BEFORE_PATTERN = 30


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._places = {phrase: at for at, phrase in enumerate(dict.fromkeys(phrases))}
        self._text_count = 0
        self._longest: re.Pattern[str] | None = None
        self._starts: dict[str, list[str]] = {}
        """For each phrase, those that it starts with."""

    def found_in(self, text: str) -> list[str]:
        """Return those that are part of `text`, in the order in which they were given."""
        if self._longest is None:
            self._text_count += 1
            if self._text_count <= TEXTS_BEFORE_PATTERN:
                return [phrase for phrase in self._places if phrase in text]
            import re

            self._starts = {one: [*filter(one.startswith, self._places)] for one in self._places}
            self._longest = re.compile(_longest_of(self._places))
        found: set[str] = set()
        search, at = self._longest.search, 0
        while match := search(text, at):
            found.update(self._starts[match[0]])
            at = match.start() + 1
        return sorted(found, key=self._places.__getitem__)


def _longest_of(phrases: Collection[str]) -> str:
    """Return a pattern in the form of a tree, since `re` tries alternatives one by one."""
    import re

    endings: dict[str, list[str]] = {}
    for phrase in filter(None, phrases):
        endings.setdefault(phrase[0], []).append(phrase[1:])
    branches = [re.escape(first) + _longest_of(rest) for first, rest in endings.items()]
    branches += [""] if "" in phrases else []
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
