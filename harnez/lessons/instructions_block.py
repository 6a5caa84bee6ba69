"""Keep the master rules in a marked block of the project's instructions file, such as AGENTS.md.

The markers are the only state: a build fills each block that exists, and adds none unasked.
"""

import os
from collections.abc import Sequence

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_gits_own, is_inside, read_bytes, read_text
from harnez.core.text import quoted
from harnez.hosts import adapters
from harnez.lessons.corpus import Corpus
from harnez.textfiles.blocks import Markers, read_block, with_block, without_block
from harnez.textfiles.git import git

MARKERS = Markers("<!-- harnez:lessons:begin -->", "<!-- harnez:lessons:end -->", markdown=True)
COMMON_FILE = "AGENTS.md"

_NOTE = "\n<!-- Written by `harnez lessons build`; edit the rules instead. -->\n\n"


def file_names() -> list[str]:
    own = (host.install.instructions_file for host in adapters())
    return list(dict.fromkeys([COMMON_FILE, *filter(None, own)]))


def _real_path(corpus: Corpus, name: str) -> str | None:
    path = os.path.realpath(os.path.join(corpus.root, name))
    return path if is_inside(path, corpus.root) and not is_gits_own(path, corpus.root) else None


def existing_files(corpus: Corpus) -> dict[str, bytes]:
    """Return each instructions file of the project by its real path, the likeliest first."""
    found = {}
    for path in filter(None, (_real_path(corpus, name) for name in file_names())):
        try:
            found[path] = read_bytes(path)
        except (OSError, HarnezError):
            continue  # No host could load it either.
    return found


def files_with_block(corpus: Corpus) -> dict[str, bytes]:
    """Return the content of each instructions file that has a block.

    Raises a `HarnezError` for broken markers.
    """
    files = existing_files(corpus) if corpus.is_the_projects else {}
    return {
        path: data
        for path, data in files.items()
        if read_block(data, MARKERS, corpus.display_path(path)) is not None
    }


def default_files(corpus: Corpus) -> list[str]:
    """Choose one file for a first block, since a host may load them all. Copies stay copies."""
    files = {
        path: data for path, data in existing_files(corpus).items() if not is_ignored(corpus, path)
    }
    if files:
        first, *others = files
        copies = (path for path in others if files[path] == files[first])
        return [first, *(path for path in copies if not _is_loaded_twice(corpus, path))]
    path = os.path.join(corpus.root, COMMON_FILE)
    return [] if os.path.lexists(path) or is_ignored(corpus, path) else [path]


def _is_loaded_twice(corpus: Corpus, copy: str) -> bool:
    """Tell whether the host whose file this is loads the original as well."""
    return any(
        host.install.loaded_instructions(corpus.root, corpus.root).count(
            read_text(copy, errors="replace")
        )
        > 1
        for host in adapters()
        if host.install.instructions_file
        and _real_path(corpus, host.install.instructions_file) == copy
    )


def chosen_file(corpus: Corpus, name: str) -> str:
    """Return the path of the file that `build --into` names."""
    known = {each.lower(): each for each in file_names()}
    key = os.path.normpath(name).lower()
    if key not in known:
        problem = f"no host loads {quoted(name)}. Use one of: {', '.join(known.values())}."
    elif not corpus.is_the_projects or not corpus.is_committed_with_project:
        problem = (
            "these rules are not the whole project's, or are not committed with it, so another "
            "clone could not keep the block up to date. Leave it out: the hook gives them."
        )
    elif path := _real_path(corpus, known[key]):
        return path
    else:
        problem = f"a symlink leads {quoted(name)} out of the project. Name another file."
    raise HarnezError(Instruction("harnez lessons build", "--into", problem), exit_code=2)


def is_ignored(corpus: Corpus, path: str) -> bool:
    return git(corpus.root, "check-ignore", "--quiet", "--", path).returncode == 0


def outdated_files(corpus: Corpus, entries: str, more: Sequence[str] = ()) -> dict[str, bytes]:
    """Return the content that belongs in each file with a block, and in `more`, if it differs."""
    files = files_with_block(corpus)
    files |= {path: read_bytes(path) if os.path.exists(path) else b"" for path in more}
    text = _NOTE + (f"## Lessons\n\n{entries}\n" if entries else "")
    wanted = {
        path: with_block(data, MARKERS, text, corpus.display_path(path))
        for path, data in files.items()
    }
    return {path: data for path, data in wanted.items() if data != files[path]}


def size_without_block(path: str) -> int:
    try:
        return len(without_block(read_bytes(path), MARKERS, path))
    except (OSError, HarnezError):
        return os.path.getsize(path)
