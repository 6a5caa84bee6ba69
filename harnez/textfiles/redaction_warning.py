"""Tell a writer that redaction changed the text of their entry, case or rule."""

from itertools import zip_longest

from harnez.core.errors import Instruction

_CONTEXT_CHARS = 40


def redaction_warnings(where: str, field: str, written: str, redacted: str) -> list[Instruction]:
    """Return one warning if the texts differ. It quotes only the redacted one."""
    if written == redacted:
        return []
    first_change = next(at for at, (a, b) in enumerate(zip_longest(written, redacted)) if a != b)
    excerpt = redacted[max(0, first_change - _CONTEXT_CHARS) : first_change + _CONTEXT_CHARS]
    problem = (
        f'what looked like a secret was redacted, first in "{" ".join(excerpt.split())}". If it '
        "was not a secret, say it in other words."
    )
    return [Instruction(where, field, problem)]
