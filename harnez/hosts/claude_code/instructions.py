"""Which instructions files Claude Code loads."""

from __future__ import annotations

import os

from harnez.core.files import is_inside
from harnez.hosts.instructions import files_named, folders_down_to, markdown_below, texts_of

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_FIRST_WITH_AGENTS_FILE = [2, 1, 281]


def loaded(home: str, folder: str, root: str) -> list[str]:
    """In a project, it skips an import or a linked rule that leads out of where it started."""
    start = os.environ.get("CLAUDE_PROJECT_DIR") or folder
    start = start if is_inside(start, root) else folder
    users_file = os.path.join(home, "CLAUDE.md")
    own = [path for path in files_named(_OWN_FILES, start, os.sep) if path != users_file]
    names = ("AGENTS.md",) if not own and _reads_agents_file() else _OWN_FILES
    rules = [
        path
        for top in folders_down_to(start, root)
        for path in markdown_below(os.path.join(top, ".claude", "rules"))
        if not os.path.islink(path) or is_inside(path, start)
    ]
    users = [users_file, *markdown_below(os.path.join(home, "rules"))]
    return texts_of([*files_named(names, start, root), *rules], start) + texts_of(users, os.sep)


def _reads_agents_file() -> bool:
    """Its hooks get `AI_AGENT=claude-code_2-1-358_harness`. Elsewhere, take it to be recent."""
    if "CLAUDE_PROJECT_DIR" not in os.environ:
        return True
    version = os.environ.get("AI_AGENT", "").partition("claude-code_")[2].partition("_")[0]
    return [int(part) for part in version.split("-") if part.isdecimal()] >= _FIRST_WITH_AGENTS_FILE
