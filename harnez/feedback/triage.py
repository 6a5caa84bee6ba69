"""Change the status of entries."""

from collections.abc import Sequence

from harnez.core.errors import HarnezError, Instruction
from harnez.feedback.folder import Folder, StoredEntry


def set_status(
    folder: Folder, names: Sequence[str], status: str, reason: str | None
) -> list[StoredEntry]:
    """Change every entry, or none if one of them cannot change. `reason` is redacted."""
    with folder.editing(*names) as entries:
        unexamined = [stored.entry.id for stored in entries if stored.entry.status == "open"]
        if unexamined and status == "wontfix" and not reason:
            problem = (
                f"{', '.join(unexamined)} would go from open to wontfix with no reason. Add "
                '--reason "…", so that the reporter learns why.'
            )
            raise HarnezError(Instruction("harnez feedback triage", "--reason", problem))
        # An earlier reason explained the earlier status, so it goes when there is no new one.
        return [
            folder.change(stored.path, status=status, status_reason=reason)
            if reason or stored.entry.status != status
            else stored
            for stored in entries
        ]
