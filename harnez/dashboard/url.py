"""What a page's URL asks for, and links that carry its filters along."""

from collections.abc import Collection, Mapping
from urllib.parse import urlencode

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.reports.filters import Filters, parse_filters

KEYS = ("project", "agent", "model", "tool", "program", "task", "ticket", "session", "signature")
FILTERS = ("since", "until", "day", *KEYS)
_MAX_PAGE_DIGITS = 12


class PageUrl:
    def __init__(self, path: str, query: Mapping[str, str], token: str) -> None:
        self.path = path
        self.token = token
        self.query = {k: v.strip() for k, v in query.items() if v.strip() and k != "token"}
        self.filter_values = {key: self.query[key] for key in FILTERS if key in self.query}

    def link(self, path: str, **changes: object) -> str:
        """Lead to another page under the same filters. A change to None drops that filter."""
        query = {**self.filter_values, **changes, "token": self.token}
        return f"{path}?{urlencode({k: v for k, v in query.items() if v is not None})}"

    def changed(self, **changes: object) -> str:
        """Lead to this page with other parameters, from its first rows."""
        return self.link(self.path, **{**self.query, "page": None, "call": None, **changes})

    def unfiltered(self, path: str, **parameters: object) -> str:
        return self.link(path, **{**dict.fromkeys(FILTERS), **parameters})

    @property
    def id(self) -> str:
        return self.query.get("id", "")

    @property
    def filters(self) -> Filters:
        since, until, day = map(self.query.get, ("since", "until", "day"))
        keys = {key: self.query.get(key) for key in KEYS}
        return parse_filters(since, until, day, prefix="", **keys)

    @property
    def page(self) -> int:
        text = self.query.get("page", "1")
        if not (text.isdecimal() and len(text) <= _MAX_PAGE_DIGITS and int(text)):
            raise _bad_parameter(
                "page", f"{quoted(text)} is not a page number. Use a number from 1."
            )
        return int(text)

    def choice(self, name: str, options: Collection[str]) -> str:
        """Return a parameter that is one of `options`; the first of them unless it is given."""
        value = self.query.get(name, next(iter(options)))
        if value not in options:
            known = ", ".join(filter(None, options))
            raise _bad_parameter(name, f"{quoted(value)} is not known. Use one of {known}.")
        return value


def _bad_parameter(field: str, problem: str) -> HarnezError:
    return HarnezError(Instruction("address", field, problem), exit_code=2)


class NotFound(HarnezError):
    def __init__(self, what: str) -> None:
        problem = f"there is no such {what}. Pick one from the list of {what}s."
        super().__init__(Instruction("address", "id", problem))
