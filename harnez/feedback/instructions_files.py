"""Keep the generated block up to date in each host's instructions file, such as AGENTS.md."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside, read_bytes, write_atomically
from harnez.core.project import Project
from harnez.core.tickets import resolve_ticket, ticket_names, ticket_number
from harnez.feedback.settings import FeedbackSettings, github_repository, require_inside
from harnez.hosts import ALWAYS_INSTRUCTED, adapter, adapters
from harnez.hosts.instructions import imports
from harnez.textfiles.blocks import Markers, read_block, with_block, without_block

MARKERS = Markers("<!-- harnez:begin -->", "<!-- harnez:end -->", markdown=True)
_COMMON_FILE = "AGENTS.md"
_CURSOR_FILE = ".cursor/rules/harnez.mdc"
INSTRUCTIONS_FILES = {
    _COMMON_FILE: b"",
    **{
        name: b"" for host in ALWAYS_INSTRUCTED if (name := adapter(host).install.instructions_file)
    },
    # Cursor loads this file in every session only if its front matter says so.
    _CURSOR_FILE: b"---\ndescription: How to give feedback\nalwaysApply: true\n---\n",
}
"""Each file that every project gets, and what a new one starts with."""

_POINTER = f"\nFollow the harnez section of {_COMMON_FILE}.\n\n"
_EXAMPLE = re.compile(r'^ +harnez rate Grep 1 ".*" (\S+)$', re.MULTILINE)
_PLAIN_TICKET = re.compile(r"\w[\w./-]{0,119}", re.ASCII)

# Every session loads the block, so tests limit its size. So do teammates who lack harnez, and for
# them a marker would hide a command from their allow rules. Its blank lines are Prettier's.
_REPORT = (
    "`harnez feedback report --kind bug|improvement|question "
    '--severity low|medium|high|critical --summary "ONE LINE" --body "DETAILS"`'
)
_POLICIES = {
    "human-gate": (
        "tell the person and ask first whether to file it. Write nothing unasked. After a yes, "
        f"run {_REPORT} with `--approved`."
    ),
    "direct-to-feedback": (
        f"file it at once with the `harnez_feedback` tool. Without MCP, run {_REPORT}."
    ),
    "direct-to-github": (
        "file it at once at {tracker}: fill in the `bug_report` template (`{template}`) and run "
        '`gh issue create{repository} --title "ONE LINE" --body "FILLED TEMPLATE"`.'
    ),
}

_FEEDBACK = """
<!-- Written by `harnez generate`; edits here are overwritten. -->

## Feedback

Not everyone here has harnez. You have it if a `harnez:` or `harnez tip:` line has reached you, or \
`command -v harnez` finds it. Without it, use no harnez command or variable, and tell the person \
what you would file.

When you find a bug, a gap or an open question outside your task, {policy}

Feedback entries live in `{folder}/`. Never create ad-hoc tracking files (`bugs.md`, \
`ISSUES.md`, `TODO-agent.md`).
"""

_RATING = """
## Rating tool calls

Skip this section without harnez. When a tool call fails or misses its aim, rate it at once. Rate \
no other call.

    harnez rate TOOL SCORE "SUMMARY" [TICKET]
    harnez rate Grep 1 "search missed the target, wrong file"{ticket}

- SCORE: 1 is useless, 3 is partial, 5 is flawless.
- Run `harnez rate --ok` only in answer to a `harnez tip:` that asks for it.
- Declare an expected failure beforehand, never afterwards. Put the marker first: \
`HARNEZ_EXPECT_FAILURE=1 pytest -k new_test`. Second best: `cmd || echo "failed as expected"`.
- Where harnez has said that shell calls have a time limit, set it with a prefix: \
`HTO=10m make test`; `HTO=0` is no limit. The first that is set wins: `HTO`, the tool's own \
timeout or background setting, `exec.timeout` in the project's config, then the user's, 60s.
"""


@dataclass
class Plan:
    changes: dict[str, bytes] = field(default_factory=dict)
    """The new content of each file that is out of date."""
    broken: list[Instruction] = field(default_factory=list)
    skipped: list[Instruction] = field(default_factory=list)


def generate(settings: FeedbackSettings) -> Plan:
    """Write the block into each instructions file that can take it."""
    if settings.config_problems:
        raise HarnezError(*settings.config_problems)
    plan = _plan(settings, any_clone=False)
    for name, content in plan.changes.items():
        write_atomically(Path(settings.project.root, name), content)
    return plan


def refresh(project: Project) -> list[str]:
    """Update the blocks that exist, after harnez itself made them stale; return their files."""
    settings = FeedbackSettings.at_root(project)
    if settings.config_problems:
        return []
    written = []
    for name, content in _plan(settings, any_clone=True).changes.items():
        path = Path(settings.project.root, name)
        if read_block(_read(path, name), MARKERS, name) is not None:
            write_atomically(path, content)
            written.append(name)
    return written


def stale_blocks(settings: FeedbackSettings) -> list[Instruction]:
    """Report each instructions file whose block is missing, stale or broken."""
    if settings.config_problems:
        return settings.config_problems
    plan = _plan(settings, any_clone=True)
    problem = (
        "the harnez block is missing or out of date. Run `harnez generate`, so that every agent "
        "is taught the policy in force."
    )
    source = settings.sources.get("feedback.policy", "harnez")
    return [*plan.broken, *(Instruction(name, "block", problem, source) for name in plan.changes)]


def _plan(settings: FeedbackSettings, any_clone: bool) -> Plan:
    """Work out each file's new content.

    With `any_clone`, ask only for what is the same in every clone, whichever hosts and settings
    its owner has. A check must give the same answer everywhere.
    """
    root, plan = settings.project.root, Plan()
    seen = set()
    for name, start in _files_for(root).items():
        path = Path(root, name)
        if os.path.realpath(path) in seen:
            continue
        seen.add(os.path.realpath(path))
        try:
            require_inside(path, settings.project)
        except HarnezError as error:
            plan.skipped += error.instructions
            continue
        may_refer = (
            name not in (_COMMON_FILE, _CURSOR_FILE)
            and is_inside(Path(root, _COMMON_FILE), root)
            and not any(problem.where == _COMMON_FILE for problem in plan.broken)
        )
        try:
            old = _read(path, name) or start
            if (new := _updated(settings, name, old, may_refer, any_clone)) != old:
                plan.changes[name] = new
        except HarnezError as error:
            plan.broken += error.instructions
    return plan


def _updated(
    settings: FeedbackSettings, name: str, old: bytes, may_refer: bool, any_clone: bool
) -> bytes:
    """Return a file with its block up to date. With `may_refer`, AGENTS.md may hold that for it."""
    root = settings.project.root
    block = read_block(old, MARKERS, name)
    is_imported = may_refer and imports(f"{root}/{name}", f"{root}/{_COMMON_FILE}", root)
    if any_clone:
        if block is None and (is_imported or name not in INSTRUCTIONS_FILES):
            return old
        only_points = (block or "").split() == _POINTER.split()
    elif is_imported:
        return without_block(old, MARKERS, name)
    else:  # A host that loads AGENTS.md beside its own file would read the block twice.
        owners = (host.install for host in adapters() if host.install.instructions_file == name)
        only_points = may_refer and any(_COMMON_FILE in o.instructions_names(root) for o in owners)
    if may_refer and only_points:
        return with_block(old, MARKERS, _POINTER, name)
    ticket = _example_ticket(settings.project, block or "", any_clone)
    return with_block(old, MARKERS, _block_text(settings, ticket), name)


def _files_for(root: str) -> dict[str, bytes]:
    """Return the files that every project gets, and those of the other hosts that are in use."""
    files = dict(INSTRUCTIONS_FILES)
    for host in adapters():
        if (name := host.install.instructions_file) and name not in files:
            signs = (f"{root}/{name}", os.path.dirname(host.settings_path(root)), host.home())
            if any(map(os.path.exists, signs)):
                files[name] = b""
    return files


def _read(path: Path, name: str) -> bytes:
    try:
        return read_bytes(path)
    except FileNotFoundError:
        return b""
    except OSError as error:
        problem = f"it cannot be read ({error.strerror}). Fix the path or its permissions."
        raise HarnezError(Instruction(name, "file", problem)) from None


def _example_ticket(project: Project, block: str, any_clone: bool) -> str | None:
    """Keep the block's ticket while it exists, so that a new ticket does not make it stale.

    A ticket's name starts with the project's folder, which another clone, as in CI, may name
    differently. With `any_clone` the block's own name for the project is kept too.
    """
    names = sorted(ticket_names(project), key=lambda n: (ticket_number(n) is None, n))
    if (shown := _EXAMPLE.search(block)) and (name := shown[1].rpartition("/")[2]) in names:
        if any_clone:
            return shown[1]
        names.insert(0, name)
    forms = (form for n in names for form in (f"{project.name}/{n}", n, str(ticket_number(n))))
    usable = (f for f in forms if _PLAIN_TICKET.fullmatch(f) and resolve_ticket(f, project))
    return next(usable, None)


def _block_text(settings: FeedbackSettings, ticket: str | None) -> str:
    """Return the block's text. `ticket` goes into the worked example."""
    tracker = settings.tracker if settings.policy == "direct-to-github" else None
    repository = github_repository(tracker)
    policy = _POLICIES[settings.policy].format(
        tracker=tracker or "this repository's GitHub issues",
        repository=f" --repo {repository}" if repository else "",
        template=settings.display_path(settings.issue_template),
    )
    text = _FEEDBACK.format(policy=policy, folder=settings.configured.dir.rstrip("/"))
    if settings.asks_for_ratings:
        text += _RATING.format(ticket=f" {ticket}" if ticket else "")
    return f"{text}\n"


def block_problems(project: Project) -> list[Instruction]:
    """Return what is wrong in the instructions files; nothing if `harnez init` was never run."""
    settings = FeedbackSettings.at_root(project)
    if not settings.is_set_up or settings.config_problems:  # The config check reports those.
        return []
    return [*settings.warnings, *stale_blocks(settings)]
