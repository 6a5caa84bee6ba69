"""Find the corpus, and read its cases and rules."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from harnez.calls.context import ProjectContext
from harnez.config.load import load_config
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_gits_own, is_inside
from harnez.core.project import Project, find_project
from harnez.core.text import closest, quoted
from harnez.textfiles.documents import locked
from harnez.textfiles.front_matter import Page
from harnez.textfiles.git import git, nearest_folder
from harnez.textfiles.lessons_folder import is_page, lessons_folder
from harnez.textfiles.rule_file import Rule, read_rule, read_signatures

T = TypeVar("T")


@dataclass(frozen=True)
class Case:
    id: str
    path: str
    has_front_matter: bool
    rules: list[str]
    signatures: list[str]
    key: str
    """The id of the proposal that it came from, so that no sweep proposes it again."""


def canonical(name: str) -> str:
    """Reduce a case's id or a rule's name, however it is written, to what identifies it."""
    plain = name.strip().replace("\\", "/").lower().removesuffix(".md")
    return plain.removeprefix("cases/").removeprefix("rules/")


def nearest(name: str, options: Iterable[str]) -> str:
    """List the three options that are most like a mistaken name."""
    return ", ".join(closest(name[:100], options)[:3])


@dataclass
class FileSet(Generic[T]):
    """The files of one kind, by canonical name."""

    valid: dict[str, T] = field(default_factory=dict)
    invalid: dict[str, Instruction] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return canonical(name) in self.valid or canonical(name) in self.invalid

    def __iter__(self) -> Iterator[T]:
        return iter(self.valid.values())

    def get(self, name: str) -> T | None:
        return self.valid.get(canonical(name))


class Corpus:
    """The lessons folder. Its files are read when first needed, and again after `forget_files`."""

    def __init__(self, project: Project) -> None:
        loaded = load_config(project)
        # With a setting ignored, lessons would go to the wrong folder or under the wrong ceiling.
        if problems := loaded.problems_of("lessons"):
            raise HarnezError(*problems)
        self.project = project
        self.root = project.root
        self.settings = loaded.config.lessons
        self._sources = loaded.sources
        folder = lessons_folder(project.root, self.settings.dir, loaded.sources.get("lessons.dir"))
        if not folder:
            problem = (
                "a symlink leads it out of the project. Remove the link, and name the shared "
                "folder as lessons.dir in your user config."
            )
            raise HarnezError(Instruction(self.settings.dir, "lessons.dir", problem))
        self.folder = folder
        self.is_shared = not is_inside(folder, project.root)

    @cached_property
    def context(self) -> ProjectContext:
        return ProjectContext(self.project.root)

    @cached_property
    def project_key(self) -> str | None:
        """Return the id or mapped name of the project that it is about, or None if it is shared."""
        return None if self.is_shared else self.context.project_key

    @cached_property
    def is_the_projects(self) -> bool:
        """Tell whether it is the whole project's corpus: not shared, and not a subfolder's."""
        at_root = load_config(find_project(self.project.root)).config.lessons
        return not self.is_shared and at_root.dir == self.settings.dir

    @cached_property
    def is_committed_with_project(self) -> bool:
        """Tell whether a commit of the project includes it, by git's settings."""
        if self.is_shared:
            return False
        repository = find_project(nearest_folder(self.folder))
        if repository.git_dir != self.project.git_dir:
            return False
        rule = os.path.join(self.folder, "rules", "any.md")
        return git(self.project.root, "check-ignore", "--quiet", "--", rule).returncode != 0

    def copied_to(self, root: str) -> "Corpus":
        """Return the corpus in a copy of the project's files, with this one's settings."""
        other = copy(self)
        other.root = root
        other.folder = os.path.normpath(os.path.join(root, os.path.relpath(self.folder, self.root)))
        other.forget_files()
        return other

    def source(self, key: str) -> str:
        """Name the file that sets `lessons.<key>`."""
        return self._sources.get(f"lessons.{key}", "harnez")

    def display_path(self, path: str) -> str:
        return path.removeprefix(f"{self.root}/")

    def problem(self, path: str, field: str, text: str, source: str = "harnez") -> Instruction:
        return Instruction(self.display_path(path), field, text, source)

    def folder_problems(self) -> list[Instruction]:
        """Report a folder that does not exist, which may be a typo in the config."""
        if os.path.isdir(self.folder):
            return []
        problem = "there is no such folder. Run `harnez lessons add`, or correct the path."
        return [self.problem(self.folder, "lessons.dir", problem, self.source("dir"))]

    def writable(self, *parts: str) -> str:
        """Return a path in the corpus. A cloned repository's symlinks must not redirect a write."""
        path = os.path.join(self.folder, *parts)
        if not is_inside(path, self.folder):
            problem = (
                "a symlink leads it out of the lessons folder. Replace the link with the file "
                "itself."
            )
        elif is_gits_own(path, self.folder if self.is_shared else self.root):
            problem = (
                "this leads into git's own folder. Keep the lessons among the project's files."
            )
        else:
            return path
        raise HarnezError(self.problem(path, "file", problem))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, and read afresh, so that no one's change is overwritten."""
        os.makedirs(self.writable(), exist_ok=True)
        with locked(self.folder):
            self.forget_files()
            yield

    def forget_files(self) -> None:
        for name in ("cases", "rules"):
            vars(self).pop(name, None)

    @cached_property
    def cases(self) -> FileSet[Case]:
        return self._read_files("cases", _read_case)

    @cached_property
    def rules(self) -> FileSet[Rule]:
        return self._read_files("rules", _read_rule)

    def _read_files(self, kind: str, read: Callable[[str, str, str], T]) -> FileSet[T]:
        files: FileSet[T] = FileSet()
        top = self.writable(kind)
        for path in sorted(_pages(top)):
            name, where = path[len(top) + 1 : -3], self.display_path(path)
            key = canonical(name)
            try:
                if os.path.islink(path):
                    self.writable(path)
                if name in files:
                    problem = f"another file is also {quoted(key)}, but for letter case. Rename it."
                    raise HarnezError(Instruction(where, "file", problem))
                files.valid[key] = read(name, path, where)
            except HarnezError as error:
                files.invalid[key] = error.instructions[0]
        return files


def _pages(top: str) -> Iterator[str]:
    def raise_unless_missing(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for folder, _, names in os.walk(top, onerror=raise_unless_missing):
        yield from (f"{folder}/{name}" for name in names if is_page(name))


def _read_case(name: str, path: str, where: str) -> Case:
    page = Page(path, where)
    signatures = read_signatures(page)
    return Case(
        name, path, page.has_front_matter, page.names("rule"), signatures, page.text("proposal")
    )


def _read_rule(name: str, path: str, where: str) -> Rule:
    if "/" in name:
        problem = "rules have no subfolders. Move it into rules/."
        raise HarnezError(Instruction(where, "file", problem))
    return read_rule(path, where)
