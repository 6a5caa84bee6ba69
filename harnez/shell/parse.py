"""Read shell text as a flat list of simple commands, with tree-sitter-bash.

tree-sitter takes quadratic time on long pipelines and on text that does not parse, so a long text
is shortened first.
"""

from __future__ import annotations

from harnez.core.hashing import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_OPERATORS = {"&&", "||", "|", "|&", ";", "&"}
_FLAT = {"program", "list", "pipeline", "redirected_statement", "heredoc_redirect"}
_TEXT = {"string", "raw_string", "heredoc_body", "comment", "word", "number"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
# A `;` or `&&` among the children of these joins no commands.
_WITHOUT_OPERATORS = {"for_statement", "c_style_for_statement", "binary_expression"}
_COMPOUNDS = {
    *("subshell", "compound_statement", "function_definition", "case_statement", "if_statement"),
    *("for_statement", "c_style_for_statement", "while_statement"),
}
_COMMANDS = {
    *("command", "declaration_command", "unset_command", "test_command"),
    *("variable_assignment", "variable_assignments"),
}
_KEYWORDS = {"if", "elif", "then", "else", "fi", "while", "until", "for", "select", "do", "done"}

MAX_CHARS = 6_000
MAX_SYNTAX_CHARS = 600
# What a hook may parse once, to find a marker anywhere in a long script.
_MAX_SCRIPT_CHARS = 256 << 10
_MAX_WHOLE_CHARS = 32_000
_MAX_WHOLE_SYNTAX_CHARS = 1_000
_SYNTAX = "|&;(){}<`$\n"
_MAX_HEREDOCS = 100
_HEREDOC = r"""<<(?<!<<<)-?[ \t]{0,9}\\?['"]?(\w{1,80})"""

_parser: Parser | None = None


class Assignment:
    """`value` is None when only the shell could tell it. `start` and `end` count bytes."""

    def __init__(self, name: str, value: str | None, start: int = 0, end: int = 0) -> None:
        self.name = name
        self.value = value
        self.start = start
        self.end = end


class Command:
    """A simple command. A word that needs expanding is None."""

    text = ""
    """As it was written, without the redirections after it."""
    inside = ""
    """Empty at the top level, else "compound" or "substitution"."""
    clause = ""
    """The keyword of the innermost `if` or loop that it follows, such as `then` or `do`."""
    then = ""
    """The operator after it: `&&`, `||`, `|`, `&`, or empty for `;` and a newline."""
    redirects: tuple[str, ...] = ()
    """Each as it was written, such as `2>/dev/null`."""
    redirected = False
    """Whether a file is opened for it, which can fail by itself."""
    heredoc = ""
    negated = False

    def __init__(self, assignments: list[Assignment], words: list[str | None]) -> None:
        self.assignments = assignments
        self.words = words


class Script:
    def __init__(self, commands: list[Command], is_sound: bool, is_flat: bool) -> None:
        self.commands = commands
        self.is_sound = is_sound
        """All of its text was parsed, and without an error."""
        self.is_flat = is_flat
        """Its only compound commands are `if`s that stand by themselves."""


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def from_argv(argv: list[str]) -> Command:
    """Read words that no shell will see; leading `NAME=value` words are assignments."""
    count = next((n for n, word in enumerate(argv) if not is_assignment(word)), len(argv))
    pairs = (word.partition("=") for word in argv[:count])
    return Command([Assignment(name, value) for name, _, value in pairs], list(argv[count:]))


def is_assignment(word: str | None) -> bool:
    name, equals, _ = (word or "").partition("=")
    return bool(equals) and name.isascii() and name.isidentifier()


def parse(text: str) -> Script:
    """List the simple commands of `text` in order.

    The list is flat because the grammar nests `a && b 2>&1 | c` differently than a shell does;
    the order of commands and operators is right all the same. Of a text that would take too long,
    only the start and the end are read, and it is not sound.
    """
    global _parser
    if _parser is None:
        import tree_sitter
        import tree_sitter_bash

        _parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    is_whole = _can_parse_whole(text)
    source = to_bytes(text if is_whole else shorten(text)[0])
    root = _parser.parse(source).root_node
    commands: list[Command] = []
    last = Command([], [])
    pending = [(root, "")]
    clauses: list[str] = []
    negated, nested_count = False, 0
    while pending:
        node, inside = pending.pop()
        kind = node.type
        children = [] if kind in _TEXT else node.children
        if kind in _COMMANDS:
            command = _command(node, kind, children, source)
            command.inside, command.text = inside, _text(node, source)
            command.clause = clauses[-1] if clauses else ""
            command.negated, negated = negated, False
            commands.append(command)
            last = last if inside == "substitution" else command
            # What remains to be seen in its parts are substitutions and redirections.
            is_plain = not any(map(command.text.__contains__, "(`<>"))
            children = [] if is_plain else [n for child in children for n in _nested(child)]
        elif kind in _OPERATORS:
            if inside != "substitution":
                last.then = "" if kind == ";" else kind.replace("|&", "|")
        elif kind == "file_redirect":
            redirect = _text(node, source)
            last.redirected |= ">&" not in redirect and not redirect.endswith("/dev/null")
            if inside != "substitution":
                last.redirects += (redirect,)
        elif kind == "heredoc_body":
            last.heredoc += _text(node, source)
        elif kind in _KEYWORDS:
            _enter_clause(clauses, kind)
        elif kind in _SUBSTITUTIONS:
            inside = "substitution"
        elif kind not in _FLAT:
            negated |= kind == "negated_command"
            nested_count += kind in _COMPOUNDS and inside != "substitution"
            if kind in _WITHOUT_OPERATORS:
                children = [child for child in children if child.type not in _OPERATORS]
            inside = inside or "compound"
        if children:
            pending += [(child, inside) for child in reversed(children)]
    is_flat = nested_count == sum(child.type == "if_statement" for child in root.children)
    return Script(commands, is_whole and not root.has_error, is_flat)


def _enter_clause(clauses: list[str], keyword: str) -> None:
    if keyword in ("if", "while", "until", "for", "select"):
        clauses.append(keyword)
    elif keyword in ("fi", "done"):
        del clauses[-1:]
    else:
        clauses[-1:] = [keyword]


def _nested(node: Node) -> list[Node]:
    kind = node.type
    if kind in _TEXT:
        return []
    return node.children[2:] if kind == "variable_assignment" else [node]


def _command(node: Node, kind: str, children: list[Node], source: bytes) -> Command:
    if kind == "test_command":
        return Command([], ["test"])
    if kind == "variable_assignment":
        return Command([_assignment(node, source)], [])
    command = Command([], [])
    for child in children:
        part = child.type
        if part == "variable_assignment":
            assignment = _assignment(child, source)
            if not command.words:
                command.assignments.append(assignment)
            elif assignment.value is not None:
                command.words.append(f"{assignment.name}={assignment.value}")
            else:
                command.words.append(None)
        elif not part.endswith("_redirect"):
            command.words.append(literal(_text(child, source)))
    return command


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def _assignment(node: Node, source: bytes) -> Assignment:
    name, _, value = _text(node, source).partition("=")
    is_array = value.startswith("(")
    return Assignment(name, None if is_array else literal(value), node.start_byte, node.end_byte)


def literal(word: str) -> str | None:
    """Take the quoting off one shell word; None when it holds an expansion."""
    if not ("'" in word or '"' in word or "\\" in word):
        return None if "$" in word or "`" in word else word
    out: list[str] = []
    at, in_quotes = 0, False
    while at < len(word):
        char = word[at]
        at += 1
        if char == "'" and not in_quotes:
            end = word.find("'", at)
            if end < 0:
                return None
            out.append(word[at:end])
            at = end + 1
        elif char == '"':
            in_quotes = not in_quotes
        elif char in "$`":
            return None
        elif char == "\\" and (not in_quotes or word[at : at + 1] in '$`"\\\n'):
            out.append(word[at : at + 1].strip("\n"))
            at += 1
        else:
            out.append(char)
    return None if in_quotes else "".join(out)


def shorten(text: str) -> tuple[str, bool]:
    """Return the text to parse, and whether it still holds every command."""
    if not _fits(text):
        text = _without_heredoc_bodies(text)
    if _fits(text):
        return text, True
    head = _half(text[: MAX_CHARS // 2])
    tail = _half(text[-MAX_CHARS // 2 :][::-1])[::-1]
    return f"{head} {tail}", False


def _can_parse_whole(text: str) -> bool:
    if len(text) > _MAX_SCRIPT_CHARS:
        return False
    limits = _MAX_WHOLE_CHARS, _MAX_WHOLE_SYNTAX_CHARS
    return _fits(text, *limits) or _fits(_without_heredoc_bodies(text), *limits)


def _fits(text: str, max_chars: int = MAX_CHARS, max_syntax_chars: int = MAX_SYNTAX_CHARS) -> bool:
    if len(text) <= max_syntax_chars:
        return True
    return len(text) <= max_chars and sum(map(text.count, _SYNTAX)) <= max_syntax_chars


def _half(text: str) -> str:
    """Return the start of `text`, with at most half of the syntax that can be parsed."""
    count = 0
    for at, char in enumerate(text):
        count += char in _SYNTAX
        if count > MAX_SYNTAX_CHARS // 2:
            return text[:at]
    return text


def _without_heredoc_bodies(text: str) -> str:
    """Replace the body of each heredoc by its hash, so that two scripts stay apart."""
    import re

    opening, parts, at = re.compile(_HEREDOC), [], 0
    for _ in range(_MAX_HEREDOCS):
        found = opening.search(text, at)
        body = text.find("\n", found.end()) if found else -1
        if not found or body < 0:
            break
        end = re.compile(rf"\n\t*+{found[1]}(?=\r?\n|\Z)").search(text, body)
        if not end:
            break
        parts += [text[at:body], "\n", short_hash(text[body : end.start()])]
        at = end.start()
    return "".join([*parts, text[at:]])
