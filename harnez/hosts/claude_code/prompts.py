"""Read what the person said in a line of Claude Code's transcript."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from harnez.hosts.base import Prompt
from harnez.hosts.reading import texts_in

if TYPE_CHECKING:
    from harnez.hosts.base import Json

_INTERRUPTION = "[Request interrupted by user"
_REJECTION = "The user doesn't want to proceed with this tool use."
_STOPPED_BY_HOOK = "Operation stopped by hook:"
_REASON_GIVEN = re.compile(r"the user said:\s*", re.IGNORECASE)


def prompts_in(line: "Json") -> Iterator[Prompt]:
    match line:
        case {"isSidechain": True} | {"isMeta": True} | {"isCompactSummary": True}:
            return
        case (
            {"type": "user", "message": {"content": content}}
            | {"attachment": {"type": "queued_command", "prompt": content}}  # Typed mid-turn.
        ):
            for text in (*_rejections(content), *texts_in(content)):
                if text.startswith((_INTERRUPTION, _REJECTION)):
                    reason = "".join(_REASON_GIVEN.split(text, maxsplit=1)[1:])
                    yield Prompt(reason, interrupts=True)
                elif not text.startswith(_STOPPED_BY_HOOK):
                    yield Prompt(text)


def _rejections(content: object) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        match block:
            case {"type": "tool_result", "is_error": True, "content": str(text)}:
                if text.startswith(_REJECTION):
                    yield text
