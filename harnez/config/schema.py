"""Every setting, with its default and its meaning."""

import os
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from harnez.config import DEFAULTS
from harnez.config.checks import Checks
from harnez.config.export import Export
from harnez.config.feedback import Feedback
from harnez.config.fields import Duration, ProjectPath, Section
from harnez.config.pattern_size import is_too_large
from harnez.core.text import quoted
from harnez.core.time_zones import zone_name


def _is_folder(pattern: str) -> str:
    if not (os.path.isabs(os.path.expanduser(pattern)) or pattern.startswith("*")):
        raise ValueError('this is not an absolute path. Start it with / or ~, like "~/work/api-*"')
    return pattern


def _is_named(project: str) -> str:
    if not project.strip():
        raise ValueError("this names no project. Give its name or its folder")
    return project.strip()


class Projects(Section):
    folders: dict[
        Annotated[str, AfterValidator(_is_folder)], Annotated[str, AfterValidator(_is_named)]
    ] = DEFAULTS["projects.folders"]
    """The project, by name or folder, that folders belong to, as in `"~/work/api-*" = "api"`."""


_Dollars = Annotated[float, Field(ge=0, lt=1e6)]


class Price(Section):
    input: _Dollars
    """Dollars for a million tokens of input."""
    output: _Dollars
    """The same, of output."""
    cache_read: _Dollars | None = None
    """The same, read from the cache. Unset: as input."""
    cache_write: _Dollars | None = None
    """The same, written to the cache. Unset: as input."""
    cache_write_1h: _Dollars | None = None
    """The same, written to the cache for an hour. Unset: twice the price of input."""


class Prices(Section):
    models: dict[str, Price] = DEFAULTS["prices.models"]
    """Your own prices, as in `"acme/coder-*" = { input = 1, output = 4 }`. User only."""


class Lessons(Section):
    dir: Annotated[ProjectPath, Field(min_length=1)] = DEFAULTS["lessons.dir"]
    """The folder of cases and rules. The user's config may name one that many projects share."""
    budget: int = Field(default=30_000, ge=0)
    """Bytes that a master agent loads at each start: the doctrine and the master bundle."""
    doctrine: list[ProjectPath] = []
    """Files that master agents load anyway, which count against the budget; `*` is a wildcard."""
    add_block: bool = True
    """Whether `lessons learn` adds a block for the rules to AGENTS.md or its like."""


class Daemon(Section):
    autostart: bool = DEFAULTS["daemon.autostart"]
    """Whether the start of an agent's session launches the daemon. User only."""
    idle_exit: Duration = 7200.0
    """How long the daemon stays when nothing is recorded; 0 is for ever. User only."""


def _compiles(pattern: str) -> str:
    import regex

    if is_too_large(pattern):
        raise ValueError(f"{quoted(pattern)} is too large. Split it, or use + for long repeats")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(
            f"{quoted(pattern)} is not a regular expression ({error}). Fix it"
        ) from None
    return pattern


def _has_words(command: str) -> str:
    if not command.split() or not command.isprintable():
        raise ValueError('this names no command. Use its leading words, like "npm run build"')
    return command


class Exec(Section):
    timeout: Duration = DEFAULTS["exec.timeout"]
    """Time limit of a command that sets none; 0 is no limit."""
    limits: dict[Annotated[str, AfterValidator(_has_words)], Duration] = {}
    """Limits by a command's leading words, as in `"npm run build" = "10m"`."""


class Rating(Section):
    enabled: bool | None = DEFAULTS["rating.enabled"]
    """Whether failures are to be rated. Unset: where the project has an `issues/` folder."""


def _is_ticket_link(link: str) -> str:
    # A repository may set this, and a page shows it as a link.
    if not re.fullmatch(r"https?://[\w.:-]+/[^\s\"'<>`\\]*", link) or not link.isprintable():
        raise ValueError(f"{quoted(link)} is not a web address. Start it with https:// and a host")
    if "{ticket}" not in link:
        raise ValueError("this lacks {ticket}. Put that where the ticket's key or number goes")
    return link


class Tickets(Section):
    pattern: Annotated[str, Field(max_length=1000), AfterValidator(_compiles)] | None = DEFAULTS[
        "tickets.pattern"
    ]
    """A regular expression that finds the ticket in a branch's name, as its first group."""
    link: Annotated[str, AfterValidator(_is_ticket_link)] | None = DEFAULTS["tickets.link"]
    """A ticket's page, as in `"https://example.com/browse/{ticket}"`."""


class Tips(Section):
    enabled: bool = DEFAULTS["tips.enabled"]
    """Whether hooks give the agent tips."""
    briefing: bool = DEFAULTS["tips.briefing"]
    """Whether a session starts with the time limit and the project's top advice."""
    verdict: bool = DEFAULTS["tips.verdict"]
    """Whether you are told when a turn ends on a failed check, or with edits after the last."""
    quiet_calls: int = Field(default=DEFAULTS["tips.quiet_calls"], ge=0)
    """Shell calls without a failure before the nudge to run `harnez rate --ok`; 0 is never."""
    quiet_minutes: float = Field(default=DEFAULTS["tips.quiet_minutes"], ge=0)
    """Minutes of activity without a failure before that nudge; 0 is never."""


class Report(Section):
    timezone: Annotated[str, AfterValidator(zone_name)] | None = DEFAULTS["report.timezone"]
    """The zone of reports: a name such as `"UTC"`. Unset, days and times are local."""


class Privacy(Section):
    record: bool = DEFAULTS["privacy.record"]
    """Whether calls are recorded. A project can turn this off, never on."""
    store_commands: bool = DEFAULTS["privacy.store_commands"]
    """Whether command text is stored. A project can turn this off, never on."""
    patterns: list[Annotated[str, AfterValidator(_compiles)]] = []
    """More regular expressions to redact. A project's are added to the user's."""
    exclude_projects: list[str] = DEFAULTS["privacy.exclude_projects"]
    """Projects that are not recorded, by name, id or folder; `*` is a wildcard. User only."""


class Config(Section):
    version: Literal[1] = 1
    """The format of this file."""
    exec: Exec = Exec()
    rating: Rating = Rating()
    tickets: Tickets = Tickets()
    tips: Tips = Tips()
    report: Report = Report()
    privacy: Privacy = Privacy()
    projects: Projects = Projects()
    prices: Prices = Prices()
    daemon: Daemon = Daemon()
    lessons: Lessons = Lessons()
    checks: Checks = Checks()
    feedback: Feedback = Feedback()
    export: Export = Export()


USER_ONLY = ("daemon", "export", "prices", "projects", "privacy.exclude_projects")
"""Sections and keys that a project's config cannot set."""

ONLY_OFF = ("privacy.record", "privacy.store_commands")
"""Switches that are off when either config turns them off."""
