"""`make bench`: every measurement of speed, one after another. It wants a quiet machine."""

import os
import platform
import subprocess
import sys

STEPS = (
    "hot_path",
    "latency",
    "ingest",
    "scale",
    "history --megabytes 2000",
    "daemon",
    "lessons",
    "redaction",
)

print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for step in STEPS:
    print(flush=True)
    name, *arguments = step.split()
    subprocess.run([sys.executable, "-m", f"bench.{name}", *arguments], check=True)
