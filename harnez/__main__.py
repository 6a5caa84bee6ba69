"""Send `exec`, `hook` and `rate` down the hot path, and all else to the full command line."""

import sys


def main() -> None:
    from harnez.cli.main import main as full_command_line

    full_command_line(sys.argv[1:])


if __name__ == "__main__":
    main()
