"""Name a failure, so that the same fault groups across sessions and different ones stay apart.

People commit signature ids in rule files, and a fresh store has to know them too. So a released
version of the rules is never edited: a better one goes beside it, and a failure answers to the id
that each version gives it.
"""

from collections.abc import Callable

from harnez.failures.signatures import v1, v2
from harnez.failures.signatures.base import FailedCall, Signature

__all__ = [
    "FailedCall",
    "Signature",
    "former_ids",
    "is_denial",
    "is_vague",
    "sign",
    "signature_ids",
]

VERSIONS: list[Callable[[FailedCall], Signature]] = [v1.sign, v2.sign]
"""The oldest first."""
_DENIALS = ("operation not permitted", "read-only file system", "sandbox: denied")


def sign(call: FailedCall) -> Signature:
    return VERSIONS[-1](call)


def former_ids(call: FailedCall, present: Signature) -> list[str]:
    """Return the other ids that earlier versions gave, the latest first."""
    ids = (version(call).id for version in reversed(VERSIONS[:-1]))
    return [each for each in dict.fromkeys(ids) if each != present.id]


def signature_ids(call: FailedCall) -> list[str]:
    """Return every id that a failure answers to, the present one first."""
    present = sign(call)
    return [present.id, *former_ids(call, present)]


def is_vague(signature_text: str) -> bool:
    """Tell whether a signature says only that something failed, as unrelated failures do."""
    ending = signature_text.rpartition(": ")[2]
    return ending == "failed" or ending.removeprefix("exit ").lstrip("-").isdecimal()


def is_denial(text: str) -> bool:
    """Tell whether an error or a signature is worded as a sandbox's refusals are."""
    return any(phrase in text.lower() for phrase in _DENIALS)
