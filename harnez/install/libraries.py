"""Make sure that hooks would find harnez's libraries. They start Python without its settings."""

import os
import subprocess

from harnez.core import launcher, paths
from harnez.core.errors import HarnezError, Instruction

_NEEDED = ("click", "duckdb", "msgspec", "psutil", "regex", "tree_sitter", "tree_sitter_bash")
# It searches where `entry.py` does.
_LIST_MISSING = (
    "import importlib.util, sys; sys.path.append(sys.argv[1]); "
    "print(*(name for name in sys.argv[2:] if not importlib.util.find_spec(name)))"
)


def check_libraries() -> None:
    argv = [launcher.PYTHON, "-I", "-c", _LIST_MISSING, os.path.dirname(paths.PACKAGE)]
    done = subprocess.run(
        [*argv, *_NEEDED], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if missing := done.stdout.split():
        problem = (
            f"hooks start this Python by itself, and it then lacks {', '.join(missing)}: only "
            "PYTHONPATH or the `harnez` script adds them, as under Nix. There would be no time "
            "limit and no daemon. Put harnez in an environment with its libraries, as "
            "`uv tool install` and Nix's `python3.withPackages` do."
        )
        raise HarnezError(Instruction(launcher.PYTHON, "libraries", problem))
