"""Every setting, with its default and its meaning."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from harnez.config.checks import Checks
from harnez.config.daemon import Daemon
from harnez.config.export import Export
from harnez.config.feedback import Feedback
from harnez.config.fields import Duration, Section
from harnez.config.lessons import Lessons
from harnez.config.pattern_size import is_too_large
from harnez.config.projects import Projects
from harnez.core.text import quoted


def _compiles(pattern: str) -> str:
    import regex

    if is_too_large(pattern):
        raise ValueError(f"{quoted(pattern)} is too large. Split it, or use + for long repeats")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{quoted(pattern)} is no regular expression ({error}). Fix it") from None
    return pattern


def _has_words(command: str) -> str:
    if not command.split() or not command.isprintable():
        raise ValueError('this names no command. Use its leading words, like "npm run build"')
    return command


def _is_zone(text: str) -> str:
    from harnez.core.time_zones import zone_name

    return zone_name(text)


class Exec(Section):
    timeout: Duration = 60.0
    """Time limit of a command that sets none; 0 is no limit."""
    limits: dict[Annotated[str, AfterValidator(_has_words)], Duration] = {}
    """Limits by a command's leading words, as in `"npm run build" = "10m"`."""


class Rating(Section):
    enabled: bool | None = None
    """Whether failures are to be rated. Unset: where the project has an `issues/` folder."""


class Tips(Section):
    enabled: bool = True
    """Whether hooks give the agent tips."""
    briefing: bool = True
    """Whether a session starts with the time limit and the project's top advice."""
    verdict: bool = True
    """Whether you are told when a turn ends on a failed check, or with edits after the last."""
    quiet_calls: int = Field(default=40, ge=0)
    """Shell calls without a failure before the nudge to run `harnez rate --ok`; 0 is never."""
    quiet_minutes: float = Field(default=40, ge=0)
    """Minutes of activity without a failure before that nudge; 0 is never."""


class Report(Section):
    timezone: Annotated[str, AfterValidator(_is_zone)] | None = None
    """The zone of reports: `"local"`, or a name. Unset: days are UTC and times local."""


class Privacy(Section):
    record: bool = True
    """Whether calls are recorded. A project can turn this off, never on."""
    store_commands: bool = True
    """Whether command text is stored. A project can turn this off, never on."""
    patterns: list[Annotated[str, AfterValidator(_compiles)]] = []
    """More regular expressions to redact. A project's are added to the user's."""
    exclude_projects: list[str] = []
    """Projects that are not recorded, by name, id or folder; `*` is a wildcard. User only."""


class Config(Section):
    version: Literal[1] = 1
    """The format of this file."""
    exec: Exec = Exec()
    rating: Rating = Rating()
    tips: Tips = Tips()
    report: Report = Report()
    privacy: Privacy = Privacy()
    projects: Projects = Projects()
    daemon: Daemon = Daemon()
    lessons: Lessons = Lessons()
    checks: Checks = Checks()
    feedback: Feedback = Feedback()
    export: Export = Export()


USER_ONLY = ("daemon", "export", "projects", "privacy.exclude_projects")
"""Sections and keys that a project's config cannot set."""

ONLY_OFF = ("privacy.record", "privacy.store_commands")
"""Switches that are off when either config turns them off."""
