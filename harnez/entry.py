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


def _run_without_harnez(argv: list[str]) -> None:
    import signal

    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    os.execvp(argv[0], argv)


if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    sys.meta_path.append(_SitePackages)  # type: ignore[arg-type]
    try:
        from harnez.__main__ import main

        main()
    except Exception:
        if sys.argv[1:3] != ["exec", "--host"]:
            raise
        # harnez is broken, perhaps half upgraded. Nothing has started the command yet.
        _run_without_harnez([sys.argv[-3], "-c", sys.argv[-1]])
