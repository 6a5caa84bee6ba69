"""A folder of entry files."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.text import closest, quoted
from harnez.feedback.entry import FeedbackEntry, new_id, validation_problems
from harnez.textfiles.documents import create_document, locked, slugify
from harnez.textfiles.front_matter import (
    MAX_FILE_BYTES,
    parse_document,
    render_document,
    update_document,
)


@dataclass(frozen=True)
class StoredEntry:
    path: Path
    entry: FeedbackEntry


@dataclass
class Listing:
    entries: list[StoredEntry] = field(default_factory=list)
    problems: list[Instruction] = field(default_factory=list)


class Folder:
    """`display_name` is how messages name it."""

    def __init__(self, path: Path, display_name: str) -> None:
        self.path = path
        self.display_name = display_name

    def name(self, path: Path) -> str:
        return os.path.join(self.display_name, path.name)

    def add(self, entry: FeedbackEntry) -> StoredEntry:
        fields = entry.model_dump(mode="json", exclude={"body"}, exclude_none=True)
        slug = slugify(entry.summary, entry.id)
        text = render_document(fields, entry.body)
        return StoredEntry(
            create_document(self.path, entry.id if slug == "readme" else slug, text), entry
        )

    def read(self) -> Listing:
        """Read every entry, the newest first. A bad file is reported and skipped."""
        listing = Listing()
        first: dict[str, Path] = {}
        if not self.path.exists():
            return listing
        for path in sorted(self.path.iterdir()):
            name = path.name.lower()
            if not name.endswith(".md") or name.startswith(".") or name == "readme.md":
                continue
            try:
                entry = self._entry_in(path)
            except HarnezError as error:
                listing.problems += error.instructions
                continue
            if first.setdefault(entry.id, path) != path:
                problem = f"{first[entry.id].name} has this id too. Use a new one: {new_id()}."
                listing.problems.append(Instruction(self.name(path), "id", problem))
            listing.entries.append(StoredEntry(path, entry))
        listing.entries.sort(key=_created_at, reverse=True)
        return listing

    def find(self, name: str) -> StoredEntry:
        """Find an entry by its id or its file's name."""
        return self._find_in(self.read(), name)

    def _find_in(self, listing: Listing, wanted: str) -> StoredEntry:
        name = Path(wanted.strip()).name.lower()
        found = [
            s
            for s in listing.entries
            if name in (s.entry.id, s.path.name.lower(), s.path.stem.lower())
        ]
        if len(found) == 1:
            return found[0]
        if found:
            problem = (
                f"{len(found)} entries have this id. Give each its own, or use the file's name."
            )
        else:
            nearest = ", ".join(closest(name[:80], [s.entry.id for s in listing.entries])[:3])
            hint = f"; the closest: {nearest}" if nearest else ""
            problem = f"no valid entry is named {quoted(wanted)}. See `harnez feedback list`{hint}."
        raise HarnezError(Instruction(self.display_name, "id", problem), *listing.problems)

    @contextmanager
    def editing(self, *names: str) -> Iterator[list[StoredEntry]]:
        """Find entries, and keep other processes from changing any until the block ends."""
        with locked(self.path) if self.path.exists() else nullcontext():
            listing = self.read()
            found = (self._find_in(listing, name) for name in names)
            yield list({stored.path: stored for stored in found}.values())

    def change(self, path: Path, **changes: Any) -> StoredEntry:
        update_document(str(path), changes)
        return StoredEntry(path, self._entry_in(path))

    def _entry_in(self, path: Path) -> FeedbackEntry:
        where = self.name(path)

        def invalid_file(field_name: str, problem: str) -> HarnezError:
            return HarnezError(Instruction(where, field_name, problem))

        if path.is_symlink():
            raise invalid_file(
                "file", "it is a symlink, which could lead anywhere. Use a plain file."
            )
        try:
            document = parse_document(read_text(path, MAX_FILE_BYTES), where)
        except OSError as error:
            raise invalid_file("file", f"it cannot be read ({error.strerror}). Fix that.") from None
        if document.fields is None:
            problem = "there is none. Move the file away, or file it with `harnez feedback report`."
            raise invalid_file("front matter", problem)
        fields = {_key(name): value for name, value in document.fields.items()}
        if str(fields.pop("version", 1)) != "1":
            raise invalid_file("version", "this harnez reads format 1 only. Upgrade harnez.")
        try:
            return FeedbackEntry.model_validate(
                {**fields, "body": document.body.rstrip().lstrip("\n")}
            )
        except ValidationError as invalid:
            raise HarnezError(*validation_problems(invalid, where)) from None


def _created_at(stored: StoredEntry) -> float:
    return stored.entry.created_at.timestamp() if stored.entry.created_at else 0


def _key(name: str) -> str:
    return re.sub("[- ]", "_", name.strip().lower())
