"""`make bench`: every measurement of speed, one after another. It wants a quiet machine."""

import os
import platform
import subprocess
import sys

NAMES = (
    *("hot_path", "latency", "huge_commands", "ingest", "long_session", "scale", "history"),
    *("daemon", "start_up", "export", "commands", "lessons", "redaction"),
)
steps = [[name] for name in NAMES]
if histories := sys.argv[1:]:
    steps.append(["real_import", *histories])

print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name, *arguments in steps:
    print(flush=True)
    subprocess.run([sys.executable, "-m", f"bench.{name}", *arguments], check=True)
