"""Which instructions files Copilot CLI loads."""

from __future__ import annotations

import os

from harnez.hosts.instructions import files_named, markdown_below, texts_of

_WITH_IMPORTS = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md")


def loaded(home: str, folder: str, root: str) -> list[str]:
    """It loads other hosts' files too, and files that are the same only once."""
    texts = texts_of(files_named(_WITH_IMPORTS, folder, root), root)
    texts += texts_of(files_named(["GEMINI.md"], folder, root))
    texts += texts_of([os.path.join(home, "copilot-instructions.md")])
    return [*dict.fromkeys(texts), *texts_of(markdown_below(os.path.join(root, ".claude/rules")))]
