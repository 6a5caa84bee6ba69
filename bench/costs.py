"""Reconcile the tokens and cost of real transcripts with ccusage's.

ccusage counts every request, and harnez those that made a call. So ccusage runs twice: on the
files as they are, and on a copy with only those requests, in which a subagent's lines that are
nested in `progress` lines stand on their own.
"""

import argparse
import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.call_counts import calls_in, records_in
from bench.real_import import put_in_usual_places
from bench.timing import PEERS, scratch_home
from tests.scratch import Scratch

CCUSAGE = PEERS / "npm/node_modules/.bin/ccusage"
_HOSTS = {"claude-code": "claude", "codex": "codex"}
_TOTALS = """
    SELECT agent, sum(tokens)::BIGINT AS tokens, coalesce(sum(cost_usd), 0) AS usd
    FROM calls WHERE tokens IS NOT NULL GROUP BY agent
"""


def claude_requests_with_calls(lines: list[dict]) -> Iterator[dict]:
    for line in lines:
        if line.get("type") == "progress" and isinstance(line["data"].get("message"), dict):
            line = {**line, "data": None, **line["data"]["message"]}
        if line.get("type") == "assistant" and any(calls_in(line["message"])):
            yield line


def codex_requests_with_calls(lines: list[dict]) -> Iterator[dict]:
    """A request's `token_count` follows its calls, and may be repeated."""
    has_call, last_total = False, None
    for line in lines:
        payload = line.get("payload", {})
        if payload.get("type") != "token_count":
            has_call = has_call or any(calls_in(line))
            yield line
        elif payload.get("info") and payload["info"]["total_token_usage"] != last_total:
            if has_call:
                yield line
            has_call, last_total = False, payload["info"]["total_token_usage"]


def keep_requests_with_calls(home: Path) -> None:
    for top, keep in (
        (".claude", claude_requests_with_calls),
        (".codex", codex_requests_with_calls),
    ):
        for path in (home / top).rglob("*.jsonl"):
            kept = keep(list(records_in(path)))
            path.write_text("".join(f"{json.dumps(x, separators=(',', ':'))}\n" for x in kept))


def ccusage(scratch: Scratch, host: str) -> tuple[int, float]:
    words = [shutil.which("node"), CCUSAGE, _HOSTS[host], "daily", "--json", "--offline"]
    totals = json.loads(scratch.call(*words, check=True).stdout)["totals"]
    return totals["totalTokens"], totals.get("totalCost", totals.get("costUSD"))


def measure(folder: str) -> dict[str, list[float]]:
    """Return each host's tokens and dollars: by ccusage, by ccusage with calls, and by harnez."""
    with scratch_home() as scratch:
        put_in_usual_places([folder], scratch.home)
        scratch.ok("import", timeout=3600)
        ours = {r["agent"]: (r["tokens"], r["usd"]) for r in scratch.sql(_TOTALS)}
        whole = {host: ccusage(scratch, host) for host in _HOSTS if host in ours}
        keep_requests_with_calls(scratch.home)
        return {host: [*whole[host], *ccusage(scratch, host), *ours[host]] for host in whole}


def show(name: str, host: str, figures: list[float]) -> None:
    cells = (f"{figures[at]:14,} ${figures[at + 1]:8,.2f}" for at in (0, 2, 4))
    ratios = (f"{figures[at + 2] / figures[at]:.3f}" if figures[at] else "-" for at in (2, 3))
    print(f"{name:18}{host:12}", *cells, *ratios, sep=" |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", help="of transcripts; each is measured by itself")
    folders = parser.parse_args().folders
    if not CCUSAGE.exists():
        sys.exit(f"{CCUSAGE} is missing. `make peers` installs it.")
    titles = ("ccusage", "ccusage, with calls", "harnez")
    print(" " * 30, *(f"{title:>24}" for title in titles), "harnez / with calls", sep=" |")
    by_host = defaultdict(list)
    for folder in folders:
        for host, figures in measure(folder).items():
            show(Path(folder).name, host, figures)
            by_host[host].append(figures)
    for host, rows in by_host.items():
        show("All", host, list(map(sum, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
