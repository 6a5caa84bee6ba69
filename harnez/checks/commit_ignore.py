"""Tell which commit messages are not checked: git's own, releases, and the project's choice."""

import re

from harnez.checks.cpu_timeout import CpuTimeout, cpu_timeout
from harnez.checks.settings import CheckSettings
from harnez.core.errors import HarnezError, Instruction

CPU_TIMEOUT = 2.0
_MAX_RELEASE_CHARS = 200

_WRITTEN_BY_GIT = re.compile(
    r"Merge (?:(?:remote-tracking )?branch(?:es)?|tags?|commits?) '"
    r"|Merge pull request #\d|Merge [0-9a-f]{7,64} into |Merge (?:\w+://|\S+@\S+:)\S+"
    r'|(?:Revert|Reapply) "|(?:fixup|squash|amend)! |Squashed commit of the following:'
)
_VERSION = r"v?\d+(?:\.\d+){1,3}(?:[-+.]?[a-z][\w.+-]*|[-+]\d[\w.]*)?"
_PACKAGE = r"@?[\w./-]+"
# The subjects that release tools write. "Bump x from 1.0 to 1.1", about a dependency, is none.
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


def is_release(subject: str) -> bool:
    return len(subject) <= _MAX_RELEASE_CHARS and bool(_RELEASE.fullmatch(subject))


def is_ignored(lines: list[str], settings: CheckSettings) -> bool:
    subject, table = lines[0] if lines else "", settings.checks.commit
    if _WRITTEN_BY_GIT.match(subject) or (table.ignore_releases and is_release(subject)):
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
