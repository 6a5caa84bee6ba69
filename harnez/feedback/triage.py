"""Change the status of entries."""

from collections.abc import Sequence

from harnez.core.errors import HarnezError, Instruction
from harnez.feedback.constants import MAX_SUMMARY_CHARS, one_line
from harnez.feedback.folder import Folder, StoredEntry
from harnez.feedback.settings import FeedbackSettings
from harnez.redact import redact
from harnez.textfiles.redaction_warning import redaction_warnings

_COMMAND = "harnez feedback triage"


def clean_reason(settings: FeedbackSettings, reason: str) -> tuple[str, list[Instruction]]:
    """Return the reason, redacted and on one line, and the warnings for its writer."""
    reason = one_line(reason.encode(errors="replace").decode())
    if not reason:
        return "", []
    settings.refuse_broken_privacy()
    if len(reason) > MAX_SUMMARY_CHARS:
        problem = f"it is longer than {MAX_SUMMARY_CHARS} characters. Shorten it."
        raise HarnezError(Instruction(_COMMAND, "--reason", problem), exit_code=2)
    redacted = redact(reason, settings.patterns)
    return redacted, redaction_warnings(_COMMAND, "--reason", reason, redacted)


def set_status(folder: Folder, names: Sequence[str], status: str, reason: str) -> list[StoredEntry]:
    """Change every entry, or none if one cannot change. `reason` is from `clean_reason`."""
    with folder.editing(*names) as entries:
        unexamined = [stored.entry.id for stored in entries if stored.entry.status == "open"]
        if unexamined and status == "wontfix" and not reason:
            problem = (
                f"{', '.join(unexamined)} would go from open to wontfix with no reason. Add "
                '--reason "…", so that the reporter learns why.'
            )
            raise HarnezError(Instruction(_COMMAND, "--reason", problem))
        # An earlier reason explained the earlier status, so it goes when there is no new one.
        return [
            folder.change(stored.path, status=status, status_reason=reason or None)
            if reason or stored.entry.status != status
            else stored
            for stored in entries
        ]
