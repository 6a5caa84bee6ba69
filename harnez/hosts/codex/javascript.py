"""Find the tool calls in a script of code mode, without running it."""

import re
from collections.abc import Iterator

from harnez.hosts.base import Json

_TOKEN = re.compile(
    r"""\s*+(?://[^\n]*+|/\*.*?(?:\*/|\Z)|(
        "(?:[^"\\]++|\\.)*+"? | '(?:[^'\\]++|\\.)*+'? | (?:String\.raw)?`(?:[^`\\]++|\\.)*+`?
        | (?<=[(,=:!&|?])/(?:[^/\\\n]++|\\.){1,200}+/  # A regular expression may hold a quote.
        | [\w$]++ | . | \Z))""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-f]{1,5})\}|u([0-9a-f]{4})|x([0-9a-f]{2})|(.))", re.I | re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_TEMPLATE_PART = re.compile(r"((?:[^\\$]++|\\.|\$(?!\{))++)|\$\{([^}]*+)\}?", re.DOTALL)
_MAX_ARGUMENT_TOKENS = 200
_MAX_TEXT_CHARS = 1 << 20


def tool_calls(source: str) -> Iterator[tuple[str, Json]]:
    """Yield the name and arguments of each `tools.NAME({…})`, in the order of the text.

    An argument that the script computes is None.
    """
    tokens = [*filter(None, _TOKEN.findall(source)), *[";"] * 4]
    constants: Json = {}
    for at, token in enumerate(tokens):
        if token == "const" and tokens[at + 2] == "=":
            is_whole = tokens[at + 4] in (";", ",") or tokens[at + 4].isidentifier()
            constants[tokens[at + 1]] = _value(tokens[at + 3], constants) if is_whole else None
        elif token == "tools" and tokens[at + 1] + tokens[at + 3] == ".(":
            given = tokens[at + 4 : at + _MAX_ARGUMENT_TOKENS]
            yield tokens[at + 2], _arguments(given, constants)


def _arguments(tokens: list[str], constants: Json) -> Json:
    """Read the object with which `tokens` begin, as far as its values are plain."""
    found: Json = {}
    depth, member = 0, list[str]()
    for token in tokens[1:] if tokens[0] == "{" else ():
        if depth == 0 and token in (",", "}"):
            match member:
                case [name]:
                    found[name] = constants.get(name)
                case [name, ":", value, *more]:
                    found[name.strip("\"'")] = None if more else _value(value, constants)
            if token == "}":
                break
            member = []
        else:
            depth += (token in ("{", "[", "(")) - (token in ("}", "]", ")"))
            member.append(token)
    return found


def _value(token: str, constants: Json) -> object:
    if token.startswith(("`", "String.raw`")):
        parts = [
            constants.get(name) if not text else _decoded(text) if token[0] == "`" else text
            for text, name in _TEMPLATE_PART.findall(token.partition("`")[2][:-1])
        ]
        # Constants that are made of each other could double in size at each step.
        is_known = None not in parts and sum(len(str(part)) for part in parts) < _MAX_TEXT_CHARS
        return "".join(map(str, parts)) if is_known else None
    if token[0] in "\"'":
        return _decoded(token[1:-1])
    if token.isascii() and token.isdigit() and len(token) < 12:
        return int(token)
    return True if token == "true" else constants.get(token)


def _decoded(text: str) -> str:
    if "\\" not in text:
        return text
    # Two escapes may be the halves of one character.
    halves = _ESCAPE.sub(_unescaped, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


def _unescaped(found: re.Match[str]) -> str:
    if found[4] is not None:
        return _ESCAPED.get(found[4], found[4])
    return chr(int(found[1] or found[2] or found[3], 16))
