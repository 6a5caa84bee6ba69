"""Apply the table of patterns to a text, and to each list of arguments in it."""

import re
from bisect import bisect_right
from itertools import pairwise

from harnez.redact.names import COMMON_WORDS
from harnez.redact.patterns import ACCOUNT_COMMAND, PRIVATE_KEY, SecretPattern
from harnez.redact.shell import ShellText, Span, is_placeholder, match_end, read_value
from harnez.redact.triggers import triggered_patterns

_REST_OF_COMMAND = (
    r"""(?s)(?:(?<=[\s=])(?:'[^']*+'|"(?:[^"\\]++|\\.)*")|\\.|\$\([^()]*+\)|>&|[^\n;|&])*"""
)

# The arguments of a command that sets a password.
_MAX_ARGUMENTS = 12
_MAX_LEAD_CHARS = 80
_ONLY_NAMES_IT = r"\b(?:grep|rg|which|install) [^\n;|&]*+\Z"
_NEXT_ARGUMENT = r"(?:[ \t]|\\\n)++(?![#;|&<>)\n]|\d[<>]|\Z)"
_OPTION_OR_PLACE = r"-.*|/[a-z]++(?:[:/].*)?|\w{0,20}+:?//.*|[\w./-]*(?:/|\.[a-z]{1,4})|[A-Z]:"

# The lines of a private key.
_BREAK = r"(?:\s|\\{1,2}[nr])"
_BASE64 = r"[A-Za-z0-9+/]"
_LONG_LINE = rf"(?:\\[nr])?({_BASE64}{{40,}}+=*)"
# A short line is known by what is beside it: a marker, or the point where the text was cut.
_FIRST_LINE = rf"BEGIN[A-Z0-9 ]{{1,30}}KEY(?: BLOCK)?-----{_BREAK}{{1,40}}({_BASE64}{{8,}}+)"
_CUT_LINE = rf"(?:\A|\[…\]\n)({_BASE64}++)\r?\n{_BASE64}{{40}}"
_NEXT_LINE = rf"{_BREAK}{{1,40}}({_BASE64}++(?:=+|(?=\s*+(?:\Z|\[…\])))|={_BASE64}{{4}})"
_LAST_LINE = (
    rf"(?:\\[nr]|(?<![\w+/=\\]))((?:{_BASE64}|=){{2,}}+)(?:\\{{1,2}}[nr]|\s)[^A-Za-z]{{0,40}}?"
    r"(?:[\w./-]{1,100}[:-]\d{1,6}[:-])?-----END [A-Z0-9 ]{0,30}PRIVATE KEY"
)
_HEREDOC_END = r"[A-Z_]{1,12}"

# A list of arguments, as Python, Go and JSON print one.
_ITEM = (
    r"""'((?:[^'\\\n]|\\.){0,2000}+)'|"((?:[^"\\\n]|\\.){0,2000}+)"|\\"([^"\\\n]{0,2000}+)\\\""""
)
_TYPED = rf"(?:b|\w{{0,10}}Path\()?(?:{_ITEM})(?:\)(?=,))?"
_LIST = rf"[\[(]\s{{0,40}}+(?:{_TYPED}(?:,\s{{0,40}}+\[?| ))++(?:{_TYPED})?"


def find_by_patterns(shell: ShellText) -> list[Span]:
    patterns = dict.fromkeys(triggered_patterns(shell.text))
    return [span for pattern in patterns for span in _find_matches(pattern, shell)]


def find_in_argument_lists(text: str) -> list[Span]:
    """Apply the patterns to each list, such as `['mysql', '-px']`, as the command that it is."""
    commands = ""
    starts: list[int] = []  # Of each argument, in `commands`.
    sources: list[Span] = []  # Of each argument, in the text.
    for found in re.finditer(_LIST, text):
        for item in re.compile(_ITEM).finditer(text, *found.span()):
            word = _as_shell_word(item[item.lastindex or 0])
            starts.append(len(commands) + word.startswith("'"))
            sources.append(item.span(item.lastindex or 0))
            commands += f"{word} "
        commands += "\n"
    spans = []
    for start, end in find_by_patterns(ShellText(commands)):
        # A secret ends with the argument in which it starts.
        number = max(bisect_right(starts, start) - 1, 0)
        source_start, source_end = sources[number]
        shift = source_start - starts[number]
        spans.append((min(start + shift, source_end), min(end + shift, source_end)))
    return spans


def _as_shell_word(argument: str) -> str:
    """Return one shell word of the same length, or of that length between quotes."""
    if re.fullmatch(r"[\w@%+=:,./!#^*~-]++", argument):
        return argument
    if option := re.match(r"-\w(?=.)", argument):
        return option[0] + re.sub(r"\W", "_", argument[2:])
    return "'" + argument.replace("'", "_") + "'"


def _find_matches(pattern: SecretPattern, shell: ShellText) -> list[Span]:
    text, regex = shell.text, re.compile(pattern.regex)
    if pattern is PRIVATE_KEY:
        return _key_bodies(text) if regex.search(text) else []
    if pattern is ACCOUNT_COMMAND:
        return _account_arguments(shell, regex)
    spans = []
    regions = _argument_spans(pattern.program, text) if pattern.program else [(0, len(text))]
    for at, end in regions:
        while at < end and (found := regex.search(text, at, end)):
            if "secret" in regex.groupindex:
                span = found.span("secret")
            else:
                span = read_value(shell, found.end(), found.groupdict().get("quote"))
            if not is_placeholder(shell, span):
                spans.append(span)
            at = max(found.end(), span[1])
    return spans


def _argument_spans(program: str, text: str) -> list[Span]:
    """Return the span of the arguments of each command that runs `program`."""
    starts = re.compile(rf"(?<![\w.-])(?:{program})(?:\.exe)?(?=[ \t])")
    spans, at = [], 0
    while found := starts.search(text, at):
        at = match_end(_REST_OF_COMMAND, text, found.end())
        spans.append((found.end(), at))
    return spans


def _account_arguments(shell: ShellText, command: re.Pattern[str]) -> list[Span]:
    """Return what may be the password in a command such as `rabbitmqctl add_user NAME WORD`.

    Programs differ in which argument that is, so only options, places and a leading name are left.
    """
    text, spans, at = shell.text, [], 0
    while found := command.search(text, at):
        arguments, at = _arguments(shell, found.end())
        if re.search(_ONLY_NAMES_IT, text[max(found.start() - _MAX_LEAD_CHARS, 0) : found.start()]):
            continue
        is_value = [not re.fullmatch(_OPTION_OR_PLACE, text[start:end]) for start, end in arguments]
        values = [number for number, is_one in enumerate(is_value) if is_one]
        if values[1:] and values[1] == values[0] + 1:
            del values[0]  # The user's name.
        spans += [arguments[number] for number in values]
    return [span for span in spans if not is_placeholder(shell, span)]


def _arguments(shell: ShellText, at: int) -> tuple[list[Span], int]:
    """Return the words up to the end of a command, and that end. A sentence has none."""
    text, gap = shell.text, re.compile(_NEXT_ARGUMENT)
    arguments: list[Span] = []
    while len(arguments) < _MAX_ARGUMENTS and (found := gap.match(text, at)):
        start, at = read_value(shell, found.end())
        if len(arguments) < 2 and at - start > 1 and text[found.end() : at] in COMMON_WORDS:
            return [], at
        arguments.append((start, at))
        if start > found.end():
            at += text.startswith("\\", at) + 1  # The closing quote.
    return arguments, at


def _key_bodies(text: str) -> list[Span]:
    """Find the body of a private key, also when one end is cut off or its lines have prefixes."""
    short_lines = (_FIRST_LINE, _CUT_LINE, _LAST_LINE)
    spans = [line.span(1) for pattern in short_lines for line in re.finditer(pattern, text)]
    for line in re.finditer(_LONG_LINE, text):
        if line[1].islower() or line[1].isdigit():  # A hash or a path.
            continue
        spans.append(line.span(1))
        last = re.compile(_NEXT_LINE).match(text, line.end())
        if last and not re.fullmatch(_HEREDOC_END, last[1]):
            spans.append(last.span(1))
    # Lines that follow each other become one span, and so one replacement where quoting allows.
    spans.sort()
    gaps = [(end, start) for (_, end), (start, _) in pairwise(spans)]
    return spans + [gap for gap in gaps if re.compile(f"{_BREAK}+").fullmatch(text, *gap)]
