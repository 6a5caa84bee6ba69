"""Ask a view about some of the calls, so that a report and its view have one definition."""

import re
from collections.abc import Sequence

from harnez.store.filters import Filters
from harnez.store.queries import Table
from harnez.store.schema import views
from harnez.store.sql import Connection, select_with_names


def ask(
    db: Connection,
    view: str,
    filters: Filters,
    query: str,
    *,
    only: str = "true",
    parameters: Sequence[object] = (),
) -> Table:
    """Run `query`, in which `view` sees only the calls that pass `filters` and `only`.

    Filtering a view's rows would not do, since it has summed over all calls by then.
    `parameters` are those of `only`, then those of `query`.
    """
    body = re.split(rf"VIEW {view} AS\s", views()[view])[1].rstrip().removesuffix(";")
    where, given = filters.where()
    return select_with_names(
        db,
        f"WITH chosen AS NOT MATERIALIZED (FROM internal.calls WHERE {where} AND {only}), "
        f"{view} AS ({body.replace('internal.calls', 'chosen')}) {query}",
        [*given, *parameters],
    )
