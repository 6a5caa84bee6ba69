"""The `[lessons]` section."""

from typing import Annotated

from pydantic import Field

from harnez.config.fields import ProjectPath, Section


class Lessons(Section):
    dir: Annotated[ProjectPath, Field(min_length=1)] = ".harnez/lessons"
    """The folder of cases and rules. The user's config may name one that many projects share."""
    budget: int = Field(default=30_000, ge=0)
    """Bytes that a master agent loads at each start: the doctrine and the master bundle."""
    doctrine: list[ProjectPath] = []
    """Files that master agents load anyway, which count against the budget; `*` is a wildcard."""
    add_block: bool = True
    """Whether `lessons learn` adds a block for the rules to AGENTS.md or its like."""
