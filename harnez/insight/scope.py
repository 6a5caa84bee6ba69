"""Ask views about some of the calls, so that a report and its view have one definition."""

import re
from collections.abc import Sequence

from harnez.store.filters import Filters
from harnez.store.queries import Table
from harnez.store.schema import views
from harnez.store.sql import Connection, select_with_names

_SOURCES = {f"internal.{name}": f"chosen_{name}" for name in ("calls", "scored", "failures")}


def ask(db: Connection, filters: Filters, query: str, parameters: Sequence[object] = ()) -> Table:
    """Run `query` so that the views in it see only the calls that pass `filters`.

    Filtering a view's rows would not do, since it has summed over all calls by then. The query
    may also read `internal.calls`, `scored` and `failures`, which are narrowed alike.
    """
    definitions = ", ".join(f"{name} AS ({body})" for name, body in _views_in(query).items())
    text = f"{', ' * bool(definitions)}{definitions} {query}"
    where, given = filters.where()
    chosen = [
        f"{name} AS NOT MATERIALIZED (FROM {source} WHERE {where})"
        for source, name in _SOURCES.items()
    ]
    for source, name in _SOURCES.items():
        text = text.replace(source, name)
    return select_with_names(
        db, f"WITH {', '.join(chosen)}{text}", [*given * len(chosen), *parameters]
    )


def _views_in(query: str) -> dict[str, str]:
    """Return the definitions of the views that `query` reads, each after those that it needs."""
    found: dict[str, str] = {}
    for name in re.findall(r"(?:FROM|JOIN)\s+(\w+)", query):
        if name in views():
            body = re.split(rf"VIEW {name} AS\s", views()[name])[1].rstrip().removesuffix(";")
            found |= {**_views_in(body), name: body}
    return found


def limit_clause(limit: int) -> str:
    """A limit of 0 is none."""
    return f"LIMIT {int(limit)}" if limit else ""
