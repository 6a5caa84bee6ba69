"""Every setting, with its default and its meaning."""

import os
import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from harnez.config import DEFAULTS
from harnez.config.checks import Checks
from harnez.config.fields import Duration, ProjectPath, Section
from harnez.config.pattern_size import is_too_large
from harnez.core.text import quoted
from harnez.core.time_zones import zone_name

Policy = Literal["human-gate", "direct-to-feedback", "direct-to-github"]
GithubAuth = bool | Literal["unknown"]

GITHUB_AUTH: dict[str, GithubAuth] = {"true": True, "false": False, "unknown": "unknown"}
# Feedback's `tracker` and `dir` go into the agents' instructions, which must stay short, and which
# hold commands.
_MAX_FEEDBACK_CHARS = 200
_WEB_ADDRESS = re.compile(r"https?://[A-Za-z0-9.-]+(:\d+)?(/[\w.~%+/-]*)?", re.ASCII)


def _is_folder(pattern: str) -> str:
    if not (os.path.isabs(os.path.expanduser(pattern)) or pattern.startswith("*")):
        raise ValueError('this is not an absolute path. Start it with / or ~, like "~/work/api-*"')
    return pattern


def _is_named(project: str) -> str:
    if not project.strip():
        raise ValueError("this names no project. Give its name or its folder")
    return project.strip()


class Projects(Section, frozen=True):
    folders: dict[Annotated[str, _is_folder], Annotated[str, _is_named]] = DEFAULTS[
        "projects.folders"
    ]
    """The project, by name or folder, that folders belong to, as in `"~/work/api-*" = "api"`."""


_Dollars = Annotated[float, Meta(ge=0, lt=1e6)]


class Price(Section, frozen=True):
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


class Prices(Section, frozen=True):
    models: dict[str, Price] = DEFAULTS["prices.models"]
    """Your own prices, as in `"acme/coder-*" = { input = 1, output = 4 }`. User only."""


class Lessons(Section, frozen=True):
    dir: Annotated[ProjectPath, Meta(min_length=1)] = DEFAULTS["lessons.dir"]
    """The folder of cases and rules. The user's config may name one that many projects share."""
    budget: Annotated[int, Meta(ge=0)] = 30_000
    """Bytes that a master agent loads at each start: the doctrine and the master bundle."""
    doctrine: list[ProjectPath] = []
    """Files that master agents load anyway, which count against the budget; `*` is a wildcard."""
    add_block: bool = True
    """Whether `lessons learn` adds a block for the rules to AGENTS.md or its like."""


class Daemon(Section, frozen=True):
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


class Exec(Section, frozen=True):
    timeout: Duration = DEFAULTS["exec.timeout"]
    """Time limit of a command that sets none; 0 is no limit."""
    limits: dict[Annotated[str, _has_words], Duration] = {}
    """Limits by a command's leading words, as in `"npm run build" = "10m"`."""


class Rating(Section, frozen=True):
    enabled: bool | None = DEFAULTS["rating.enabled"]
    """Whether failures are to be rated. Unset: where the project has an `issues/` folder."""


def _is_ticket_link(link: str) -> str:
    # A repository may set this, and a page shows it as a link.
    if not re.fullmatch(r"https?://[\w.:-]+/[^\s\"'<>`\\]*", link) or not link.isprintable():
        raise ValueError(f"{quoted(link)} is not a web address. Start it with https:// and a host")
    if "{ticket}" not in link:
        raise ValueError("this lacks {ticket}. Put that where the ticket's key or number goes")
    return link


class Tickets(Section, frozen=True):
    pattern: Annotated[str, Meta(max_length=1000), _compiles] | None = DEFAULTS["tickets.pattern"]
    """A regular expression that finds the ticket in a branch's name, as its first group."""
    link: Annotated[str, _is_ticket_link] | None = DEFAULTS["tickets.link"]
    """A ticket's page, as in `"https://example.com/browse/{ticket}"`."""


class Tips(Section, frozen=True):
    enabled: bool = DEFAULTS["tips.enabled"]
    """Whether hooks give the agent tips."""
    briefing: bool = DEFAULTS["tips.briefing"]
    """Whether a session starts with the time limit and the project's top advice."""
    verdict: bool = DEFAULTS["tips.verdict"]
    """Whether you are told when a turn ends on a failed check, or with edits after the last."""
    quiet_calls: Annotated[int, Meta(ge=0)] = DEFAULTS["tips.quiet_calls"]
    """Shell calls without a failure before the nudge to run `harnez rate --ok`; 0 is never."""
    quiet_minutes: Annotated[float, Meta(ge=0)] = DEFAULTS["tips.quiet_minutes"]
    """Minutes of activity without a failure before that nudge; 0 is never."""


class Report(Section, frozen=True):
    timezone: Annotated[str, zone_name] | None = DEFAULTS["report.timezone"]
    """The zone of reports: a name such as `"UTC"`. Unset, days and times are local."""


class Privacy(Section, frozen=True):
    record: bool = DEFAULTS["privacy.record"]
    """Whether calls are recorded. A project can turn this off, never on."""
    store_commands: bool = DEFAULTS["privacy.store_commands"]
    """Whether command text is stored. A project can turn this off, never on."""
    patterns: list[Annotated[str, _compiles]] = []
    """More regular expressions to redact. A project's are added to the user's."""
    exclude_projects: list[str] = DEFAULTS["privacy.exclude_projects"]
    """Projects that are not recorded, by name, id or folder; `*` is a wildcard. User only."""


def _github_auth(value: Any) -> GithubAuth:
    answer = GITHUB_AUTH.get(str(value).strip().lower())
    if answer is None:
        raise ValueError(f'{quoted(value)} is not valid. Use true, false or "unknown"')
    return answer


def is_web_address(text: str) -> bool:
    """Tell whether `text` is a plain address: no credentials, query or fragment."""
    return len(text) <= _MAX_FEEDBACK_CHARS and bool(_WEB_ADDRESS.fullmatch(text))


def _tracker(address: str) -> str:
    if not is_web_address(address.strip()):
        # The value is not quoted, since it may hold a password.
        raise ValueError(
            'this is not a plain web address. Use a form like "https://github.com/OWNER/NAME/'
            f'issues", without credentials or a query, in at most {_MAX_FEEDBACK_CHARS} characters'
        )
    return address.strip()


def _feedback_folder(path: str) -> str:
    if (
        not path.strip()
        or not path.isprintable()
        or "`" in path
        or len(path.encode()) > _MAX_FEEDBACK_CHARS
    ):
        raise ValueError(
            f'{quoted(path)} cannot name the folder. Use a path like ".harnez/feedback", on one '
            f"line, without backticks, in at most {_MAX_FEEDBACK_CHARS} bytes"
        )
    return path


class Feedback(Section, frozen=True):
    policy: Policy = "human-gate"
    """What an agent does with a finding. `direct-to-github` needs `github_auth = true`."""
    github_auth: Annotated[GithubAuth, _github_auth] = "unknown"
    """Whether the agent can use `gh`: `true`, `false` or `"unknown"`."""
    tracker: Annotated[str, _tracker] | None = None
    """Where issues are filed. Unset: the remote's web address and `/issues`."""
    dir: Annotated[ProjectPath, _feedback_folder] = ".harnez/feedback"
    """The folder of the feedback entries, from the project's root."""


def checked_endpoint(url: str) -> str:
    """Return the URL, or raise ValueError. The error omits the URL, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        is_url = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise ValueError(
            'this is not an http or https URL. Use a form like "http://localhost:4318"'
        )
    return parts.geturl()


def _absolute(path: str) -> str:
    if not os.path.isabs(os.path.expanduser(path)):
        raise ValueError(
            f"{quoted(path)} is relative, and the daemon runs anywhere. Start at / or ~"
        )
    return path


class Export(Section, frozen=True):
    """What the daemon sends on its own."""

    otlp_endpoint: Annotated[str, checked_endpoint] | None = None
    """The OpenTelemetry receiver that the daemon sends calls and ratings to. Unset: none."""
    otlp_protocol: Literal["http/protobuf", "grpc"] | None = None
    """How to send to that receiver. Unset: `OTEL_EXPORTER_OTLP_PROTOCOL`, else http/protobuf."""
    otlp_headers_file: Annotated[str, _absolute] | None = None
    """A file of headers for that receiver, such as its API key: `Name: value` lines, or JSON."""
    otlp_headers_command: str | None = None
    """A shell command that prints such headers. It runs for each export that has rows to send."""
    otlp_ratings: bool = True
    """Whether ratings go there too. Turn it off for a receiver that takes traces but no logs."""
    parquet_dir: Annotated[str, _absolute] | None = None
    """The folder that the daemon keeps up to date, as `harnez export parquet` does. Unset: none."""
    include_text: bool = False
    """Whether the daemon's exports hold commands, paths, errors and summaries."""
    interval: Annotated[Duration, Meta(ge=1)] = 60.0
    """Time between the daemon's exports."""

    @property
    def is_on(self) -> bool:
        return bool(self.otlp_endpoint or self.parquet_dir)


class Config(Section, frozen=True):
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
