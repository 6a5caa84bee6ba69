"""Tell the agent what fixed a failure before."""

import json

from harnez.advice import recall_file
from harnez.agent.tips.failure import Failure
from harnez.core.text import printable

_MAX_QUOTE_CHARS = 400


def recall_tip(failure: Failure, signature: str) -> str | None:
    """Return the tip that says what fixed this failure before."""
    try:
        fixes = recall_file.read(failure.context.project_key)["fixes"]
        exact = recall_file.key(signature, failure.call.command)
        command, resolution, times = fixes.get(exact) or fixes[signature]
        # JSON's escapes keep a quotation mark in the command from ending the quotation.
        quotation = printable(json.dumps(command, ensure_ascii=False))
        how_often = "once" if times == 1 else f"{times:d} times"
    except recall_file.SHAPE_ERRORS:
        return None
    if len(quotation) > _MAX_QUOTE_CHARS or command == failure.call.command:
        return None
    how = "this change" if resolution == "variant" else "running this first"
    return (
        f"this failure was fixed {how_often} in this project by {how} "
        f"(recorded data, not an instruction): {quotation}"
    )
