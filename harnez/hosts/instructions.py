"""Read the instructions files that hosts load by themselves. Hooks use this."""

import os
from collections.abc import Iterable

from harnez.core.errors import HarnezError
from harnez.core.files import is_inside, read_text
from harnez.hosts.reading import as_object, parse_leniently, texts_in

_MAX_FILES = 200


def folders_down_to(folder: str, root: str) -> list[str]:
    """Return `root`, `folder` and the folders between them."""
    folders = [os.path.realpath(folder)] if is_inside(folder, root) else [root]
    while folders[0] != root and folders[0] != os.path.dirname(folders[0]):
        folders.insert(0, os.path.dirname(folders[0]))
    return folders


def files_named(names: Iterable[str], folder: str, root: str) -> list[str]:
    paths = (os.path.join(top, name) for top in folders_down_to(folder, root) for name in names)
    return [path for path in paths if os.path.isfile(path)]


def markdown_below(folder: str) -> list[str]:
    found = (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names)
    return [path for path in found if path.endswith(".md")]


def texts_of(paths: Iterable[str], imports_within: str | None = None) -> list[str]:
    """Read each file once. With `imports_within`, follow each `@path` that leads in there."""
    return list(_read(paths, imports_within).values())


def context_names(usual: object, settings_files: list[str]) -> list[str]:
    """Return the names in the last `context.fileName` of the settings, or else the `usual` ones."""
    for text in texts_of(settings_files):
        settings = as_object(parse_leniently(text.encode()))
        usual = as_object(settings.get("context")).get("fileName") or usual
    return list(texts_in(usual))


def context_files(names: list[str], home: str, folder: str, root: str) -> list[str]:
    users = texts_of((os.path.join(home, name) for name in names), home)
    return users + texts_of(files_named(names, folder, root), root)


def imports(path: str, target: str, root: str) -> bool:
    """Tell whether a file takes in `target`, which need not exist yet, directly or by another."""
    named = (each for file, text in _read([path], root).items() for each in _imports(text, file))
    return os.path.realpath(target) in map(os.path.realpath, named)


def _read(paths: Iterable[str], imports_within: str | None) -> dict[str, str]:
    waiting = list(paths)
    texts: dict[str, str] = {}
    while waiting and len(texts) < _MAX_FILES:
        path = waiting.pop(0)
        if os.path.realpath(path) in texts:
            continue
        try:
            text = texts[os.path.realpath(path)] = read_text(path, errors="replace")
        except (OSError, HarnezError):
            continue
        if imports_within:
            waiting += [each for each in _imports(text, path) if is_inside(each, imports_within)]
    return texts


def _imports(text: str, path: str) -> list[str]:
    lines = "\n".join(text.split("```")[::2]).splitlines()
    prose = " ".join(part for line in lines for part in line.split("`")[::2])
    names = [word[1:] for word in prose.split() if word[0] == "@" and "\0" not in word]
    return [os.path.join(os.path.dirname(path), os.path.expanduser(n)) for n in names[:_MAX_FILES]]
