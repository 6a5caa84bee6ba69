"""A folder of entry files."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.text import closest, quoted
from harnez.feedback.entry import FeedbackEntry, instructions, new_id
from harnez.textfiles.documents import create_document, locked, slugify
from harnez.textfiles.front_matter import MAX_FILE_BYTES, amend, parse_document, render_document


@dataclass(frozen=True)
class Stored:
    path: Path
    entry: FeedbackEntry


@dataclass
class Listing:
    entries: list[Stored] = field(default_factory=list)
    problems: list[Instruction] = field(default_factory=list)


class Folder:
    """`shown` is how messages name it."""

    def __init__(self, path: Path, shown: str) -> None:
        self.path = path
        self.shown = shown

    def name(self, path: Path) -> str:
        return os.path.join(self.shown, path.name)

    def add(self, entry: FeedbackEntry) -> Stored:
        fields = entry.model_dump(mode="json", exclude={"body"}, exclude_none=True)
        slug = slugify(entry.summary, entry.id)
        text = render_document(fields, entry.body)
        return Stored(
            create_document(self.path, entry.id if slug == "readme" else slug, text), entry
        )

    def read(self) -> Listing:
        """Read every entry, the newest first. A bad file costs only itself."""
        listing = Listing()
        first: dict[str, Path] = {}
        for path in sorted(self.path.iterdir()) if self.path.exists() else ():
            name = path.name.lower()
            if not name.endswith(".md") or name.startswith(".") or name == "readme.md":
                continue
            try:
                entry = self._entry_in(path)
            except HarnezError as refusal:
                listing.problems += refusal.instructions
                continue
            if first.setdefault(entry.id, path) != path:
                problem = f"{first[entry.id].name} has this id too. Use a new one: {new_id()}."
                listing.problems.append(Instruction(self.name(path), "id", problem))
            listing.entries.append(Stored(path, entry))
        listing.entries.sort(key=lambda s: -t.timestamp() if (t := s.entry.created_at) else 0)
        return listing

    def find(self, wanted: str) -> Stored:
        """Find an entry by its id or its file's name."""
        listing, name = self.read(), Path(wanted.strip()).name.lower()
        found = [
            s
            for s in listing.entries
            if name in (s.entry.id, s.path.name.lower(), s.path.stem.lower())
        ]
        if len(found) == 1:
            return found[0]
        nearest = ", ".join(closest(name[:80], [s.entry.id for s in listing.entries])[:3])
        problem = (
            f"{len(found)} entries have this id. Give each its own, or use the file's name."
            if found
            else f"no valid entry is named {quoted(wanted)}. See `harnez feedback list`"
            + (f"; the closest: {nearest}." if nearest else ".")
        )
        raise HarnezError(Instruction(self.shown, "id", problem), *listing.problems)

    @contextmanager
    def editing(self, wanted: str) -> Iterator[Stored]:
        """Find an entry, and keep other processes from changing any until the block ends."""
        self.find(wanted)
        with locked(self.path):
            yield self.find(wanted)

    def change(self, path: Path, **changes: Any) -> Stored:
        amend(str(path), changes)
        return Stored(path, self._entry_in(path))

    def _entry_in(self, path: Path) -> FeedbackEntry:
        where = self.name(path)

        def refuse(place: str, problem: str) -> HarnezError:
            return HarnezError(Instruction(where, place, problem))

        if path.is_symlink():
            raise refuse("file", "it is a symlink, which could lead anywhere. Use a plain file.")
        try:
            document = parse_document(read_text(path, MAX_FILE_BYTES), where)
        except OSError as error:
            raise refuse("file", f"it cannot be read ({error.strerror}). Fix that.") from None
        if document.fields is None:
            problem = "there is none. Move the file away, or file it with `harnez feedback report`."
            raise refuse("front matter", problem)
        fields = {_key(name): value for name, value in document.fields.items()}
        if str(fields.pop("version", 1)) != "1":
            raise refuse("version", "this harnez reads format 1 only. Upgrade harnez.")
        try:
            return FeedbackEntry.model_validate(
                {**fields, "body": document.body.rstrip().lstrip("\n")}
            )
        except ValidationError as invalid:
            raise HarnezError(*instructions(invalid, where)) from None


def _key(name: str) -> str:
    return re.sub("[- ]", "_", name.strip().lower())
