"""Make the corpus of checks that pass and fail, and read each as it looks behind a pipe.

python -m bench.check_corpus [--misses]      # the figures
python -m bench.check_corpus --run [NAME…]   # run them again; those not on PATH are kept
"""

from __future__ import annotations

import json
import shutil
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from bench.failure_corpus import CORPUS, PRELUDE, environment, load, neutral
from bench.faults.checks import RUNS, Run
from bench.faults.everyday import Job
from harnez.failures.output import read_output
from harnez.shell.classify import classify

Lines = list[str]
_SOUGHT = ("pass", "fail", "error")
FILTERS: dict[str, Callable[[Lines], Lines]] = {
    **{f"tail -{n}": lambda lines, n=n: lines[-n:] for n in (1, 2, 3, 4, 5, 10, 20, 50)},
    **{f"head -{n}": lambda lines, n=n: lines[:n] for n in (5, 10, 20, 50)},
    "grep -iE 'pass|fail|error'": lambda lines: [
        line for line in lines if any(word in line.lower() for word in _SOUGHT)
    ],
}


def record(name: str, run: Run | Job, root: Path) -> dict[str, object]:
    folder = Path(tempfile.mkdtemp(dir=root)) / "shop"
    folder.mkdir()
    with socket.socket() as closed:  # Bound and not listening, so nobody else can be reached.
        closed.bind(("127.0.0.1", 0))
        variables = {"F": "shop", "N": "0", "M": "1", "ID": "a", "CLOSED": closed.getsockname()[1]}
        variables |= {"GH_HOST": f"127.0.0.1:{variables['CLOSED']}", "npm_config_offline": "true"}
        done = subprocess.run(
            ["bash", "-c", f"{PRELUDE}{{ {run.setup or ':'}\n}} >/dev/null 2>&1\n{run.command}"],
            cwd=folder,
            env=environment(root) | {key: str(value) for key, value in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
        )
    output = done.stdout.decode(errors="replace").replace(str(folder.parent), str(root))
    if bool(done.returncode) != run.fails:
        sys.exit(f"{output}\n{name} exited {done.returncode}. The corpus is unchanged.")
    # How many blank lines end the output decides what `tail` shows.
    ending = output[len(output.rstrip()) :]
    return {"name": name, "exit_code": done.returncode, "output": neutral(output, root) + ending}


def record_all(part: str, runs: Mapping[str, Run | Job], wanted: list[str]) -> None:
    rows = {row["name"]: row for row in load(part)}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, run in runs.items():
            program = next(word for word in run.command.split() if "=" not in word)
            is_there = shutil.which(program, path=environment(root)["PATH"])
            if is_there and (not wanted or name in wanted):
                rows[name] = record(name, run, root)
                print("ran", name, flush=True)
    lines = [json.dumps(rows[name], ensure_ascii=False) + "\n" for name in runs if name in rows]
    (CORPUS / f"{part}.jsonl").write_text("".join(lines), encoding="utf-8")


def readings() -> Iterator[tuple[str, str, bool, str | None]]:
    """Yield each run's name, a filter, whether the run failed, and what its output is read as."""
    for row in load("checks"):
        lines = row["output"].removesuffix("\n").split("\n")
        for text, keep in FILTERS.items():
            masked_steps = classify(f"{RUNS[row['name']].command} 2>&1 | {text}").masked_steps
            verdict = read_output(masked_steps, "\n".join(keep(lines)))
            yield row["name"], text, bool(row["exit_code"]), verdict and verdict.result


def table_rows() -> list[str]:
    counts = Counter((failed, result) for _, _, failed, result in readings())
    return [
        f"| {title} | {counts[failed, 'failed']} | {counts[failed, 'passed']} "
        f"| {counts[failed, None]} |"
        for failed, title in ((True, "Failed"), (False, "Passed"))
    ]


def main() -> None:
    if sys.argv[1:2] == ["--run"]:
        record_all("checks", RUNS, sys.argv[2:])
    print(
        "| In truth | Read as `failed` | Read as `passed` | No verdict |", *table_rows(), sep="\n"
    )
    for name, text, failed, result in readings() if "--misses" in sys.argv else ():
        if result != ("failed" if failed else "passed"):
            print(f"{name} | {text}: {result}")


if __name__ == "__main__":
    main()
