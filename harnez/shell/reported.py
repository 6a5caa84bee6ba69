"""Turn what a shell's DEBUG trap noted into one list of exit statuses for each pipeline."""

from __future__ import annotations

from collections.abc import Sequence

from harnez.shell.statuses import Pipeline

Statuses = list[list[int]]


def from_bash(noted: Statuses) -> Statuses | None:
    """bash notes the last pipeline's statuses before each simple command, and once at the end.

    So a pipeline of n commands stands n entries after the one before it. The first two entries are
    from before `eval` and before the first command.
    """
    statuses, at = [], len(noted) - 1
    while at > 1:
        statuses.append(noted[at])
        at -= len(noted[at])
    return statuses[::-1] if at == 1 else None


def from_zsh(noted: Statuses, pipelines: Sequence[Pipeline]) -> Statuses | None:
    """zsh notes only the last pipeline of each `&&` list. None means that this tells too little."""
    statuses: Statuses = []
    earlier: list[Pipeline] = []
    entries = iter(noted)
    for pipeline in pipelines:
        if pipeline.then == "&&":
            earlier.append(pipeline)
            continue
        last = next(entries, None)
        if pipeline.then or pipeline.clause or not last:
            return None
        if earlier and (last[-1] or any(len(p.members) > 1 or p.negated for p in earlier)):
            return None
        statuses += [*([0] for _ in earlier), last]
        earlier = []
    return statuses if next(entries, None) is None else None
