"""Find passwords that a command writes to a password file, or feeds to a program by heredoc."""

import re

from harnez.redact.patterns import READS_SECRET
from harnez.redact.shell import ShellText, Span, is_placeholder, read_value

# A name without an extension of source code or documentation, such as .pgpass or db_password.txt.
_FILE_NAME = (
    r"(?i)(?:(?:.*[._-])?(?:(?:pg|ht|vault|db|vnc|smb)?pass(?:wd|words?|phrase|file)?|pwd?|pwfile"
    r"|secrets?|token|api[_-]?key|creds?|credentials)(?:[_-](?:file|s3fs))?"
    r"(?:\.(?:txt|key|secret))?|master\.key|auth\.txt)"
)
_WRITES_TO = r"""(?:>|\btee(?: -a)? )[ \t]{0,8}+["']?([^\s"'<>|;&]{1,300}+)"""
_ECHO = r"""\b(?:echo|printf)(?: -[neE]{1,2})?(?: ["']?%s(?:\\n)?["']?)? ++"""
_THEN_WRITES = rf"""["']?[ \t]{{0,8}}+(?:>?|\| ?(?:sudo )?){_WRITES_TO}"""
# A line that names its value is left to the patterns for names. Of `user:password` and of
# .pgpass's `host:port:database:user:password`, only the password goes.
_PASSWORD_LINE = (
    r"(?m)^[ \t]*+(?![#\[{}]|-----|[\w.-]{1,80}+=[^=\n]|\w{1,20}+://)"
    r"(?:(?:[^\s:]*+:){4}|[\w.@-]++:)?+(\S++)[ \t\r]*+$"
)
_MAX_COMMAND_LINE_CHARS = 1000


def find_password_files(shell: ShellText) -> list[Span]:
    text, spans = shell.text, []
    for start, end in [*_heredocs(shell), *_echoed(shell)]:
        for line in re.finditer(_PASSWORD_LINE, text[start:end]):
            spans.append((start + line.start(1), start + line.end(1)))
    return [span for span in spans if not is_placeholder(shell, span)]


def _is_password_file(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    if path == "/etc/passwd":
        return False
    in_secrets = folder.endswith("secrets") and ("." not in name or name.endswith(".txt"))
    return in_secrets or re.fullmatch(_FILE_NAME, name) is not None


def _heredocs(shell: ShellText) -> list[Span]:
    bodies = []
    for start, end in shell.heredocs:
        line = shell.text[max(start - _MAX_COMMAND_LINE_CHARS, 0) : start - 1].rpartition("\n")[2]
        if re.search(READS_SECRET, line) or any(
            map(_is_password_file, re.findall(_WRITES_TO, line))
        ):
            bodies.append((start, end))
    return bodies


def _echoed(shell: ShellText) -> list[Span]:
    values, at = [], 0
    echo, then_writes = re.compile(_ECHO), re.compile(_THEN_WRITES)
    while found := echo.search(shell.text, at):
        start, at = read_value(shell, found.end())
        target = then_writes.match(shell.text, at)
        if target and _is_password_file(target[1]):
            values.append((start, at))
    return values
