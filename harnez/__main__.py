"""Send `exec`, `hook` and `rate` down the hot path, and all else to the full command line."""

import gc
import os
import sys

from harnez.core.errors import HarnezError, as_harnez_error, warn
from harnez.core.flags import HelpWanted

_HOT = {
    "exec": "harnez.agent.exec_command",
    "hook": "harnez.agent.hook",
    "rate": "harnez.agent.rate",
    "_limit": "harnez.agent.watchdog",
}


def run_hot(arguments: list[str], debug: bool = False) -> None:
    """Run a command of the hot path and exit. Returns only when its help is wanted."""
    gc.disable()  # These commands make little garbage, and their time is the agent's.
    module = _HOT[arguments[0]]
    __import__(module)
    try:
        status = sys.modules[module].main(arguments[1:])
    except HelpWanted:
        gc.enable()
        return
    except Exception as error:
        # entry.py runs a host's command without harnez when an error reaches it.
        runs_for_a_host = arguments[1:2] == ["--host"]
        if (debug or runs_for_a_host) and not isinstance(error, HarnezError):
            raise
        problem = as_harnez_error(error)
        warn(problem)
        status = problem.exit_code
    # The hot path writes straight to its descriptors, so there is nothing to flush, and an
    # orderly shutdown of Python would take as long as a short command.
    os._exit(status)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments and arguments[0] in _HOT:
        run_hot(arguments)
        arguments = [arguments[0], "--help"]

    import atexit

    # Modules and a batch's rows are many objects that stay alive. By default the collector would
    # keep walking them, and once more as Python exits.
    gc.set_threshold(50_000, 50)
    atexit.register(gc.freeze)

    from harnez.cli.main import main as full_command_line

    full_command_line(arguments)


if __name__ == "__main__":
    main()
