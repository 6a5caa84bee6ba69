"""`harnez check commit-msg`: read the messages, and check those that people wrote."""

import os
import re
import sys

from harnez.checks.commit_format import message_findings
from harnez.checks.cpu_timeout import CpuTimeout, cpu_timeout
from harnez.checks.settings import CheckResult, CheckSettings
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text, read_bytes
from harnez.core.project import Project
from harnez.core.text import counted, quoted
from harnez.textfiles.git import git_output

CPU_TIMEOUT = 2.0
_MAX_RELEASE_CHARS = 200

# Git's own messages are not checked, nor are releases unless the project asks for it.
_WRITTEN_BY_GIT = re.compile(
    r"Merge (?:(?:remote-tracking )?branch(?:es)?|tags?|commits?) '"
    r"|Merge pull request #\d|Merge [0-9a-f]{7,64} into |Merge (?:\w+://|\S+@\S+:)\S+"
    r'|(?:Revert|Reapply) "|(?:fixup|squash|amend)! |Squashed commit of the following:'
)
_VERSION = r"v?\d+(?:\.\d+){1,3}(?:[-+.]?[a-z][\w.+-]*|[-+]\d[\w.]*)?"
_PACKAGE = r"@?[\w./-]+"
# The subjects that release tools write. "Bump x from 1.0 to 1.1" is not a release.
_RELEASE = re.compile(
    rf"""
    (?: (?: release | bump | (?:chore|build|ci)\(release\) ) :[ ] (?: publish | .* \d\.\d .* )
      | (?: chore (?:\([^()]*\))? :[ ] )?
        (?: (?: (?: \[? releas(?:e[ds]?|ing) \]? | publish | bump | prepare ) [ /] )?
            (?: (?: version(?:[ ]number)? | release ) :? [ ] )? (?: to [ ] )?
            (?: {_PACKAGE} (?: [@-] | [ ](?=v\d) ) )?
            {_VERSION} (?: [ ] (?: → | -> ) [ ] {_VERSION} | [ ] release )?
          | release [ ] {_PACKAGE} [ ] {_VERSION}
          | publish | version[ ]packages )
      | {_PACKAGE} :[ ] release [ ] {_VERSION}
      | \[maven-release-plugin\] .*
    ) (?: [ ] \(\#\d+\) | [ ] \[ (?: skip[ ]ci | ci[ ]skip ) \] )*
    """,
    re.VERBOSE | re.IGNORECASE,
)

_DISPLAY_NAME = "COMMIT_MSG"
MAX_FILE_BYTES = 256 << 20  # `git commit --verbose` appends the whole diff.
MAX_MESSAGE_BYTES = 1 << 20

_SCISSORS = b" ------------------------ >8 ------------------------"
_AUTOMATIC_COMMENTS = tuple("#;@!$%^&|:")


def check_message(path: str, project: Project, settings: CheckSettings) -> CheckResult:
    """Check the message of the commit that is being made."""
    lines = _read_message(path, project)
    is_merging = project.git_dir and os.path.exists(f"{project.git_dir}/MERGE_HEAD")
    if is_merging or _is_ignored(lines, settings):
        return CheckResult([])
    return CheckResult(settings.problems("commit") + _violations(_DISPLAY_NAME, lines, settings))


def check_range(revisions: str, project: Project, settings: CheckSettings) -> CheckResult:
    """Check the messages of existing commits. A violation names its commit by hash."""
    violations = settings.problems("commit")
    messages = _read_range(revisions, project)
    checked = {name: lines for name, lines in messages.items() if not _is_ignored(lines, settings)}
    for name, lines in checked.items():
        violations += _violations(name, lines, settings)
    summary = counted(len(checked), "commit")
    if ignored := len(messages) - len(checked):
        summary += f", and {ignored:,} ignored"
    return CheckResult(violations, summary)


def _violations(where: str, lines: list[str], settings: CheckSettings) -> list[Instruction]:
    """Return a message's violations. Only a rule that the config sets names it as the source."""
    written = settings.loaded.tables.get("checks", {}).get("commit", {})
    sources = {key: settings.source(f"commit.{key}") for key in written}
    return [
        Instruction(where, field, text, sources.get(key, "harnez"))
        for field, text, key in message_findings(lines, settings.checks.commit)
    ]


def _is_ignored(lines: list[str], settings: CheckSettings) -> bool:
    subject, table = lines[0] if lines else "", settings.checks.commit
    is_release = len(subject) <= _MAX_RELEASE_CHARS and _RELEASE.fullmatch(subject)
    if _WRITTEN_BY_GIT.match(subject) or (table.ignore_releases and is_release):
        return True
    try:
        with cpu_timeout(CPU_TIMEOUT):
            return any(re.search(pattern, subject) for pattern in table.ignore)
    except CpuTimeout:
        problem = (
            f"the patterns were stopped after {CPU_TIMEOUT:g}s. Simplify any with a repeat inside "
            'a repeat, like "(a+)+".'
        )
        where = settings.loaded.sources["checks.commit"]
        raise HarnezError(Instruction(where, "checks.commit.ignore", problem)) from None


def _read_message(path: str, project: Project) -> list[str]:
    """Return the lines of the file (`-` is stdin), without git's comments and diff."""
    data = (
        sys.stdin.buffer.read(MAX_FILE_BYTES) if path == "-" else read_bytes(path, MAX_FILE_BYTES)
    )
    # The diff goes before decoding, since it may be in another encoding than the message.
    kept, scissors, _ = data.partition(_SCISSORS)
    if len(kept) > MAX_MESSAGE_BYTES:
        problem = "the message is larger than 1 MB. Shorten it, and put long output in a file."
        raise HarnezError(Instruction(_DISPLAY_NAME, "file", problem))
    lines = [line.rstrip() for line in decode_text(kept, errors="replace").rstrip().split("\n")]
    comment = _comment_prefix(project, lines[-1])
    lines = [line for line in (lines[:-1] if scissors else lines) if not _is_comment(line, comment)]
    text = "\n".join(lines).strip("\n")
    return text.split("\n") if text else []


def _is_comment(line: str, prefix: str) -> bool:
    # GIT_EDITOR=: tells a hook that no editor ran, and then git keeps a line like "#123 fix".
    is_kept = os.environ.get("GIT_EDITOR") == ":" and re.match(r"#\w", line)
    return line.startswith(prefix) and not is_kept


def _comment_prefix(project: Project, last_line: str) -> str:
    if not project.git_dir:
        return "#"
    keys = r"^core\.comment(char|string)$"
    found = git_output(project.root, "config", "--get-regexp", keys, ok_codes=(0, 1))
    prefix = found.strip().rpartition("\n")[2].partition(" ")[2]
    # Under "auto" git picks a character that starts no line, and its comments come last.
    if prefix.lower() == "auto":
        return last_line[0] if last_line.startswith(_AUTOMATIC_COMMENTS) else "#"
    return prefix or "#"


def _read_range(revisions: str, project: Project) -> dict[str, list[str]]:
    """Return each message's lines by short hash, the oldest first. Merges are left out."""

    def invalid(problem: str) -> HarnezError:
        instruction = Instruction("harnez check commit-msg", "--range", problem)
        return HarnezError(instruction, exit_code=2)

    if not project.git_dir:
        raise invalid("this folder is not in a git checkout. Run it in one.")
    # Git reads "..HEAD" as no commits, so an unset variable in CI would pass unnoticed.
    if not revisions.strip() or revisions.startswith(".."):
        raise invalid(f"{quoted(revisions)} has no start. Use a form like origin/main..HEAD.")
    options = ("--no-merges", "--reverse", "--no-show-signature", "--encoding=UTF-8", "-z")
    try:
        log = git_output(
            project.root, "log", *options, "--format=%h%n%B", "--end-of-options", revisions, "--"
        )
    except HarnezError:
        raise invalid(
            f"git cannot list {quoted(revisions)}. Use a form like origin/main..HEAD, and in a "
            "shallow clone fetch both ends first."
        ) from None
    messages = {}
    for commit in filter(None, log.split("\0")):
        name, _, text = decode_text(os.fsencode(commit), errors="replace").partition("\n")
        messages[name] = [line.rstrip() for line in text.strip("\n").split("\n")]
    return messages
