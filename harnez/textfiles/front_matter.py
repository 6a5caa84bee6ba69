"""Read and write YAML front matter, and change some fields without touching the rest."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec
import yaml

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, encoding_of, read_bytes, read_text, write_atomically
from harnez.core.text import closest, quoted

T = TypeVar("T")

FORMAT = 1
MAX_FILE_BYTES = 1 << 20
MAX_FRONT_MATTER_CHARS = 256 << 10
MAX_DEPTH = 32

_CLOSING = {
    "---": re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE),
    "+++": re.compile(r"^\+\+\+[ \t]*(?:\n|\Z)", re.MULTILINE),
}
_QUOTED = re.compile(r"""^[^#'"]*[:-] +(?:'(?:[^']|'')*'|"(?:[^"\\]|\\.)*")""")


def split_front_matter(text: str, where: str, fence: str = "---") -> tuple[str, str]:
    """Return a text's front matter, which is empty if it has none, and its body.

    The opening fence becomes a blank line, so that a parser's line numbers are those of the file.
    """
    opening = re.match(rf"\s*{re.escape(fence)}[ \t]*\n", text)
    if not opening:
        return "", text
    closing = _CLOSING[fence].search(text, opening.end())
    if not closing:
        problem = f'it is never closed. Add a line "{fence}" after the last field.'
    elif closing.start() - opening.end() > MAX_FRONT_MATTER_CHARS:
        problem = "it is larger than 256 KB. Move the long text into the body."
    else:
        padding = "\n" * opening[0].count("\n")
        return padding + text[opening.end() : closing.start()], text[closing.end() :]
    raise HarnezError(Instruction(where, "front matter", problem))


def yaml_fields(head: str, where: str) -> dict[str, Any]:
    """Parse the front matter that `split_front_matter` returned."""
    fields = load_yaml(head, where, "front matter")
    if not isinstance(fields, dict | None):
        problem = 'it is not a list of fields. Write one "name: value" a line.'
        raise HarnezError(Instruction(where, "front matter", problem))
    return {str(name): value for name, value in (fields or {}).items()}


def load_yaml(text: str, where: str, field: str) -> Any:
    """Parse YAML that is not trusted. An error names `where` and `field`."""
    try:
        if not _is_unsafe(text):
            return yaml.load(text, yaml.CSafeLoader)
        problem = "it uses YAML aliases or very deep nesting. Write the values out flat."
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        location = f"line {mark.line + 1}" if mark else "it"
        reason = getattr(error, "problem", None) or error
        problem = f'{location} is not valid YAML ({reason}). Put the value in "double quotes".'
    except (AttributeError, LookupError, TypeError):  # PyYAML's answer to `!!bool maybe`.
        problem = "it is not valid YAML (a value does not fit its !!tag). Remove the tag."
    raise HarnezError(Instruction(where, field, problem))


def _is_unsafe(text: str) -> bool:
    """Tell whether YAML has aliases or very deep nesting.

    Aliases can multiply a small file without end, and nesting overflows the parser's stack.
    """
    if "*" not in text and sum(map(text.count, "[{-?:")) <= MAX_DEPTH:
        return False
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH or isinstance(event, yaml.AliasEvent):
            return True
    return False


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def render_document(fields: Mapping[str, Any], body: str) -> str:
    head = yaml.dump(dict(fields), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    body = body.strip("\n")
    return f"---\n{head}---\n" + (f"\n{body}\n" if body else "")


class Page:
    """A Markdown file whose field names and choices may be in any letter case, with - for _.

    Reading it, or one of its fields, raises a `HarnezError` that names the file as `where`.
    """

    def __init__(self, path: str, where: str, *, may_quote_conflict: bool = False) -> None:
        self.where = where
        try:
            text = read_text(path, MAX_FILE_BYTES)
        except OSError as error:
            raise self.error("file", f"it cannot be read ({error.strerror}). Fix that.") from None
        if not may_quote_conflict and "\n>>>>>>> " in text and "\n<<<<<<< " in f"\n{text}":
            raise self.error("file", "it holds a merge conflict. Keep one side, without markers.")
        head, self.body = split_front_matter(text, where)
        self.has_front_matter = bool(head)
        self.fields = {_folded(name): value for name, value in yaml_fields(head, where).items()}
        if self.text("version") not in ("", str(FORMAT), f"{FORMAT}.0"):
            problem = f"this harnez reads format {FORMAT} only. Upgrade harnez to use this file."
            raise self.error("version", problem)

    def error(self, field: str, problem: str) -> HarnezError:
        return HarnezError(Instruction(self.where, field, problem))

    def text(self, field: str) -> str:
        value = self.fields.get(field)
        return "" if value is None else str(value).strip()

    def misspelt_fields(self, known: Sequence[str]) -> dict[str, str]:
        """Map each field that looks like a misspelling to the name in `known` that it resembles."""
        absent = [name for name in known if name not in self.fields]
        return {
            name: meant
            for name in self.fields
            if name not in known
            for meant in get_close_matches(name, absent, 1, cutoff=0.8)
        }

    def choice(self, field: str, options: Sequence[str], default: str) -> str:
        value = self.text(field).lower() or default
        if value not in options:
            valid = ", ".join(closest(value, options))
            raise self.error(field, f"{quoted(self.text(field))} is unknown. Use one of: {valid}.")
        return value

    def names(self, field: str) -> list[str]:
        """Read a list, a single name, or names with commas between them."""
        value = self.fields.get(field)
        items = value if isinstance(value, list) else self.text(field).split(",")
        if isinstance(value, dict) or any(isinstance(item, dict | list) for item in items):
            raise self.error(field, f"this must be a list of names. Write {field}: [one, two].")
        names = (str(item).strip() for item in items if item is not None)
        return list(dict.fromkeys(filter(None, names)))

    def records(self, field: str, kind: type[T]) -> list[T]:
        """Read a list of mappings that harnez wrote, each as the dataclass `kind`."""
        try:
            return [msgspec.convert(each, kind) for each in self.fields.get(field) or ()]
        except (msgspec.ValidationError, TypeError) as error:
            problem = f"it is not as harnez wrote it ({error}). Restore the field, or delete it."
            raise self.error(field, problem) from None

    def timestamp(self, field: str) -> datetime | None:
        """Read a date or a time; one without a zone is in UTC."""
        if not (text := self.text(field)):
            return None
        try:
            found = datetime.fromisoformat(text)
            return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            fix = "Write it as 2030-01-31 or 2030-01-31T14:00:00Z."
            raise self.error(field, f"{quoted(text)} is not a date. {fix}") from None


def quote_conflicts(body: str) -> str:
    """Indent the markers of a merge conflict that a text is about, since `Page` refuses one."""
    return re.sub(r"(?m)^(?=<{7} |={7}$|>{7} )", " ", body) if ">>>>>>> " in body else body


def _folded(name: str) -> str:
    return re.sub("[- ]", "_", name.strip().lower())


def update_document(path: str, changes: Mapping[str, Any], body: str | None = None) -> None:
    """Set some fields (None removes one) and the body. Comments, encoding and line ends stay."""
    data = read_bytes(path, MAX_FILE_BYTES)
    before = decode_text(data, path)
    old_yaml, old_body = split_front_matter(before, path)
    kept = {k: v for k, v in yaml_fields(old_yaml, path).items() if _folded(k) not in changes}
    wanted = kept | {name: value for name, value in changes.items() if value is not None}
    head = before.removesuffix(old_body)
    for name, value in changes.items():
        head = _with_field(head, name, value)
    try:
        intact = yaml_fields(split_front_matter(head, path)[0], path) == wanted
    except HarnezError:
        intact = False
    if not old_yaml or not intact:  # Such as {a: 1, b: 2}, whose fields share a line.
        head = render_document(wanted, "") + ("" if old_yaml else "\n")
    after = head + (old_body if body is None else f"\n{body}\n")
    if after != before:
        ends = "\r\n" if b"\r\n" in data else "\n"
        write_atomically(path, after.replace("\n", ends).encode(encoding_of(data)))


def _with_field(head: str, name: str, value: Any) -> str:
    """Replace the lines of one field in front matter that still has its fences."""
    *lines, closing = head.rstrip().split("\n")
    new = [] if value is None else render_document({name: value}, "").split("\n")[1:-2]
    starts = [at for at, line in enumerate(lines) if _folded(line.split(":")[0]) == name]
    start = end = next((at for at in starts if not lines[at][0].isspace()), len(lines))
    for at in range(start, len(lines)):
        if at == start or lines[at].startswith((" ", "- ")):
            end = at + 1
        elif lines[at] and not lines[at].startswith("#"):
            break
    # The old value's comments may explain it, so they stay, above the new value.
    unquoted = (_QUOTED.sub("", line) for line in lines[start:end])
    comments = [line[line.index("#") :] for line in unquoted if " #" in f" {line}"]
    return "\n".join([*lines[:start], *comments, *new, *lines[end:], closing, ""])
