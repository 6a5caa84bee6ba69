"""What the default install adds to a successful call, through the real Claude Code."""

import json
import os
import shutil
import sys
from contextlib import ExitStack
from statistics import median

from bench.timing import report, scratch_home, timer
from tests.hosts.claude_driver import bash, drive
from tests.scratch import Scratch

CALLS, ROUNDS, WARM_UP = 60, 5, 10


def set_up(scratch: Scratch, name: str) -> None:
    scratch.track()
    scratch.write("file.txt", "text\n")
    scratch.write(
        scratch.home / ".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash"]}})
    )
    if name == "harnez":
        scratch.configure('[exec]\ntimeout = "90s"\n')
        scratch.ok("install", "claude-code")
    elif name == "atuin":
        scratch.env["PATH"] += os.pathsep + os.path.dirname(shutil.which("atuin"))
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


def main() -> None:
    names = ["no hooks", "harnez", *["atuin"] * bool(shutil.which("atuin"))]
    taken: dict[tuple[str, str], list[float]] = {}
    baseline = []
    with ExitStack() as stack:
        homes = {name: stack.enter_context(scratch_home()) for name in names}
        for name, scratch in homes.items():
            set_up(scratch, name)
        python = timer(homes["harnez"], sys.executable, "-I", "-S", "-c", "pass")
        for _ in range(ROUNDS):
            for kind in ("Bash", "Read"):
                for name, scratch in homes.items():
                    taken.setdefault((kind, name), []).extend(round_trips(scratch, kind))
                    baseline += [python() for _ in range(10)]
    print(f"Added latency in Claude Code, median of {ROUNDS * (CALLS - WARM_UP)} calls")
    report("python -I -S -c pass", median(baseline), median(baseline))
    for kind, target in (("Bash", 2.7), ("Read", 0.5)):
        bare = median(taken[kind, "no hooks"])
        report(f"{kind}, round trip with no hooks", bare, median(baseline))
        for name in names[1:]:
            added = median(taken[kind, name]) - bare
            report(
                f"{kind}, added by {name}",
                added,
                median(baseline),
                target if name == "harnez" else None,
            )


if __name__ == "__main__":
    main()
