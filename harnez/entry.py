"""What hooks run, as `python -I -S entry.py …`, so that no project's Python settings apply.

Python compiles a script on every start, so this one stays short.
"""

import os
import sys


class _SitePackages:
    """Does what `-S` skipped, at the first import that needs it."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        import importlib.util
        import site

        sys.meta_path.remove(_SitePackages)  # type: ignore[arg-type]
        site.main()
        return importlib.util.find_spec(name)


if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    sys.meta_path.append(_SitePackages)  # type: ignore[arg-type]
    try:
        from harnez.__main__ import main

        main()
    except Exception:
        if sys.argv[1:2] == ["_shell"]:
            shell = sys.argv[2]
            os.environ["HARNEZ_INNER"] = str(os.getppid())
        elif sys.argv[1:3] == ["exec", "--host"]:
            shell = sys.argv[-3]
        else:
            raise
        # harnez is broken, perhaps half upgraded. The agent's command runs without it.
        import signal

        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.execvp(shell, [shell, "-c", sys.argv[-1]])
