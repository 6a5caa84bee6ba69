"""A project's files, on disk, as staged or as last committed. Paths start at its root."""

import os
import shlex
from collections.abc import Iterator
from functools import cached_property

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import MAX_TEXT_FILE_BYTES, decode_text, is_inside, read_text
from harnez.core.project import Project
from harnez.textfiles.git import git_names, git_output, git_paths

_SKIPPED_FOLDERS = {"node_modules", ".ipynb_checkpoints", ".git"}


class Tree:
    """The files on disk, without those that git ignores."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.root = project.root

    @cached_property
    def paths(self) -> list[str]:
        if not self.project.git_dir:
            return sorted(self._walk())
        listed = git_paths(self.root, "ls-files", "--cached", "--others", "--exclude-standard")
        return sorted(path for path in listed if self.has(path))

    def _walk(self) -> Iterator[str]:
        for folder, folders, names in os.walk(self.root):
            if "pyvenv.cfg" in names and folder != self.root:
                folders.clear()
                continue
            folders[:] = set(folders) - _SKIPPED_FOLDERS
            yield from (os.path.relpath(os.path.join(folder, name), self.root) for name in names)

    @cached_property
    def staged(self) -> set[str]:
        """Return the paths that the next commit adds, changes or deletes."""
        if not self.project.git_dir:
            return set()
        return set(git_paths(self.root, "diff", "--cached", "--name-only", "--no-renames"))

    def has(self, path: str) -> bool:
        return os.path.isfile(os.path.join(self.root, path))

    def shell_path(self, path: str) -> str:
        """Write a path for a command that will be run in the working folder."""
        relative = os.path.relpath(os.path.join(self.root, path))
        return shlex.quote(f"./{relative}" if relative.startswith("-") else relative)

    @cached_property
    def _listed(self) -> set[str]:
        return set(self.paths)

    def ignores(self, path: str) -> bool:
        return bool(
            self.project.git_dir
            and path not in self._listed
            and git_output(self.root, "check-ignore", "--", f"./{path}", ok_codes=(0, 1, 128))
        )

    def read(self, path: str, limit: int = MAX_TEXT_FILE_BYTES) -> str:
        """Return a file's text, or raise an error that names it as `path`."""
        full = os.path.join(self.root, path)
        try:
            if is_inside(full, self.root):
                return read_text(full, limit)
            problem = (
                "this leads out of the project. Put the file itself inside the project, since a "
                "cloned repository may only name its own files."
            )
        except FileNotFoundError:
            problem = "there is no such file. Create it, or correct the path that names it."
        except OSError as error:
            problem = f"it cannot be read ({error.strerror}). Put a readable text file there."
        except ValueError:
            problem = "this is not a file name. Correct the path."
        except HarnezError as error:
            problem = error.instructions[0].text
        raise HarnezError(Instruction(path, "file", problem))


class Index(Tree):
    """The files as the next commit will have them."""

    def __init__(self, project: Project) -> None:
        if not project.git_dir:
            problem = "this folder is not in a git checkout, so nothing is staged. Leave it out."
            raise HarnezError(Instruction("harnez check", "--staged", problem), exit_code=2)
        super().__init__(project)

    @cached_property
    def paths(self) -> list[str]:
        return git_paths(self.root, "ls-files", "--cached")

    @cached_property
    def unstaged(self) -> set[str]:
        """Return the paths that differ on disk."""
        return set(git_paths(self.root, "diff", "--name-only", "--no-renames"))

    def has(self, path: str) -> bool:
        return path in self._listed

    def read(self, path: str, limit: int = MAX_TEXT_FILE_BYTES) -> str:
        full = os.path.join(self.root, path)
        # The disk is much quicker than a process for each file, and mostly holds the same.
        same = path not in self.unstaged and os.path.exists(full)
        if same or not self.has(path) or os.path.islink(full):
            return super().read(path, limit)
        return _read_from_git(self.root, ":0", path, limit)


class LastCommit(Tree):
    """The files at HEAD; none outside git, or before the first commit."""

    @cached_property
    def paths(self) -> list[str]:
        return git_names(self.root, "ls-tree", "-r", "--name-only", "HEAD")

    def has(self, path: str) -> bool:
        return path in self._listed

    def read(self, path: str, limit: int = MAX_TEXT_FILE_BYTES) -> str:
        return _read_from_git(self.root, "HEAD", path, limit)


def _read_from_git(root: str, revision: str, path: str, limit: int) -> str:
    name = f"{revision}:{path}"
    if int(git_output(root, "cat-file", "-s", name)) > limit:
        problem = f"git's copy of the file is larger than {limit:,} bytes. Shorten it."
        raise HarnezError(Instruction(path, "file", problem))
    return decode_text(os.fsencode(git_output(root, "cat-file", "--filters", name)), path)
