"""A folder of entry files."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harnez.documents import create_document, parse_document, render_document, slugify
from harnez.feedback.entry import FeedbackEntry, instructions, new_id
from harnez.files import decode_text, encoding_of, read_bytes, read_text, write_atomically
from harnez.instruction import Instruction, Refusal, closest, quoted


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
            except Refusal as refusal:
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
        raise Refusal(Instruction(self.shown, "id", problem), *listing.problems)

    @contextmanager
    def editing(self, wanted: str) -> Iterator[Stored]:
        """Find an entry, and keep other processes from changing any until the block ends."""
        self.find(wanted)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield self.find(wanted)
        finally:
            os.close(descriptor)

    def change(self, path: Path, **changes: Any) -> Stored:
        """Set fields, or drop those given as None. Comments and the body stay as they are."""
        data, where = read_bytes(path), self.name(path)
        text = decode_text(data)
        old = parse_document(text, where)
        fields = {k: v for k, v in (old.fields or {}).items() if _key(k) not in changes}
        fields |= {name: value for name, value in changes.items() if value is not None}
        for name, value in changes.items():
            text = _with_field(text, name, value)
        try:
            edited = parse_document(text, where)
        except Refusal:
            edited = old
        if (edited.fields, edited.body) != (fields, old.body):  # Its YAML is not a line a field.
            text = render_document(fields, old.body)
        newline = "\r\n" if b"\r" in data else "\n"
        write_atomically(path, text.replace("\n", newline).encode(encoding_of(data)))
        return Stored(path, self._entry_in(path))

    def _entry_in(self, path: Path) -> FeedbackEntry:
        where = self.name(path)

        def refuse(place: str, problem: str) -> Refusal:
            return Refusal(Instruction(where, place, problem))

        if path.is_symlink():
            raise refuse("file", "it is a symlink, which could lead anywhere. Use a plain file.")
        try:
            document = parse_document(read_text(path), where)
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
            raise Refusal(*instructions(invalid, where)) from None


def _key(name: str) -> str:
    return re.sub("[- ]", "_", name.strip().lower())


def _with_field(text: str, name: str, value: Any) -> str:
    line = render_document({name: value}, "").split("\n")[1] if value is not None else ""
    fences = list(islice(re.finditer(r"(?m)^(?:[ \t]*---|\.\.\.)[ \t]*$", text), 2))
    end = fences[-1].start() if fences else 0
    old = re.search(rf"(?im)^{name}[ \t]*:.*?((?<![ \t])[ \t]+#.*)?\n", text[:end])
    start, end, comment = (old.start(), old.end(), old[1] or "") if old else (end, end, "")
    return text[:start] + (f"{line}{comment}\n" if line else "") + text[end:]
