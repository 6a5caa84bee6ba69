"""Count the calls in real transcripts without harnez's adapters, and compare with an import.

It looks for each host's form of a call at any depth of any JSON value, so it also finds calls in
places that no adapter reads.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bench.timing import scratch_home

_STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`""", re.DOTALL)
_BACKGROUND_END = re.compile(
    r"<task-notification>.*?<tool-use-id>(.*?)<.*?<summary>Background command ", re.DOTALL
)
_UNREAD = re.compile(r"^([\w-]+):unread .* could not read ([\d,]+) call", re.MULTILINE)


def records_in(path: Path) -> Iterator[dict]:
    """Yield the file as one document, or else each of its lines."""
    text = path.read_text(errors="replace")
    try:
        yield json.loads(text)
    except ValueError:
        for line in text.split("\n"):
            with suppress(ValueError):
                yield json.loads(line)


def calls_in(value: object) -> Iterator[tuple[str, str]]:
    """Yield the host and the id of each call."""
    match value:
        case {"type": "tool_use" | "server_tool_use", "id": str(call), "name": str()}:
            yield "claude-code", call
        case {"type": "tool_result", "tool_use_id": str(call)}:
            yield "claude-code", call
        case {"type": "response_item", "payload": {"name": "exec", "input": str(source)} as call}:
            count = len(re.findall(r"\btools\.\w+\(", _STRING.sub("", source)))
            yield from (("codex", f"{call['call_id']} {n}") for n in range(count or 1))
        case {"type": "response_item", "payload": {"type": str(kind)} as call}:
            if kind.endswith("_call"):
                yield "codex", call.get("call_id") or call.get("id") or str(value)
        case {"type": "tool.execution_start", "data": {"toolCallId": call}}:
            yield "copilot", call
        case {"type": "gemini", "toolCalls": list(calls)}:
            yield from (("gemini", call["id"]) for call in calls)
        case {"type": "tool", "callID": call, "state": state}:
            yield "opencode", f"{call} {state}" if call == "REDACTED" else call
        case dict() | list():
            for inner in value.values() if isinstance(value, dict) else value:
                if isinstance(inner, dict | list):
                    yield from calls_in(inner)


def compare(folder: Path, shows_ids: bool) -> None:
    counted, ended = defaultdict(set), set()
    for path in sorted(folder.rglob("*.json*")):
        for record in records_in(path):
            for host, call in calls_in(record):
                counted[host].add(call)
            if found := _BACKGROUND_END.match(str(record.get("content"))):
                ended.add((record["sessionId"], found[1]))
    # A background command whose start is in no file is known by its end.
    for session, call in ended:
        if call not in counted["claude-code"]:
            counted["claude-code"].add(f"{session} {call}")
    with scratch_home() as scratch:
        said = scratch.call("harnez", "import", str(folder), timeout=3600).stderr
        rows = scratch.sql("SELECT agent, host_call_id FROM internal.calls")
    stored, unread = Counter(row["agent"] for row in rows), Counter()
    for host, count in _UNREAD.findall(said):
        unread[host] += int(count.replace(",", ""))
    for host in sorted({*counted, *stored}):
        difference = stored[host] + unread[host] - len(counted[host])
        print(
            f"{folder.name:20}{host:13}{len(counted[host]):8,}{stored[host]:8,}{unread[host]:8,}"
            f"{difference:+12,}",
            flush=True,
        )
        if shows_ids and difference:
            ids = {row["host_call_id"] for row in rows}
            # A script's calls have no ids to compare.
            print("  no row:", *sorted(call for call in counted[host] - ids if " " not in call))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of transcripts")
    parser.add_argument("--ids", action="store_true", help="name the calls that have no row")
    options = parser.parse_args()
    print(f"{'':33}{'counted':>8}{'rows':>8}{'unread':>8}{'difference':>12}")
    for folder in options.folders:
        compare(folder.resolve(), options.ids)


if __name__ == "__main__":
    main()
