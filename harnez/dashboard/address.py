"""What a page's URL asks for, and links that carry its filters along."""

from collections.abc import Mapping
from urllib.parse import urlencode

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.store.filters import Filters, parse_time

KEYS = ("project", "agent", "model", "tool", "program", "ticket", "session", "signature")
FILTERS = ("since", "until", "day", *KEYS)
_LAST_PAGE = 100_000


class Address:
    def __init__(self, path: str, query: Mapping[str, str], token: str) -> None:
        self.path = path
        self.token = token
        self.query = {k: v.strip() for k, v in query.items() if v.strip() and k != "token"}
        self.chosen = {key: self.query[key] for key in FILTERS if key in self.query}

    def link(self, path: str, **changes: object) -> str:
        """Lead to another page under the same filters. A change to None drops that filter."""
        query = {**self.chosen, **changes, "token": self.token}
        return f"{path}?{urlencode({k: v for k, v in query.items() if v is not None})}"

    def here(self, **changes: object) -> str:
        return self.link(self.path, **{**self.query, "page": None, **changes})

    def bare(self, path: str) -> str:
        return self.link(path, **dict.fromkeys(FILTERS))

    @property
    def filters(self) -> Filters:
        since, until, day = map(self.query.get, ("since", "until", "day"))
        return Filters(
            since=parse_time(since, "since") if since else None,
            until=parse_time(until, "until", end_of_day=True) if until else None,
            day=parse_time(day, "day").date() if day else None,
            **{key: self.query.get(key) for key in KEYS},
        )

    @property
    def page(self) -> int:
        text = self.query.get("page", "1")
        if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= _LAST_PAGE):
            raise mistake("page", f"{quoted(text)} is no page. Use 1 to {_LAST_PAGE}.")
        return int(text)

    def choice(self, name: str, options: Mapping[str, object]) -> str:
        """Return a parameter that is one of `options`; the first of them unless it is given."""
        value = self.query.get(name, next(iter(options)))
        if value not in options:
            known = ", ".join(filter(None, options))
            raise mistake(name, f"{quoted(value)} is not known. Use one of {known}.")
        return value


def mistake(field: str, problem: str) -> HarnezError:
    return HarnezError(Instruction("address", field, problem), exit_code=2)


class NotFound(HarnezError):
    def __init__(self, what: str) -> None:
        problem = f"there is no such {what} under these filters. Clear them, or pick another."
        super().__init__(Instruction("address", "id", problem))
