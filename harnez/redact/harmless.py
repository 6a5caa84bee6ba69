"""Tell by its surroundings that a random-looking value is a hash, an id or a part of a path."""

from __future__ import annotations

from harnez.redact.patterns import IN_VALUE, LOWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.redact.random_values import Look

_MAX_CONTEXT_CHARS = 300
_MAX_EXTENSION_CHARS = 10
_MIN_KEY_CHARS = 32
_MIN_KEY_IN_PATH_CHARS = 24
_TO_WORDS = str.maketrans(dict.fromkeys("\t\n\r\"'`=()<>[]{},;|", " "))

# fmt: off
_HARMLESS_LABELS = {
    "sha", "shasum", "md", "hash", "digest", "checksum", "integrity", "fingerprint", "etag",
    "commit", "rev", "revision", "ref", "head", "base", "parent", "tree", "blob", "id", "ids",
    "oid", "uuid", "guid", "trace", "container", "image", "cache", "version", "public", "pub",
    "pubkey", "cursor",
}
_LABELS_OF_IDS = {"session", "resume", "thread", "request", "run", "job", "task", "agent", "tag",
                  "branch", "from", "to", "name", "filename", "metadata"}
"""These make harmless only what has the form of an id."""
_GIT_PAGES = {"compare", "raw", "archive"}
_NEAR_COMMITS = ("git ", "gh ", "commit", "sha1", "refs/", "branch", "head ", "fatal:", "uses:",
                 "/rustc/")
_NEAR_UUIDS = ("session", "uuid", "/dev/", "simctl")
_SECRET_LABELS = {"secret", "token", "password", "api", "auth", "login", "bearer", "hook", "hooks",
                  "webhook", "webhooks", "key"}
_ID_PREFIXES = ("toolu_", "call_", "msg_", "req_", "ses_", "session_", "chatcmpl-", "GHSA-")
_NODE_IDS = ("_kwD", "_kgD")  # GitHub's, after the capitals that give their type.
_ROOTS = {"tmp", "home", "Users", "var", "private", "usr", "opt", "nix", "mnt", "srv", "root",
          "etc", "run", "Volumes", "Library", "app", "work", "workspace", "workspaces", "builds"}
# fmt: on


def is_harmless(text: str, look: Look, start: int, end: int) -> bool:
    before = text[max(start - _MAX_CONTEXT_CHARS, 0) : start].rpartition("\n")[2]
    value, after = text[start:end], text[end : end + _MAX_CONTEXT_CHARS]
    if _is_in_path(before, value, after):
        return True
    words = before.translate(_TO_WORDS).split()
    label = next(filter(None, map(_words_of, words[:-4:-1])), [""])
    if (label[-1] in _SECRET_LABELS and label[-2:] != ["cache", "key"]) or "secret" in label[-2:]:
        return False
    if look == "random":
        whole = before[len(before.rstrip(IN_VALUE)) :] + value
        is_id = whole.startswith(_ID_PREFIXES) or whole.lstrip(LOWER.upper())[:4] in _NODE_IDS
        is_public_key = "ssh-" in before[-30:] and whole.startswith("AAAA")
        return is_id or is_public_key or label[-1] in _HARMLESS_LABELS or words[-1:] == ["h1:"]
    if not _HARMLESS_LABELS.isdisjoint(label[-3:]):
        return True
    is_checksum = after[:2] in ("  ", " *") and not label[0]
    if is_checksum or not {"hash", "checksum", "digest"}.isdisjoint(words):
        return True
    if look != "id" or value == text:
        return look == "id"
    return _is_known_id(value, label, before, after.partition("\n")[0])


def _is_known_id(value: str, label: list[str], before: str, after: str) -> bool:
    """Tell whether the context shows that a UUID or commit hash is not a key of that form."""
    lead = before.rstrip(IN_VALUE).rstrip("\"' ")
    path = lead.rpartition(" ")[2].replace("\\", "/")
    if "://" in path:
        collection = path.rpartition("/")[0].rpartition("/")[2]
        is_plural = collection.isalpha() and collection.endswith("s")
        return (is_plural and collection[:-1] not in _SECRET_LABELS) or collection in _GIT_PAGES
    if not _LABELS_OF_IDS.isdisjoint(label):
        return True
    if label[0] and _gives_a_value(lead):
        words = before.translate(_TO_WORDS).split()
        return lead[-1] != "=" and not {"git", "gh", "grep", "rg"}.isdisjoint(words)
    if len(value) < _MIN_KEY_CHARS or path.count("/") > 2:
        return True
    line = f"{before} {after}".lower()
    return any(map(line.__contains__, _NEAR_UUIDS if "-" in value else _NEAR_COMMITS))


def _gives_a_value(lead: str) -> bool:
    """Tell whether a text ends in an assignment, an option, a header or a variable in YAML."""
    name = lead.rpartition(" ")[2].lstrip("\"'")
    is_setting = name.lower().startswith("x-") or (name.isupper() and "_" in name)
    return name.endswith("=") or name.startswith("-") or (is_setting and name.endswith(":"))


def _words_of(name: str) -> list[str]:
    """Split a name such as `x-requestId` into words in lower case."""
    letters, previous = [], ""
    for letter in name[-40:]:
        if previous.islower() and letter.isupper():
            letters.append(" ")
        letters.append(letter if letter.isalpha() else " ")
        previous = letter
    return "".join(letters).lower().split()


def _is_in_path(before: str, value: str, after: str) -> bool:
    """Tell whether a value is in a file's path. A URL's is not one, nor what may be a request's."""
    head = before.translate(_TO_WORDS).rpartition(" ")[2].replace("\\", "/").removeprefix("file://")
    tail = after.translate(_TO_WORDS).partition(" ")[0].lstrip(IN_VALUE)
    if "://" in head:
        return False
    extension = tail.partition(":")[0]
    if extension[:1] == "." and len(extension) <= _MAX_EXTENSION_CHARS and extension.islower():
        return True
    if len(value) >= _MIN_KEY_IN_PATH_CHARS and not (value.islower() or value.isupper()):
        return False
    first, slash, rest = head.partition("/")
    if not first:
        return rest.partition("/")[0] in _ROOTS
    is_folder = len(first) > 2 and first.replace("_", "").replace("-", "").isalpha()
    return bool(slash) and (is_folder or first[0] in "~.$" or first[1:] == ":")
