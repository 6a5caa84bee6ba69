"""What the default install adds to a call in the real Claude Code, beside what atuin adds."""

import json
import os
from contextlib import ExitStack
from statistics import median

from bench.timing import report, scratch_home
from tests.hosts.claude_driver import bash, drive
from tests.scratch import CHECKOUT, Scratch

CALLS, ROUNDS, WARM_UP = 60, 5, 10
PEERS = CHECKOUT / ".clients/peers/bin"


def set_up(scratch: Scratch, name: str, functions: int) -> None:
    body = 'local word; for word in "$@"; do printf "%s\\n" "$word" | tr a-z A-Z; done'
    scratch.write(
        scratch.home / ".bashrc", "".join(f"f{n}() {{ {body}; }}\n" for n in range(functions))
    )
    scratch.track()
    scratch.write("file.txt", "text\n")
    scratch.write(
        scratch.home / ".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash"]}})
    )
    if name == "harnez":
        scratch.configure('[exec]\ntimeout = "90s"\n')
        scratch.ok("install", "claude-code")
    elif name == "atuin":
        scratch.env["PATH"] += os.pathsep + str(PEERS)
        config = "auto_sync = false\nupdate_check = false\n"
        scratch.write(scratch.home / ".config/atuin/config.toml", config)
        scratch.env["ATUIN_SESSION"] = "0" * 32
        scratch.call("atuin", "hook", "install", "claude-code", check=True)


def round_trips(scratch: Scratch, kind: str) -> list[float]:
    """From the mock model's sending a call to its getting the result."""
    read = ("Read", {"file_path": str(scratch.project / "file.txt")})
    results = drive(scratch, [bash("true") if kind == "Bash" else read] * CALLS).results
    assert not any(result.is_error for result in results)
    return [result.seconds * 1000 for result in results[WARM_UP:]]


def measure(kind: str, functions: int) -> None:
    taken: dict[str, list[float]] = {"no hooks": [], "harnez": [], "atuin": []}
    with ExitStack() as stack:
        homes = {name: stack.enter_context(scratch_home()) for name in taken}
        for name, scratch in homes.items():
            set_up(scratch, name, functions)
        for _ in range(ROUNDS):
            for name, scratch in homes.items():
                taken[name] += round_trips(scratch, kind)
    bare, ours, theirs = map(median, taken.values())
    print(f"  {kind}, {functions} functions in .bashrc: {bare:.1f} ms with no hooks")
    if kind == "Bash":
        report("added by atuin", theirs - bare, theirs - bare)
        report("added by harnez", ours - bare, theirs - bare)
    else:  # atuin has no hook for other tools.
        report("added by harnez, against the call itself", ours - bare, bare)


def main() -> None:
    print(f"Added latency in Claude Code, median of {ROUNDS * (CALLS - WARM_UP)} calls")
    for kind, functions in (("Bash", 0), ("Bash", 120), ("Read", 0)):
        measure(kind, functions)


if __name__ == "__main__":
    main()
