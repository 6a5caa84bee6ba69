"""A folder of entry files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import closest, quoted
from harnez.feedback.entry import FeedbackEntry, new_id, validation_problems
from harnez.textfiles.documents import create_document, locked, slugify
from harnez.textfiles.front_matter import Page, render_document, update_document
from harnez.textfiles.lessons_folder import is_page


class StoredEntry(NamedTuple):
    path: Path
    entry: FeedbackEntry


class Listing(NamedTuple):
    entries: list[StoredEntry]
    problems: list[Instruction]


class Folder:
    """The entries in `path`, which messages call `display_name`."""

    def __init__(self, path: Path, display_name: str) -> None:
        self.path = path
        self.display_name = display_name

    def name(self, path: Path) -> str:
        return os.path.join(self.display_name, path.name)

    def add(self, entry: FeedbackEntry) -> StoredEntry:
        fields = entry.model_dump(mode="json", exclude={"body"}, exclude_none=True)
        slug = slugify(entry.summary, entry.id)
        slug = slug if is_page(f"{slug}.md") else entry.id
        path = create_document(self.path, slug, render_document(fields, entry.body))
        return StoredEntry(path, entry)

    def read(self) -> Listing:
        """Read every entry, the newest first. A bad file is reported and skipped."""
        entries: list[StoredEntry] = []
        problems: list[Instruction] = []
        first: dict[str, Path] = {}
        for name in sorted(filter(is_page, os.listdir(self.path))) if self.path.exists() else ():
            path = self.path / name
            try:
                entry = self._entry_in(path)
            except HarnezError as error:
                problems += error.instructions
                continue
            if first.setdefault(entry.id, path) != path:
                problem = f"{first[entry.id].name} has this id too. Use a new one: {new_id()}."
                problems.append(Instruction(self.name(path), "id", problem))
            entries.append(StoredEntry(path, entry))
        return Listing(sorted(entries, key=_created_at, reverse=True), problems)

    def find(self, wanted: str, listing: Listing | None = None) -> StoredEntry:
        """Find an entry by its id or its file's name. Pass `listing` to spare a second reading."""
        listing = listing or self.read()
        name = Path(wanted.strip()).name.lower()
        found = [
            s
            for s in listing.entries
            if name in (s.entry.id, s.path.name.lower(), s.path.stem.lower())
        ]
        if len(found) == 1:
            return found[0]
        if found:
            fix = "Give each its own, or use the file's name."
            problem = f"{len(found)} entries have this id. {fix}"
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
            found = (self.find(name, listing) for name in names)
            yield list({stored.path: stored for stored in found}.values())

    def change(self, path: Path, **changes: Any) -> StoredEntry:
        update_document(str(path), changes)
        return StoredEntry(path, self._entry_in(path))

    def _entry_in(self, path: Path) -> FeedbackEntry:
        where = self.name(path)
        if path.is_symlink():
            problem = "it is a symlink, which could lead anywhere. Use a plain file."
            raise HarnezError(Instruction(where, "file", problem))
        page = Page(str(path), where, may_quote_conflict=True)
        if not page.has_front_matter:
            problem = "there is none. Move the file away, or file it with `harnez feedback report`."
            raise page.error("front matter", problem)
        body = page.body.rstrip().lstrip("\n")
        try:
            return FeedbackEntry.model_validate({**page.fields, "version": 1, "body": body})
        except ValidationError as invalid:
            raise HarnezError(*validation_problems(invalid, where)) from None


def _created_at(stored: StoredEntry) -> float:
    return stored.entry.created_at.timestamp() if stored.entry.created_at else 0
