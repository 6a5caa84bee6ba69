"""Cut a long list into pages. A number past the end gives the last page."""

from dataclasses import dataclass

from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.store.sql import Connection, Row

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    number: int
    has_next: bool


def page_of_rows(rows: list[Row], number: int) -> Page:
    number = min(number, _last_page(len(rows)))
    end = number * PAGE_SIZE
    return Page(rows[end - PAGE_SIZE : end], number, len(rows) > end)


def page_of_query(db: Connection, filters: Filters, query: str, number: int) -> Page:
    if number > 1:
        (found,) = filtered(db, filters, f"SELECT count(*) AS count FROM ({query})")[1]
        number = min(number, _last_page(found["count"]))
    # One row more than a page holds tells whether there is a next one.
    limits = f"LIMIT {PAGE_SIZE + 1} OFFSET {(number - 1) * PAGE_SIZE}"
    rows = filtered(db, filters, f"{query} {limits}")[1]
    return Page(rows[:PAGE_SIZE], number, len(rows) > PAGE_SIZE)


def _last_page(row_count: int) -> int:
    return max(row_count - 1, 0) // PAGE_SIZE + 1
