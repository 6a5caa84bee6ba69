"""What describes one kind of secret, and the fragments that the tables' regexes share."""

from __future__ import annotations

ASSIGNS = r"""\\?["']?\]?[ \t]{0,8}(?:=>|[:=])[ \t]{0,8}"""
OPENING_QUOTE = r"""(?P<quote>\\?["'])?"""
SECRET_NAME = r"(?i:password|passwd|passphrase|secret|token|(?:api|access|secret)[_-]?key|[_.]pass)"
PASSWORD_LIKE = (
    r"""(?=[^\s"']{6})(?=[^\s"'A-Za-z]{0,80}+[A-Za-z])(?=[^\s"'\d!#%^]{0,80}+[\d!#%^])"""
    r"""(?![^\s"'/]{0,80}+/|[\w@.-]{1,80}\.[a-z]{2,6}\b|[\w.-]{1,80}+:\d|v?\d++\.\d|\d{4}-\d\d-)"""
)
"""Looks ahead at a word with letters and a digit or symbol that is no path, host or version."""
RANDOM = r"(?<![^\W_])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[^\W_]{12}"
"""Finds a hint of randomness, which is enough under a name such as `key`."""


def lower_case(text: str) -> str:
    """Return `text` in lower case with each position kept, which `str.lower` does not promise."""
    return text.encode("ascii", "replace").decode().lower()


class SecretPattern:
    """One kind of secret.

    The secret is the `secret` group of `regex`. Without such a group it is the value that
    follows the match, up to the quote in the `quote` group if the match opened one.
    A `program` confines the pattern to the commands that it starts.

    `triggers` and `also` each list substrings of the lower-cased text, split by "|". The regex
    is compiled only when one of each list is present. `also` may have several lists, split by "&".

    In `sample`, `<12>` stands for a secret of 12 characters, which the tests fill in.
    """

    __slots__ = ("also", "name", "program", "regex", "sample", "triggers")

    def __init__(
        self, name: str, triggers: str, regex: str, sample: str, also: str = "", program: str = ""
    ) -> None:
        self.name = name
        self.triggers = triggers.split("|")
        self.regex = regex
        self.sample = sample
        self.also = [group.split("|") for group in also.split("&")]
        self.program = program
