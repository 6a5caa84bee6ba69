"""The `[feedback]` section."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from harnez.config.fields import ANY_CASE, ProjectPath, Section
from harnez.core.text import quoted

Policy = Literal["human-gate", "direct-to-feedback", "direct-to-github"]
GithubAuth = bool | Literal["unknown"]

GITHUB_AUTH: dict[str, GithubAuth] = {"true": True, "false": False, "unknown": "unknown"}
# `tracker` and `dir` go into the agents' instructions, which must stay short and hold commands.
_MAX_LENGTH = 200
_WEB_ADDRESS = re.compile(r"https?://[A-Za-z0-9.-]+(:\d+)?(/[\w.~%+/-]*)?", re.ASCII)


def _github_auth(value: Any) -> GithubAuth:
    answer = GITHUB_AUTH.get(str(value).strip().lower())
    if answer is None:
        raise ValueError(f'{quoted(value)} is not valid. Use true, false or "unknown"')
    return answer


def is_web_address(text: str) -> bool:
    """Tell whether `text` is a plain address: no credentials, query or fragment."""
    return len(text) <= _MAX_LENGTH and bool(_WEB_ADDRESS.fullmatch(text))


def _tracker(address: str) -> str:
    if not is_web_address(address.strip()):
        # The value is not quoted, since it may hold a password.
        raise ValueError(
            'this is not a plain web address. Use a form like "https://github.com/OWNER/NAME/'
            f'issues", without credentials or a query, in at most {_MAX_LENGTH} characters'
        )
    return address.strip()


def _folder(path: str) -> str:
    if (
        not path.strip()
        or not path.isprintable()
        or "`" in path
        or len(path.encode()) > _MAX_LENGTH
    ):
        raise ValueError(
            f'{quoted(path)} cannot name the folder. Use a path like ".harnez/feedback", on one '
            f"line, without backticks, in at most {_MAX_LENGTH} bytes"
        )
    return path


class Feedback(Section):
    policy: Annotated[Policy, ANY_CASE] = "human-gate"
    """What an agent does with a finding. `direct-to-github` needs `github_auth = true`."""
    github_auth: Annotated[GithubAuth, BeforeValidator(_github_auth)] = "unknown"
    """Whether the agent can use `gh`: `true`, `false` or `"unknown"`."""
    tracker: Annotated[str, AfterValidator(_tracker)] | None = None
    """Where issues are filed. Unset: the remote's web address and `/issues`."""
    dir: Annotated[ProjectPath, AfterValidator(_folder)] = ".harnez/feedback"
    """The folder of the feedback entries, from the project's root."""
