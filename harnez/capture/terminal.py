"""Read text that was meant for a terminal."""

_ESCAPE = r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([A-Z])"


def without_escapes(text: str) -> str:
    """Drop colours, cursor movements, titles and the targets of links."""
    if "\x1b" not in text:
        return text
    import re

    return re.sub(_ESCAPE, "", text)
